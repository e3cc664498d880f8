#include "infer/algorithms/stage.h"

#include <gsl/gsl_math.h>

static const struct stage_config {
    double min_goal_ess, points_per_effective_point, min_fitted_points;
} CONFIG = {
    .min_goal_ess = 100, /* so that a short run is still tuned and checked */
    /* The sample is thinned to this before a fit, whose time is linear in it. */
    .points_per_effective_point = 2.5,
    .min_fitted_points = 400,
};

double get_goal_ess(const pmmh_context *c)
{
    sampling_goal goal = c->draws->run.goal;
    double draw_count = (double)c->options.chains * (double)get_iteration_limit(goal);
    return fmax(goal.iterations ? draw_count * chain_kernel_get_efficiency(&c->kernel)
                                : fmin(goal.ess, draw_count),
                CONFIG.min_goal_ess);
}

double predict_proposal_count(const pmmh_context *c)
{
    return get_goal_ess(c) / chain_kernel_get_efficiency(&c->kernel);
}

bool fit_kernel(pmmh_context *c, skua_error *err)
{
    double ess = weighted_sample_get_total(&c->posterior);
    weighted_sample_thin(&c->posterior,
                         fmax(CONFIG.points_per_effective_point * ess, CONFIG.min_fitted_points));
    weighted_points data = get_weighted_points(&c->posterior, ess);
    return approximation_fit(c->kernel.independence.fitted, &data, MIXTURE_MAX_COMPONENTS, err);
}

size_t limit_lookahead(const pmmh_context *c, size_t lookahead)
{
    if (c->options.inexact_refresh)
        return 0;
    return GSL_MIN(lookahead, get_max_lookahead(&c->evaluator, c->options.chains));
}

bool advance_chains(pmmh_context *c, size_t lookahead, size_t max_length, sk_key key,
                    transition *used, skua_error *err)
{
    *used = chain_kernel_get_transition(&c->kernel,
                                        limit_lookahead(c, GSL_MIN(lookahead, max_length - 1)),
                                        tuner_get_settings(&c->tuner));
    used->refreshes = c->options.inexact_refresh;
    return apply_transition(used, &c->chains, &c->evaluator, key, &c->round, err);
}
