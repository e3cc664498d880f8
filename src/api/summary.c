/* Builds a fit's summary as JSON, or loads the stored one. */
#include "api/summary.h"

#include <math.h>

#include "api/manifest.h"
#include "api/reproduce.h"
#include "api/syntax.h"
#include "api/warmup_diagnosis.h"
#include "report/run_warnings.h"
#include "report/text/commands.h"
#include "report/text/methods.h"

json_t *summary_encode_point(const problem *p, const double *values, bool only_free)
{
    json_t *point = json_object();
    for (size_t slot = 0; slot < p->model->param_count; slot++)
        if ((!only_free || isnan(p->fixed[slot])) &&
            json_object_set_new(point, p->model->values[slot].name, encode_number(values[slot]))) {
            json_decref(point);
            return NULL;
        }
    return point;
}

static json_t *encode_values(const fit *f)
{
    json_t *values = json_object();
    for (size_t i = 0; i < f->slot_count; i++) {
        const sampler_summary *s = &f->report.summaries[f->slots[i]];
        json_t *statistics =
            json_pack("{sososososososososo}", "mean", encode_number(s->mean), "sd",
                      encode_number(s->sd), "mcse", encode_number(s->mcse), "q2.5",
                      encode_number(s->q025), "q50", encode_number(s->q50), "q97.5",
                      encode_number(s->q975), "ess_bulk", encode_number(s->ess_bulk), "ess_tail",
                      encode_number(s->ess_tail), "rhat", encode_number(s->rhat));
        if (json_object_set_new(values, f->problem.model->values[f->slots[i]].name, statistics)) {
            json_decref(values);
            return NULL;
        }
    }
    return values;
}

/* The sampler knows how much weight was lost, but only the filter can say where. */
static bool add_lost_weight_location(const skua_job *job, fit *f, skua_result *summary_result,
                                     skua_error *err)
{
    enum { MAX_ATTEMPTS = 20 };
    const draw_set *draws = fit_get_draws(f);
    text fault = {0};
    bool ok = true;
    for (size_t i = 0; ok && draws->iterations && i < MAX_ATTEMPTS && !fault.length; i++) {
        sampler_draw draw = draw_set_get_draw(draws, i * draws->retained.count / MAX_ATTEMPTS);
        likelihood_request request = {draw.values, draw.key, f->report.settings};
        ok = engine_explain(job, &f->problem, &request, NULL, &fault, err);
    }
    if (fault.length)
        result_warn(summary_result, f->report.lost_weight > 0 ? "lost-weight" : "unknown-weight",
                    false, "%s", fault.chars);
    text_free(&fault);
    return ok;
}

/* The checks of twisting can pass where it is wrong, so an explicit request gets a warning. */
static void add_filter_caveat(const fit *f, skua_result *summary_result)
{
    text reason = {0};
    if (ssm_has_caveat(f->problem.model, f->report.settings.kind, &reason))
        result_warn(summary_result, "twisting", false,
                    "The twisted filter would miss a second mode of the hidden states, and this "
                    "model may have one. Check the result with " OPTION_VALUE(
                        "filter", "bootstrap") ". [twisting]\n%s",
                    reason.length ? reason.chars : "");
    text_free(&reason);
}

static void set_sampling(const skua_job *job, const fit *f, skua_result *summary_result)
{
    const sampler_report *report = &f->report;
    bool finished = report->draws->run.status >= RUN_FINISHED;
    result_set(summary_result, "model", encode_string(f->name.chars));
    result_set(summary_result, "finished", json_boolean(finished));
    result_set(summary_result, "converged", json_boolean(report->converged));
    result_set(summary_result, "trusted", json_boolean(report->trusted));
    result_set(summary_result, "exact", json_boolean(report->exact));
    engine_set_estimator_fields(job, draw_set_get_estimator(report->draws),
                                report->settings.particles, summary_result);
    result_set(summary_result, "loglik_sd", encode_number(report->loglik_sd));
    result_set(summary_result, "loglik_sd_at",
               report->loglik_sd_at ? summary_encode_point(&f->problem, report->loglik_sd_at, true)
                                    : json_null());
    result_set(summary_result, "acceptance", encode_number(report->acceptance));
    result_set(summary_result, "chains", json_integer((json_int_t)f->options.chains));
    result_set(summary_result, "iterations", json_integer((json_int_t)report->iterations));
    result_set(summary_result, "warmup", json_integer((json_int_t)report->warmup));
    result_set(summary_result, "thinning", json_integer((json_int_t)report->thinning));
    result_set(summary_result, "seed", json_integer((json_int_t)f->seed));
    result_set(summary_result, "command", encode_string(f->command.chars));
}

