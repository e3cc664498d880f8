/* Compiles and binds a problem, and reuses it while its signature is unchanged. */
#include "api/problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lang/discrete.h"
#include "plan/build.h"
#include "plan/equalities.h"

problem_spec problem_spec_create(inputs *in, const options *o, const atomic_bool *cancel)
{
    return (problem_spec){.inputs = in,
                          .set = o->set,
                          .time_column = o->given[OPTION_TIME],
                          .times = o->given[OPTION_TIMES],
                          .rules = o->column_rules,
                          .deterministic = o->deterministic,
                          .cancel = cancel};
}

void problem_free(problem *p)
{
    filter_free(p->filter);
    prior_free(p->prior);
    ssm_free(p->ssm);
    plan_free(p->plan);
    ir_model_free(p->model);
    free(p->fixed);
    text_free(&p->signature);
    *p = (problem){0};
}

/* The parameter, or array of them, that `b` or `b[2]` refers to. */
static const ir_var *find_parameter(const ir_model *model, const char *name)
{
    size_t length = strcspn(name, "[");
    for (size_t slot = 0; slot < model->param_count; slot += model->values[slot].var->size) {
        const ir_var *var = model->values[slot].var;
        if (!strncmp(var->name, name, length) && !var->name[length])
            return var;
    }
    return NULL;
}

static bool report_unknown_parameter(const ir_model *model, const char *name, skua_error *err)
{
    text known = {0};
    for (size_t slot = 0; slot < model->param_count; slot += model->values[slot].var->size) {
        const ir_var *var = model->values[slot].var;
        text_printf(&known, "%s%s", slot ? ", " : "", model->values[slot].name);
        if (var->size > 1)
            text_printf(&known, " to %s", model->values[slot + var->size - 1].name);
    }
    error_record(err, SKUA_ERR_ARGUMENT, "the model has no parameter `%s`; it has %s", name,
                 known.chars ? known.chars : "none");
    text_free(&known);
    return false;
}

bool problem_assign(const ir_model *model, const assignments *list, bool strict, double *values,
                    skua_error *err)
{
    for (size_t slot = 0; slot < model->param_count; slot++)
        values[slot] = NAN;
    for (const lang_override *item = list->items; item && item < list->items + list->count;
         item++) {
        const ir_var *var = find_parameter(model, item->name);
        if (!var && !strict)
            continue;
        bool is_whole_array = !strchr(item->name, '['), found = false;
        for (size_t i = 0; var && i < var->size; i++) {
            bool is_element = !strcmp(model->values[var->slot + i].name, item->name);
            if (is_element || (is_whole_array && isnan(values[var->slot + i])))
                values[var->slot + i] = item->value;
            found |= is_element || is_whole_array;
        }
        if (!found)
            return report_unknown_parameter(model, item->name, err);
    }
    return true;
}

static void append_rule_signature(column_rules rules, text *out)
{
    const string_list lists[] = {rules.missing, rules.differenced, rules.accepted};
    for (size_t k = 0; k < sizeof lists / sizeof *lists; k++)
        for (size_t i = 0; i < lists[k].count; i++)
            text_printf(out, "%zu:%s\n", k, lists[k].items[i]);
}

static void append_signature(const ir_model *model, const problem_spec *spec, text *out)
{
    text_printf(out, "%d%d%d %zu\n%s\n%s\n", spec->deterministic, spec->is_simulation,
                spec->declarations_only, spec->ahead, spec->time_column ? spec->time_column : "",
                spec->times ? spec->times : "");
    append_rule_signature(spec->rules, out);
    for (size_t i = 0; i < spec->set.count; i++)
        if (!find_parameter(model, spec->set.items[i].name))
            text_printf(out, "%s=%a,", spec->set.items[i].name, spec->set.items[i].value);
}

static bool is_reusable(const problem *p, const problem_spec *spec)
{
    if (!p->model)
        return false;
    text signature = {0};
    append_signature(p->model, spec, &signature);
    bool same = !signature.failed && !strcmp(signature.chars, p->signature.chars);
    text_free(&signature);
    return same;
}

