/* Recompiles a fitted model with changed values, and maps the fit onto it. */
#include "api/scenario.h"

#include <math.h>
#include <string.h>

#include "ir/statement_operands.h"
#include "lang/discrete.h"
#include "plan/equalities.h"

/* `name` is a variable's, or one element's. */
static bool names_slot(const char *name, const ir_slot *slot)
{
    return !strcmp(name, slot->name) || !strcmp(name, slot->var->name);
}

/* The variable of which `name` is all or an element, even one out of range; or NULL. */
static const ir_var *find_variable(const ir_slot *slots, size_t count, const char *name)
{
    size_t length = strcspn(name, "[");
    for (size_t i = 0; i < count; i++)
        if (!strncmp(slots[i].var->name, name, length) && !slots[i].var->name[length])
            return slots[i].var;
    return NULL;
}

static const ir_var *find_state(const ir_model *model, const char *name)
{
    return find_variable(model->states, model->state_count, name);
}

/* The fit's --set, then the job's but for states. `replacement`, if not NULL, overrides one. */
static bool load_problem(skua_job *job, fit *f, const lang_override *replacement, scenario_model *c,
                         skua_error *err)
{
    const assignments *earlier = &f->options.set, *later = &job->options.set;
    problem_spec spec = problem_spec_create(&f->inputs, &f->options, &job->cancel);
    spec.ahead = job->options.ahead;
    spec.future_covariates = inputs_get_source(&job->inputs, SKUA_INPUT_COVARIATES);
    spec.future_rules = job->options.column_rules;
    spec.set.items = ARENA_NEW(&c->memory, lang_override, earlier->count + later->count + 1);
    spec.set.count = 0;
    if (!spec.set.items)
        return error_out_of_memory(err);
    for (size_t i = 0; i < earlier->count; i++)
        if (!assignments_find(later, earlier->items[i].name))
            spec.set.items[spec.set.count++] = earlier->items[i];
    for (size_t i = 0; i < later->count; i++) {
        const lang_override *item = &later->items[i];
        if (replacement && !strcmp(item->name, replacement->name))
            item = replacement;
        if (!find_state(f->problem.model, item->name))
            spec.set.items[spec.set.count++] = *item;
    }
    return problem_load(&c->problem, &spec, err);
}

/* A changed constant can change an array's size, so parameters are matched by name. */
static bool match_parameters(const ir_model *fitted, const ir_model *model, const double *given,
                             size_t *fitted_slot, skua_error *err)
{
    for (size_t slot = 0; slot < model->param_count; slot++) {
        const char *name = model->values[slot].name;
        size_t found = 0;
        while (found < fitted->param_count && strcmp(fitted->values[found].name, name) != 0)
            found++;
        if (found == fitted->param_count && isnan(given[slot]))
            return error_set(
                err, SKUA_ERR_ARGUMENT,
                "with this " OPTION("set") " the model has a parameter `%s` that the fit lacks; "
                                           "give it a value too",
                name);
        fitted_slot[slot] = isnan(given[slot]) ? found : SCENARIO_GIVEN;
    }
    return true;
}

static bool check_states(const ir_model *fitted, const ir_model *model, skua_error *err)
{
    bool same = fitted->state_count == model->state_count;
    for (size_t i = 0; same && i < model->state_count; i++)
        same = !strcmp(fitted->states[i].name, model->states[i].name);
    return same ||
           error_set(
               err, SKUA_ERR_ARGUMENT,
               "this " OPTION("set") " changes which states the model has, so it cannot go on "
                                     "from the fitted ones; add " OPTION_VALUE("from", "initial"));
}

/* An element's own value takes precedence over its array's, in either order. */
static bool assign_states(const options *o, scenario_model *c, skua_error *err)
{
    const ir_model *model = c->problem.model;
    bool *is_set = ARENA_NEW(&c->memory, bool, model->state_count + 1);
    double *values = ARENA_NEW(&c->memory, double, model->state_count + 1);
    if (!is_set || !values)
        return error_out_of_memory(err);
    c->scenario.state_is_set = is_set;
    c->scenario.new_states = values;
    for (size_t i = 0; i < o->set.count; i++) {
        const lang_override *item = &o->set.items[i];
        const ir_var *state = find_state(model, item->name);
        if (!state)
            continue;
        if (!o->ahead)
            return error_set(
                err, SKUA_ERR_ARGUMENT,
                OPTION_VALUE("set", "%s") " changes a state at the last row, so give " OPTION(
                    "ahead") " too",
                item->name);
        bool found = false;
        for (size_t slot = state->slot; slot < state->slot + state->size; slot++) {
            if (!names_slot(item->name, &model->states[slot]))
                continue;
            if (!is_set[slot] || strchr(item->name, '['))
                values[slot] = item->value;
            found = is_set[slot] = true;
        }
        if (!found)
            return error_set(err, SKUA_ERR_ARGUMENT, "cannot set `%s`: name one of `%s` to `%s`",
                             item->name, model->states[state->slot].name,
                             model->states[state->slot + state->size - 1].name);
    }
    return true;
}

static bool check_semantics(const problem *p, const double *fixed, bool deterministic,
                            skua_error *err)
{
    return equalities_check(p->model, p->plan, fixed, err) &&
           (!deterministic || discrete_check_means(p->model, err));
}