/* It is a record beside the fit's shell command, so it has that syntax for every reader. */
static void build_methods(const skua_job *job, const fit *f, json_t *noise_point, text *out)
{
    static const option_id ids[] = {OPTION_MISSING, OPTION_DIFFERENCE, OPTION_ACCEPT_COLUMN};
    text data_options = {0};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
        reproduce_append_option(&data_options, &f->options, ids[i]);
    methods_input input = {.report = &f->report,
                           .noise_point = noise_point,
                           .seed = f->seed,
                           .has_external_estimator = job->estimator.loglik,
                           .resampling = options_get_resampling_name(f->report.settings.resampling),
                           .overrides = f->options.set.items,
                           .override_count = f->options.set.count,
                           .data_options = data_options.chars};
    describe_methods(&input, out);
    syntax_format_text(out, SKUA_SYNTAX_COMMAND_LINE);
    out->failed |= data_options.failed;
    text_free(&data_options);
}

bool summary_build(skua_job *job, fit *f, skua_error *err)
{
    skua_result *summary_result =
        sampler_report_make(fit_get_draws(f), &f->report, err) ? result_new(err) : NULL;
    if (!summary_result)
        return false;
    set_sampling(job, f, summary_result);
    problem_warn(&f->problem, summary_result);
    add_filter_caveat(f, summary_result);
    for (run_fault fault = 0; fault < RUN_FAULT_COUNT; fault++) {
        if (f->report.faults[fault] == SEVERITY_NONE)
            continue;
        text message = {0};
        describe_fault(&f->report, fault, &message);
        summary_result->failed |= message.failed;
        result_warn(summary_result, get_fault_code(fault), false, "%s [%s]",
                    message.failed ? "" : message.chars, get_fault_code(fault));
        text_free(&message);
    }
    bool has_lost_weight =
        f->report.lost_weight + f->report.unknown_weight > 0 && !atomic_load(&job->cancel);
    bool ok = !has_lost_weight || add_lost_weight_location(job, f, summary_result, err);
    if (f->has_timed_out)
        result_warn(summary_result, "max-time", false,
                    OPTION("max-time") " ran out. To go on: " COMMAND_ON("resume", "%s"),
                    store_get_path(f->store));
    result_set_warnings(summary_result);

    text methods = {0}, diagnosis = {0};
    ok = ok && describe_warmup(job, f, &diagnosis, err);
    if (diagnosis.length)
        result_set(summary_result, "diagnosis",
                   diagnosis.failed ? NULL : encode_string(diagnosis.chars));
    text_free(&diagnosis);
    if (f->report.iterations)
        build_methods(job, f, json_object_get(summary_result->object, "loglik_sd_at"), &methods);
    result_set(summary_result, "methods", encode_string(methods.chars ? methods.chars : ""));
    result_set(summary_result, "parameters", encode_values(f));
    ok = ok && (!(summary_result->failed || methods.failed) || error_out_of_memory(err));
    f->summary = json_incref(summary_result->object);
    text_free(&methods);
    skua_result_free(summary_result);
    return ok;
}

void summary_show(json_t *summary, skua_result *result)
{
    result->failed |= json_object_update(result->object, summary) != 0;
    result_add_warnings(result, summary);
    result->untrusted = !get_bool_field(summary, "trusted");
    describe_summary(summary, &result->text);
}

static bool is_summary(const json_t *summary)
{
    json_int_t chains = json_integer_value(json_object_get(summary, "chains"));
    return json_is_object(json_object_get(summary, "parameters")) &&
           json_is_array(json_object_get(summary, "warnings")) && chains > 0 &&
           chains <= MAX_CHAIN_COUNT &&
           json_integer_value(json_object_get(summary, "iterations")) >= 0;
}

/* The summary's file is there only while it is up to date, and then no compiler is needed. */
static bool load_summary(skua_job *job, const char *directory, fit *f, skua_error *err)
{
    f->store = store_open(directory, false, err);
    if (!f->store)
        return false;
    if (!store_has_file(f->store, SUMMARY_FILE))
        return manifest_read(job, f, err) && fit_load_draws(job, f, err) &&
               summary_build(job, f, err);
    if (!manifest_read_variables(f, err) ||
        !(f->summary = fit_read_json(f->store, SUMMARY_FILE, err)))
        return false;
    return is_summary(f->summary) ||
           error_set(err, SKUA_ERR_DATA,
                     "%s/" SUMMARY_FILE " is corrupt; " COMMAND("resume") " writes it again",
                     directory);
}

bool summary_show_stored(skua_job *job, const char *directory, fit *f, skua_result *result,
                         skua_error *err)
{
    if (!load_summary(job, directory, f, err))
        return false;
    summary_show(f->summary, result);
    if (get_bool_field(f->summary, "finished"))
        return true;
    if (store_is_locked(f->store)) {
        text_printf(&result->text, "\nIt is still running; this is from its last checkpoint.\n");
    } else {
        text_printf(&result->text, "\nTo go on: " COMMAND_ON("resume", "%s") "\n", directory);
    }
    return true;
}