static bool bind_data(problem *p, const problem_spec *spec, skua_error *err)
{
    inputs *in = spec->inputs;
    plan_input input = {.times = spec->times,
                        .rules = spec->rules,
                        .future_rules = spec->future_rules,
                        .data_dialect = in->sealed ? &in->data_dialect : NULL,
                        .covariate_dialect = in->sealed ? &in->covariate_dialect : NULL,
                        .covariates = inputs_get_source(spec->inputs, SKUA_INPUT_COVARIATES),
                        .time_column = spec->time_column,
                        .is_simulation = spec->is_simulation,
                        .skip_guards = spec->inputs->sealed,
                        .ahead = spec->ahead,
                        .future_covariates = spec->future_covariates};
    if (!spec->times)
        input.data = inputs_get_source(spec->inputs, SKUA_INPUT_DATA);
    if (spec->declarations_only || (!input.times && !input.data.file))
        return true;
    p->plan = plan_new(p->model, &input, err);
    if (!p->plan)
        return false;
    in->data_dialect = p->plan->data_dialect;
    in->covariate_dialect = p->plan->covariate_dialect;
    return true;
}

static bool compile_problem(problem *p, const problem_spec *spec, skua_error *err)
{
    data_source source = inputs_get_source(spec->inputs, SKUA_INPUT_MODEL);
    if (!source.file)
        return error_set(err, SKUA_ERR_ARGUMENT, "no model was given");
    lang_input input = {.file = source.file,
                        .source = source.bytes,
                        .length = source.length,
                        .overrides = spec->set.items,
                        .override_count = spec->set.count,
                        .declarations_only = spec->declarations_only,
                        .skip_guards = spec->inputs->sealed,
                        .read_file = inputs_read,
                        .context = spec->inputs};
    p->inputs = spec->inputs;
    p->model = lang_compile(&input, err);
    if (!p->model)
        return false;
    append_signature(p->model, spec, &p->signature);
    p->fixed = calloc(p->model->param_count + 1, sizeof *p->fixed);
    if (p->signature.failed || !p->fixed)
        return error_out_of_memory(err);
    if (!bind_data(p, spec, err))
        return false;
    p->ssm = ssm_new(p->model, p->plan, spec->deterministic, spec->cancel, err);
    return p->ssm;
}

static bool fix_parameters(problem *p, const assignments *set, skua_error *err)
{
    if (!problem_assign(p->model, set, false, p->fixed, err))
        return false;
    prior_free(p->prior);
    p->prior = prior_new(p->ssm, p->fixed, err);
    return p->prior;
}

/* Refuses a model that would run, but not as it reads. */
static bool check_semantics(const problem *p, const problem_spec *spec, skua_error *err)
{
    return spec->inputs->sealed ||
           ((!p->plan || equalities_check(p->model, p->plan, p->fixed, err)) &&
            (!spec->deterministic || discrete_check_means(p->model, err)));
}

bool problem_load(problem *p, const problem_spec *spec, skua_error *err)
{
    if (!is_reusable(p, spec))
        problem_free(p);
    bool is_compiled = p->model;
    if ((is_compiled || compile_problem(p, spec, err)) && fix_parameters(p, &spec->set, err) &&
        (is_compiled || check_semantics(p, spec, err)))
        return true;
    problem_free(p);
    return false;
}

filter *problem_get_filter(problem *p, skua_error *err)
{
    if (!p->filter)
        p->filter = filter_new(p->ssm, err);
    return p->filter;
}

bool problem_is_reported(const problem *p, size_t slot)
{
    if (slot < p->model->param_count)
        return isnan(p->fixed[slot]);
    const ir_var *var = p->model->values[slot].var;
    return var->rank == 0 && (var->varies & VARIES_PARAM) && var != p->model->extra_loglik;
}

void problem_warn(const problem *p, skua_result *result)
{
    for (size_t i = 0; p->plan && i < p->plan->warnings.count; i++)
        result_warn(result, "data", false, "%s", p->plan->warnings.items[i]);
    for (size_t i = 0; i < p->model->diagnostic_count; i++) {
        if (!p->model->diagnostics[i].warning)
            continue;
        text message = {0};
        lang_format_diagnostic(p->model, p->model->diagnostics[i].span,
                               p->model->diagnostics[i].message, &message);
        result->failed |= message.failed;
        if (!message.failed)
            result_warn(result, "model", false, "%s", message.chars);
        text_free(&message);
    }
}
