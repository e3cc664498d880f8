/* Reports a sampler's progress, with an estimate of the time left. */
#include "api/progress.h"

#include <math.h>

#include "report/run_warnings.h"
#include "report/text/progress.h"

/* The rate is measured over the last one to two windows, because the time per unit of cost changes
 * with the particle count. */
static const double WINDOW_SECONDS = 20, MIN_WINDOW_SECONDS = 0.5;

static double estimate_seconds_left(const sampler_progress *now, progress_meter *meter)
{
    double current_time = clock_get_seconds();
    if (current_time > meter->next_start_time + WINDOW_SECONDS) {
        meter->start_time = meter->next_start_time;
        meter->start_cost = meter->next_start_cost;
        meter->next_start_time = current_time;
        meter->next_start_cost = now->cost_done;
    }
    double cost = now->cost_done - meter->start_cost;
    bool is_measured = cost > 0 && current_time > meter->start_time + MIN_WINDOW_SECONDS;
    return is_measured ? now->cost_left * (current_time - meter->start_time) / cost : NAN;
}

bool progress_show(skua_job *job, const sampler *s, const options *o, progress_meter *meter,
                   skua_error *err)
{
    sampler_progress now = sampler_get_progress(s);
    const draw_set *draws = sampler_get_draws(s);
    size_t restarts = draws->run.restart.count;
    if (!meter->started) {
        double current_time = clock_get_seconds();
        *meter = (progress_meter){true,         current_time,  now.cost_done,
                                  current_time, now.cost_done, restarts};
    }
    skua_progress shown = {.stage = get_stage_name(&now), .detail = ""};
    text detail = {0}, note = {0};
    if (restarts != meter->restarts)
        describe_restart(draws, &note);
    shown.note = note.failed ? NULL : note.chars;
    meter->restarts = restarts;
    bool ok = true;
    if (shown.note || job_is_progress_due(job, shown.stage)) {
        describe_sampler_progress(&now, o->iterations ? 0 : o->ess, &detail);
        shown.detail = detail.failed ? "" : detail.chars;
        shown.fraction = now.cost_done / (now.cost_done + now.cost_left);
        shown.seconds_left = estimate_seconds_left(&now, meter);
        ok = job_report_progress(job, &shown, err);
    }
    text_free(&detail);
    text_free(&note);
    return ok && job_check_cancellation(job, err);
}
