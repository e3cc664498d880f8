/* An unbiased estimate is rarely far too high, so any estimator that is far above another proves
 * that one too low. An sd of 1.1 over 8 runs, a published setting, passes every threshold. */
#include "filter/estimate_check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/advice.h"
#include "filter/selection.h"
#include "numeric/sample.h"

static const struct estimate_check_config {
    size_t diagnostic_runs, max_larger_bytes, min_runs_for_quantiles;
    double particle_multiplier, min_larger_particles, max_pooled_particles, suspect_ess, suspect_sd,
        degenerate_ess, degenerate_sd, shortfall_errors, min_shortfall, upper_sd_factor,
        few_runs_error, one_run_error, large_sd, very_large_sd, min_undersampled_sd, log_run_margin;
} CONFIG = {
    .diagnostic_runs = 4,     /* of each further filter */
    .particle_multiplier = 8, /* of the larger filter */
    .min_larger_particles = 1000,
    .max_pooled_particles = 32768,
    .max_larger_bytes = 1 << 30,
    .suspect_ess = 20,    /* effective particles in a row, under which the larger filter runs */
    .suspect_sd = 1,      /* of the log-likelihood, over which it runs too */
    .degenerate_ess = 10, /* effective particles in a row of the larger filter */
    /* A degenerate row makes the runs differ by about 1. If they agree, later rows undid its
     * weights. */
    .degenerate_sd = 0.5,
    .shortfall_errors = 4, /* standard errors by which a reference must be higher */
    .min_shortfall = 0.5,  /* log units, added to those */
    .min_runs_for_quantiles = 10,
    .upper_sd_factor = 1.5,     /* times the sd that the upper quantiles imply */
    .few_runs_error = 0.5,      /* the standard error when about four runs dominate the mean */
    .one_run_error = 0.7,       /* it nears 1 when one run does */
    .large_sd = 1.5,            /* of the log-likelihood; pairs with one_run_error */
    .very_large_sd = 2,         /* pairs with few_runs_error */
    .min_undersampled_sd = 2.5, /* over which the run count is compared with exp(sd^2 / 2) */
    .log_run_margin = 0.5,      /* log units, in that comparison */
};

/* The sd of the logs, unless their upper tail is much narrower: low runs do the mean no harm. */
static bool get_upper_sd(const estimate_sample *sample, double *sd, skua_error *err)
{
    const double quantile_z = 1.28; /* the standard normal's 0.9 quantile */
    size_t count = 0;
    double *logs = malloc(sample->run_count * sizeof *logs);
    for (size_t run = 0; logs && run < sample->run_count; run++)
        if (sample->logliks[run] > -INFINITY)
            logs[count++] = sample->logliks[run];
    stats_workspace workspace = {0};
    bool ok = (logs && sample_sort(logs, count, &workspace)) || error_out_of_memory(err);
    *sd = ok && count > 1 ? sample_compute_moments(logs, count).sd : 0;
    if (ok && count >= CONFIG.min_runs_for_quantiles) {
        double upper_range =
            sample_get_quantile(logs, count, 0.9) - sample_get_quantile(logs, count, 0.5);
        *sd = fmin(*sd, CONFIG.upper_sd_factor * upper_range / quantile_z);
    }
    stats_workspace_free(&workspace);
    free(logs);
    return ok;
}

static bool is_noisy(const estimate_sample *sample, sample_estimate total, double sd)
{

    size_t collapse_count = 0;
    for (size_t run = 0; run < sample->run_count; run++)
        collapse_count += sample->logliks[run] == -INFINITY;
    if (2 * collapse_count > sample->run_count && total.se > CONFIG.few_runs_error)
        return true;
    /* The mean of lognormal values needs about exp(sd^2 / 2) of them. */
    double log_runs = log((double)sample->run_count);
    if (sd > CONFIG.min_undersampled_sd && sd * sd / 2 > log_runs + CONFIG.log_run_margin)
        return true;
    return sample->run_count > CONFIG.diagnostic_runs &&
           ((total.se > CONFIG.few_runs_error && sd > CONFIG.very_large_sd) ||
            (total.se > CONFIG.one_run_error && sd > CONFIG.large_sd));
}

static bool is_below_reference(sample_estimate total, double reference, double reference_error)
{
    double error = total.value > -INFINITY ? hypot(total.se, reference_error) : 0;
    return reference > total.value + CONFIG.shortfall_errors * error + CONFIG.min_shortfall;
}

