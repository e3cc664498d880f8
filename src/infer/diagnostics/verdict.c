#include "infer/diagnostics/verdict.h"

#include <stdlib.h>

#include "infer/tuning/noise.h"

static const struct verdict_config {
    double max_short_run_rhat, max_lost_weight;
} CONFIG = {
    /* With a length that the user fixed, R-hat may be a little high only because the run is short.
     * Vehtari et al. (2021) replaced this older limit. */
    .max_short_run_rhat = 1.05,
    .max_lost_weight = 0.01, /* summed over the rows: about the relative error in the likelihood */
};

static fault_severity distrust_if(bool condition)
{
    return condition ? SEVERITY_UNTRUSTED : SEVERITY_NONE;
}

static void judge_mixing(sampler_report *report)
{
    const draw_set *d = report->draws;
    fault_severity *faults = report->faults;
    bool has_fixed_length = d->run.goal.iterations > 0;
    bool is_separated = d->findings.modes == MODES_SEPARATED;
    faults[FAULT_STUCK] = distrust_if(is_stuck(d));
    faults[FAULT_MODES] = distrust_if(!is_stuck(d) && d->findings.modes != MODES_AGREE);
    if (!is_stuck(d) && !is_separated && report->worst.rhat > MAX_RHAT)
        faults[FAULT_RHAT] = has_fixed_length && report->worst.rhat <= CONFIG.max_short_run_rhat
                                 ? SEVERITY_WARNING
                                 : SEVERITY_UNTRUSTED;
    if (report->worst.goal_fraction >= 1 || is_separated)
        return;
    faults[FAULT_LOW_ESS] = has_fixed_length ? SEVERITY_WARNING : SEVERITY_NONE;
    faults[FAULT_ITERATION_LIMIT] = distrust_if(!has_fixed_length && d->run.status == RUN_FINISHED);
}

static void judge_run(sampler_report *report)
{
    const draw_set *d = report->draws;
    const run_findings *found = &d->findings;
    fault_severity *faults = report->faults;
    faults[FAULT_INEXACT] = d->run.refreshes ? SEVERITY_WARNING : SEVERITY_NONE;
    faults[FAULT_UNFINISHED] = distrust_if(d->run.status < RUN_FINISHED);
    faults[FAULT_INFEASIBLE] = distrust_if(d->run.status == RUN_INFEASIBLE);
    if (d->iterations == 0)
        return;
    if (d->retained.dimension > 0)
        judge_mixing(report);
    faults[FAULT_MISSED_MASS] = distrust_if(found->missed_mass.outcome != CHECK_PASSED);
    faults[FAULT_VALIDATION] = distrust_if(found->failed_validation);
    faults[FAULT_UNKNOWN_WEIGHT] =
        distrust_if(found->has_unknown_neighbor || report->unknown_weight > CONFIG.max_lost_weight);
    faults[FAULT_LOST_WEIGHT] = distrust_if(report->lost_weight > CONFIG.max_lost_weight);
    faults[FAULT_CHANGED_LIKELIHOOD] = distrust_if(found->has_changed_likelihood);
    faults[FAULT_RESTARTED] = d->run.restart.count ? SEVERITY_WARNING : SEVERITY_NONE;
}

static bool summarize_values(const draw_set *d, sampler_summary *summaries, skua_error *err)
{
    const prior *p = d->target->prior;
    for (size_t slot = 0; slot < prior_value_count(p); slot++) {
        /* What a fixed parameter keeps. */
        bool is_known = slot < prior_param_count(p) && d->iterations;
        double x = is_known ? get_member_values(&d->retained, 0)[slot] : NAN;
        summaries[slot] = (sampler_summary){x, is_known ? 0 : NAN, NAN, x, x, x, NAN, NAN, NAN};
    }
    return monitor_summarize(d->monitor, d->slot_count, d->target->threads, summaries, err);
}

bool sampler_report_make(const draw_set *d, sampler_report *report, skua_error *err)
{
    const run_findings *found = &d->findings;
    double count = (double)(d->iterations * d->chain_count);
    double sd = found->noise_count ? estimate_noise_sd(found->noise, 1, found->noise_count) : NAN;
    *report = (sampler_report){
        .draws = d,
        .exact = !d->run.refreshes,
        .summaries = calloc(prior_value_count(d->target->prior) + 1, sizeof(sampler_summary)),
        .settings = draw_set_get_settings(d),
        .loglik_sd = draw_set_get_estimator(d)->is_exact ? 0 : sd,
        .loglik_sd_at = draw_set_get_point(d, POINT_CENTER),
        .noise = found->noise,
        .noise_count = found->noise_count,
        .acceptance = count > 0 ? d->accepted_count / count : d->run.warmup_acceptance,
        .independent_fraction = d->run.independence_fraction,
        .lost_weight = d->lost_weight_sum / fmax(count, 1),
        .unknown_weight = d->unknown_weight_sum / fmax(count, 1),
        .iterations = d->iterations,
        .warmup = d->run.warmup_iterations,
        .thinning = monitor_get_thinning(d->monitor)};
    if (!(report->summaries ? summarize_values(d, report->summaries, err)
                            : error_out_of_memory(err))) {
        sampler_report_free(report);
        return false;
    }
    report->worst = measure_convergence(d, report->summaries);
    judge_run(report);
    report->trusted = true;
    for (run_fault fault = 0; fault < RUN_FAULT_COUNT; fault++)
        report->trusted &= report->faults[fault] != SEVERITY_UNTRUSTED;
    report->converged =
        report->trusted && report->worst.goal_fraction >= 1 && report->worst.rhat <= MAX_RHAT;
    return true;
}

void sampler_report_free(sampler_report *report)
{
    free(report->summaries);
    *report = (sampler_report){0};
}