/* A stored fit is exempt from these checks, but what a scenario or a forecast adds to it is not. */
static bool check_new_semantics(const fit *f, const scenario_model *c, skua_error *err)
{
    bool deterministic = f->options.deterministic;
    return !check_semantics(&f->problem, f->problem.fixed, deterministic, NULL) ||
           check_semantics(&c->problem, c->problem.fixed, deterministic, err);
}

bool scenario_model_create(skua_job *job, fit *f, bool keep_states, scenario_model *c,
                           skua_error *err)
{
    if (!load_problem(job, f, NULL, c, err))
        return false;
    const ir_model *fitted = f->problem.model, *model = c->problem.model;
    double *given = ARENA_NEW(&c->memory, double, model->param_count + 1);
    size_t *fitted_slot = ARENA_NEW(&c->memory, size_t, model->param_count + 1);
    if (!given || !fitted_slot)
        return error_out_of_memory(err);
    c->scenario = (scenario){.model = c->problem.ssm, .given = given, .fitted_slot = fitted_slot};
    if (c->problem.plan->row_count != f->problem.plan->row_count + job->options.ahead)
        return error_set(err, SKUA_ERR_ARGUMENT,
                         "this " OPTION("set") " changes which rows of the data the model covers");
    return problem_assign(model, &job->options.set, false, given, err) &&
           match_parameters(fitted, model, given, fitted_slot, err) &&
           (!keep_states || check_states(fitted, model, err)) &&
           assign_states(&job->options, c, err) && check_new_semantics(f, c, err);
}

static const double *copy_with_nan(arena *memory, const double *values, const ir_slot *slots,
                                   size_t count, const char *name)
{
    double *copy = ARENA_NEW(memory, double, count + 1);
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = names_slot(name, &slots[i]) ? NAN : values[i];
    return copy;
}

bool scenario_model_create_with_nan(skua_job *job, fit *f, const scenario_model *c,
                                    const lang_override *item, scenario_model *perturbed)
{
    const ir_model *model = c->problem.model;
    scenario *s = &perturbed->scenario;
    *s = c->scenario;
    if (find_state(model, item->name)) {
        s->new_states = copy_with_nan(&perturbed->memory, s->new_states, model->states,
                                      model->state_count, item->name);
        return s->new_states;
    }
    if (find_variable(model->values, model->param_count, item->name)) {
        s->given = copy_with_nan(&perturbed->memory, s->given, model->values, model->param_count,
                                 item->name);
        return s->given;
    }
    /* A constant in a prior or a range must be a number. */
    if (!load_problem(job, f, &(lang_override){item->name, NAN}, perturbed, NULL) &&
        !load_problem(job, f, &(lang_override){item->name, item->value + 1}, perturbed, NULL))
        return false;
    s->model = perturbed->problem.ssm;
    const ir_model *other = perturbed->problem.model;
    return other->param_count == model->param_count && other->column_count == model->column_count &&
           other->state_count == model->state_count &&
           perturbed->problem.plan->row_count == c->problem.plan->row_count;
}

static bool reads_name(const ir_expr *e, const char *name)
{
    return e && ((e->op == OP_READ && find_variable(&(ir_slot){.var = e->var}, 1, name)) ||
                 reads_name(e->arg[0], name) || reads_name(e->arg[1], name) ||
                 reads_name(e->arg[2], name));
}

/* The first state that the block sets directly from `name`, or NULL. */
static const ir_var *find_initialized_state(ir_block block, const char *name)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        const ir_var *nested = find_initialized_state(s->body, name);
        if (nested)
            return nested;
        for (int part = 0; part < STMT_OPERAND_COUNT; part++)
            if (s->lvalue.var && s->lvalue.var->kind == VAR_STATE &&
                reads_name(get_statement_operand(s, part), name))
                return s->lvalue.var;
    }
    return NULL;
}

bool scenario_model_reject_ineffective(const scenario_model *c, const lang_override *item,
                                       bool keep_states, skua_error *err)
{
    const ir_model *model = c->problem.model;
    if (find_state(model, item->name))
        return error_set(
            err, SKUA_ERR_ARGUMENT,
            OPTION_VALUE(
                "set", "%s") " cannot affect the output: the dynamics overwrite or reset that "
                             "state before they read it. Set a parameter that it is computed from.",
            item->name);
    if (!keep_states)
        return error_set(
            err, SKUA_ERR_ARGUMENT,
            OPTION_VALUE(
                "set",
                "%s") " cannot affect the output: no state or observation at these "
                      "times is computed from it. Parameters keep their fitted values, whatever "
                      "their priors, so set one that the blocks read.",
            item->name);
    const ir_var *state = find_initialized_state(model->initial, item->name);
    return error_set(
        err, SKUA_ERR_ARGUMENT,
        OPTION_VALUE(
            "set",
            "%s") " cannot affect the output: the states are the fitted ones up to the "
                  "last row, and no later step or observation that is shown reads it. Change a "
                  "state at the last row with " OPTION("ahead") " and " OPTION_VALUE(
                      "set", "%s=VALUE") ", or run the model "
                                         "from the start with " OPTION_VALUE("from", "initial") ".",
        item->name, state ? state->name : "STATE");
}

void scenario_model_free(scenario_model *c)
{
    problem_free(&c->problem);
    arena_free(&c->memory);
}