static bool compare_with_twisted(ssm *s, filter *f, const estimate_sample *sample,
                                 sample_estimate total, estimate_verdict *verdict, skua_error *err)
{
    likelihood_request request = sample->request;
    if (!select_reference_filter(ssm_get_model(s), &request.settings))
        return true;
    row_blame twisted;
    if (!ssm_enable(s, request.settings.kind, err) ||
        !row_blame_find(s, f, &request, CONFIG.diagnostic_runs, &twisted, err))
        return false;
    if (is_below_reference(total, twisted.loglik, twisted.loglik_error))
        *verdict = (estimate_verdict){ESTIMATE_BELOW_TWISTED, twisted.loglik, {.row_count = 0}};
    return true;
}

static bool compare_with_larger(const ssm *s, filter *f, const estimate_sample *sample,
                                sample_estimate total, double sd, estimate_verdict *verdict,
                                skua_error *err)
{
    likelihood_request request = sample->request;
    row_blame blame;
    if (!row_blame_find(s, f, &request, 1, &blame, err))
        return false;
    if (blame.min_ess >= CONFIG.suspect_ess && sd < CONFIG.suspect_sd)
        return true;
    filter_settings larger = request.settings;
    /* Many small runs can be as good as one large one, and must not be judged by a smaller. */
    double particles = (double)larger.particles;
    double pooled = fmin(particles * (double)sample->run_count / (double)CONFIG.diagnostic_runs,
                         CONFIG.max_pooled_particles);
    larger.particles = (size_t)fmax(fmax(CONFIG.particle_multiplier * particles, pooled),
                                    CONFIG.min_larger_particles);
    if (filter_get_bytes(s, &larger) <= CONFIG.max_larger_bytes)
        request.settings = larger;
    size_t run_count =
        sample->run_count < CONFIG.diagnostic_runs ? sample->run_count : CONFIG.diagnostic_runs;
    if (!row_blame_find(s, f, &request, run_count, &blame, err))
        return false;
    if (blame.min_ess < CONFIG.degenerate_ess && sd > CONFIG.degenerate_sd)
        *verdict = (estimate_verdict){ESTIMATE_DEGENERATE_ROW, blame.loglik, blame};
    else if (is_below_reference(total, blame.loglik, blame.loglik_error))
        *verdict = (estimate_verdict){ESTIMATE_CLIMBING, blame.loglik, blame};
    return true;
}

bool estimate_check(ssm *s, filter *f, const estimate_sample *sample, estimate_verdict *verdict,
                    skua_error *err)
{
    *verdict = (estimate_verdict){.status = ESTIMATE_USABLE, .reference_loglik = NAN};
    sample_estimate total = sample_log_mean_exp(sample->logliks, sample->run_count);
    double sd;
    if (!get_upper_sd(sample, &sd, err))
        return false;
    if (is_below_reference(total, sample->exact, 0))
        *verdict = (estimate_verdict){ESTIMATE_BELOW_EXACT, sample->exact, {.row_count = 0}};
    if (f && isnan(sample->exact) && !compare_with_twisted(s, f, sample, total, verdict, err))
        return false;
    if (!verdict->status && is_noisy(sample, total, sd))
        verdict->status = ESTIMATE_NOISY;
    if (f && verdict->status)
        return row_blame_find(s, f, &sample->request, CONFIG.diagnostic_runs, &verdict->blame, err);
    return !f || compare_with_larger(s, f, sample, total, sd, verdict, err);
}

void estimate_describe(const estimate_verdict *verdict, text *out)
{
    const char *advice = "use more " OPTION("particles") ", or check these rows against the model";
    switch (verdict->status) {
    case ESTIMATE_BELOW_EXACT:
        text_printf(out, "the exact value is %.2f; use " OPTION_VALUE("filter", "kalman"),
                    verdict->reference_loglik);
        break;
    case ESTIMATE_BELOW_TWISTED:
        text_printf(out,
                    "the twisted filter gives %.2f, so the bootstrap filter misses the paths that "
                    "fit the data; use " OPTION_VALUE("filter", "twisted"),
                    verdict->reference_loglik);
        break;
    case ESTIMATE_DEGENERATE_ROW:
        text_printf(out, "a row has %.1f effective particles even out of %zu; %s",
                    verdict->blame.min_ess, verdict->blame.particles, advice);
        break;
    case ESTIMATE_CLIMBING:
        text_printf(out, "it rises to %.2f with %zu particles; %s", verdict->reference_loglik,
                    verdict->blame.particles, advice);
        break;
    case ESTIMATE_NOISY:
        text_printf(out, "the runs differ so much that a few of them carry the mean; %s",
                    verdict->blame.row_count ? advice : "use more " OPTION("particles"));
        break;
    case ESTIMATE_USABLE:
        break;
    }
}
