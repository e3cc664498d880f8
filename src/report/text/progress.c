/* Progress lines, and the diagnosis of a warm-up. */
#include "report/text/progress.h"

#include <math.h>

#include "base/advice.h"
#include "report/layout.h"
#include "report/text/commands.h"

/* The sd of the log-likelihood above which the advice is about noise. */
static const double NOISY_SD = 2;

const char *get_stage_name(const sampler_progress *progress)
{
    static const char *const names[] = {"searching", "tuning", "warming up", "sampling",
                                        "sampling"};
    return names[progress->phase];
}

/* The most informative figure comes first, since a terminal truncates the line. */
void describe_sampler_progress(const sampler_progress *progress, double target_ess, text *out)
{
    if (progress->phase < SAMPLER_SAMPLING && isfinite(progress->best_loglik))
        text_printf(out, "log-likelihood %.1f, ", progress->best_loglik);
    if (progress->phase >= SAMPLER_SAMPLING && !isnan(progress->ess))
        text_printf(out, "ESS %s%s%s, R-hat %.3f, ", layout_format_count(progress->ess).chars,
                    target_ess > 0 ? " of " : "",
                    target_ess > 0 ? layout_format_count(target_ess).chars : "", progress->rhat);
    if (progress->particles)
        text_printf(out, "%s particles, ", layout_format_count((double)progress->particles).chars);
    size_t count = progress->iterations ? progress->iterations : progress->evaluations;
    text_printf(out, "%s %s", layout_format_count((double)count).chars,
                progress->iterations ? "iterations" : "likelihoods");
}

void describe_tuning_progress(size_t filter_count, size_t particles, text *out)
{
    text_printf(out, "%s filters run, now with %zu particles",
                layout_format_count((double)filter_count).chars, particles);
}

void describe_best_point(const draw_set *draws, json_t *point, text *out)
{
    text_printf(out, "The best point so far is ");
    describe_point(point, out);
    text_printf(out, ", with a log-likelihood of %.1f.",
                get_member(&draws->points, POINT_BEST)->loglik);
}

void describe_warmup_noise(const draw_set *draws, const ssm *model, const row_blame *blame,
                           size_t particles, text *out)
{
    bool is_exact = draw_set_get_estimator(draws)->is_exact;
    if (!is_exact)
        text_printf(out, " With %zu particles its sd there is %.2g; warm-up had reached %zu.",
                    particles, blame->loglik_sd, draws->run.particles);
    text_printf(out, "\n");
    row_blame_describe(model, blame, out);
    if (!is_exact && !(blame->loglik_sd <= NOISY_SD))
        text_printf(out, "\nCheck those rows, and that the model can produce them. Observations "
                         "with heavier tails (neg_binomial for poisson, student_t for normal) or "
                         "more process noise need far fewer particles.");
    if (draws->run.status == RUN_WARMING_UP)
        text_printf(out, "\nWarm-up is shorter with a start from " OPTION(
                             "init") ", with tighter "
                                     "priors, or with some parameters fixed by " OPTION("set") ".");
}
