/* Steps the sampler, and stores its draws and checkpoints.
 *
 * The chain files are synced before the checkpoint that counts their rows is written, and resuming
 * cuts them back to it. So a run may die at any moment. */
#include "api/sampling.h"

#include <math.h>

#include "api/manifest.h"
#include "api/outputs.h"
#include "api/progress.h"
#include "api/summary.h"
#include "store/checkpoint.h"

void sampling_free(sampling_session *s)
{
    chains_close(s->writer);
    fit_free(&s->fit);
}

static void schedule_checkpoint(sampling_session *s, double cost)
{
    /* A save's cost grows with the draws that it syncs, so the wait has an upper bound. */
    const double min_interval = 2, max_interval = 120, interval_per_cost = 200;
    const options *o = &s->job->options;
    s->next_checkpoint_time =
        clock_get_seconds() +
        (o->given[OPTION_CHECKPOINT_EVERY]
             ? o->checkpoint_every
             : fmin(fmax(interval_per_cost * cost, min_interval), max_interval));
}

static bool write_checkpoint(const fit *f, skua_error *err)
{
    return checkpoint_write(f->store, f->sampler, &f->file_offsets, err);
}

static bool save_progress(sampling_session *s, skua_error *err)
{
    double start_time = clock_get_seconds();
    bool ok = chains_sync(s->writer, &s->fit.file_offsets, err) && write_checkpoint(&s->fit, err);
    schedule_checkpoint(s, clock_get_seconds() - start_time);
    return ok;
}

bool sampling_open_chains(sampling_session *s, skua_error *err)
{
    const fit *f = &s->fit;
    chain_layout layout = {.model_name = f->name.chars,
                           .seed = f->seed,
                           .inexact = f->options.inexact_refresh,
                           .chains = f->options.chains,
                           .columns = f->columns,
                           .column_count = f->column_count};
    chains_close(s->writer);
    s->writer = chains_open(f->store, &layout, &f->file_offsets, err);
    return s->writer;
}

bool sampling_claim_directory(sampling_session *s, skua_error *err)
{
    const fit *f = &s->fit;
    return store_clear(f->store, err) && manifest_write_inputs(f, err) &&
           write_checkpoint(f, err) && manifest_write(s->job, f, err) &&
           sampling_open_chains(s, err);
}

static bool has_start(const fit *f)
{
    const draw_set *draws = fit_get_draws(f);
    return draws->findings.has_best_point || draws->iterations > 0;
}

static bool record_slice(sampling_session *s, const sampler_slice *slice, skua_error *err)
{
    /* An earlier fit is replaced only once this one is known to be possible. */
    if (!s->writer)
        return !has_start(&s->fit) || sampling_claim_directory(s, err);
    if (slice->discard) {
        s->fit.file_offsets = (chain_file_offsets){0};
        return write_checkpoint(&s->fit, err) && sampling_open_chains(s, err);
    }
    return chains_append(s->writer, slice, err) &&
           (clock_get_seconds() < s->next_checkpoint_time || save_progress(s, err));
}

bool sampling_is_done(const fit *f)
{
    return sampler_get_progress(f->sampler).phase == SAMPLER_DONE;
}

static bool has_timed_out(const sampling_session *s)
{
    return s->job->options.max_time > 0 &&
           clock_get_seconds() - s->start_time > s->job->options.max_time;
}

static bool write_summary(const fit *f, skua_error *err)
{
    return fit_write_json(f->store, SUMMARY_FILE, f->summary, err);
}

/* The sampler is consistent after a failed step, so its work is saved. */
static bool handle_failure(sampling_session *s, skua_error *err)
{
    fit *f = &s->fit;
    if (err->code == SKUA_ERR_FAILED && !has_start(f)) {
        engine_explain_no_start(s->job, &f->problem, fit_get_draws(f), err);
        if (s->writer)
            store_roll_back(f->store);
    } else if (s->writer && save_progress(s, err) && summary_build(s->job, f, NULL)) {
        write_summary(f, NULL); /* `err` already has the failure to report */
    }
    return false;
}

static bool take_step(sampling_session *s, bool may_time_out, sampler_slice *slice, skua_error *err)
{
    double limit = s->job->options.max_time;
    s->job->deadline = may_time_out && limit > 0 ? s->start_time + limit : 0;
    bool ok = sampler_step(s->fit.sampler, slice, err);
    s->job->deadline = 0;
    return ok;
}

static bool run_sampler(sampling_session *s, skua_error *err)
{
    fit *f = &s->fit;
    progress_meter meter = {0};
    schedule_checkpoint(s, 0);
    /* The first step is always taken, so that repeated short runs make progress. */
    for (bool has_stepped = false; !sampling_is_done(f) && !(has_stepped && has_timed_out(s));
         has_stepped = true) {
        sampler_slice slice;
        if (progress_show(s->job, f->sampler, &f->options, &meter, err) &&
            take_step(s, has_stepped, &slice, err)) {
            if (!record_slice(s, &slice, err))
                return false;
        } else if (!(err->code == SKUA_ERR_INTERRUPTED && has_timed_out(s) &&
                     job_check_cancellation(s->job, NULL))) {
            return handle_failure(s, err);
        }
    }
    return (s->writer || sampling_claim_directory(s, err)) && save_progress(s, err);
}

static bool write_results(sampling_session *s, skua_result *result, skua_error *err)
{
    fit *f = &s->fit;
    f->has_timed_out = !sampling_is_done(f);
    if (!summary_build(s->job, f, err) || !write_summary(f, err))
        return false;
    summary_show(f->summary, result);
    if (f->file_offsets.rows && !s->job->estimator.loglik && !outputs_write(s->job, f, result, err))
        return false;
    text_printf(&result->text, "\nThe fit is in %s", store_get_path(f->store));
    if (store_has_file(f->store, "report.html"))
        text_printf(&result->text, "; open %s/report.html", store_get_path(f->store));
    text_printf(&result->text, "\n");
    return true;
}

bool sampling_run(sampling_session *s, skua_result *result, skua_error *err)
{
    if (run_sampler(s, err) && write_results(s, result, err))
        return true;
    if (s->writer && store_has_file(s->fit.store, STORE_MANIFEST)) {
        text message = {0};
        const char *diagnosis = json_string_value(json_object_get(s->fit.summary, "diagnosis"));
        text_printf(&message, "%s\n%s%sThe fit is saved%s. To go on: " COMMAND_ON("resume", "%s"),
                    err->message, diagnosis ? diagnosis : "", diagnosis ? "\n" : "",
                    err->code == SKUA_ERR_INTERRUPTED ? "" : " up to its last checkpoint",
                    store_get_path(s->fit.store));
        if (!message.failed)
            error_record(err, err->code, "%s", message.chars);
        text_free(&message);
    }
    return false;
}
