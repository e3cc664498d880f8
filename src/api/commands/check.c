/* skua check: what was understood. */
#include <math.h>

#include "api/job.h"
#include "lang/describe.h"
#include "report/text/commands.h"

enum { QUANTILE_COUNT = 3 };

static json_t *encode_slot_names(const ir_slot *slots, size_t count)
{
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++)
        names = document_append(names, encode_string(slots[i].name));
    return names;
}

static json_t *encode_prior(const problem *p, size_t slot, const double *quantiles)
{
    if (!isnan(p->fixed[slot]))
        return json_pack("{so}", "fixed", encode_number(p->fixed[slot]));
    text distribution = {0};
    lang_describe_prior(p->model, slot, &distribution);
    json_t *encoded = json_pack("{sosososo}", "prior",
                                distribution.failed ? NULL : encode_string(distribution.chars),
                                "q2.5", encode_number(quantiles[0]), "q50",
                                encode_number(quantiles[1]), "q97.5", encode_number(quantiles[2]));
    text_free(&distribution);
    return encoded;
}

static bool set_priors(const problem *p, skua_result *result, skua_error *err)
{
    static const double probabilities[QUANTILE_COUNT] = {0.025, 0.5, 0.975};
    size_t count = p->model->param_count;
    double *quantiles = ARENA_NEW(&result->memory, double, count *QUANTILE_COUNT + 1);
    if (!quantiles)
        return error_out_of_memory(err);
    if (!prior_marginal_quantiles(p->prior, probabilities, QUANTILE_COUNT, quantiles, err))
        return false;
    json_t *parameters = json_object();
    for (size_t slot = 0; slot < count; slot++)
        parameters = document_set(parameters, p->model->values[slot].name,
                                  encode_prior(p, slot, quantiles + slot * QUANTILE_COUNT));
    result_set(result, "parameters", parameters);
    return true;
}

static json_t *encode_filters(const ir_model *model)
{
    json_t *filters = json_object();
    for (unsigned kind = FILTER_KIND_BEGIN; kind < FILTER_KIND_END; kind++) {
        if (filter_get_traits(kind)->omits_process_noise)
            continue;
        text reason = {0};
        bool applies = ssm_supports(model, kind, &reason);
        while (reason.length && reason.chars[reason.length - 1] == '\n')
            reason.chars[--reason.length] = '\0';
        filters = document_set(filters, filter_get_traits(kind)->name,
                               json_pack("{sbso}", "applies", applies, "why",
                                         encode_string(reason.length ? reason.chars : "")));
        text_free(&reason);
    }
    return filters;
}

static json_t *encode_notes(const ir_model *model)
{
    json_t *notes = json_array();
    for (size_t i = 0; i < model->diagnostic_count; i++) {
        if (model->diagnostics[i].warning)
            continue;
        text note = {0};
        lang_format_diagnostic(model, model->diagnostics[i].span, model->diagnostics[i].message,
                               &note);
        notes = document_append(notes, note.failed ? NULL : encode_string(note.chars));
        text_free(&note);
    }
    return notes;
}

static bool run_check(skua_job *job, const void *unused, skua_result *result, skua_error *err)
{
    (void)unused;
    if (!job_load(job, JOB_MODEL, err))
        return false;
    const problem *p = &job->problem;
    if (p->plan) {
        result_set(result, "rows", json_integer((json_int_t)p->plan->row_count));
        result_set(result, "steps", json_integer((json_int_t)p->plan->step_count));
    }
    result_set(result, "states", encode_slot_names(p->model->states, p->model->state_count));
    result_set(result, "columns", encode_slot_names(p->model->columns, p->model->column_count));
    result_set(result, "covariates",
               encode_slot_names(p->model->covariates, p->model->covariate_count));
    if (!set_priors(p, result, err))
        return false;
    if (!job->estimator.loglik)
        result_set(result, "filters", encode_filters(p->model));
    result_set(result, "notes", encode_notes(p->model));
    describe_check(p->model, p->plan, result->object, &result->text);
    problem_warn(p, result);
    return true;
}

skua_result *skua_check(skua_job *job, skua_error *err)
{
    return job_run(job, "check", run_check, NULL, err);
}
