/* Which filters a model's likelihood may be estimated by. */
#pragma once

#include "filter/ssm.h"
#include "likelihood/evaluator.h"

/* Compiles each filter that remains. `requested.kind` may be SKUA_FILTER_AUTO, which takes the
 * Kalman filter where it applies, unless a particle count is given. A filter that is not exact for
 * the model is an error that says why. */
MUST_CHECK bool select_estimators(ssm *model, filter_settings requested, estimator_set *set,
                                  skua_error *err);

/* The set for a kind that is known to apply, and is not SKUA_FILTER_AUTO. */
estimator_set list_estimators(filter_settings settings);

/* The set for a caller's own likelihood. Its kind only stands for the traits, and runs no filter.
 */
estimator_set list_external_estimators(filter_settings settings, bool is_exact);

/* The filter that gives the stochastic model's likelihood without noise, or SKUA_FILTER_AUTO if
 * there is none. `reason` is as for ssm_supports. */
skua_filter select_exact_filter(const ir_model *model, text *reason);

/* The filter to recommend for an observation whose sd is 0. */
skua_filter select_zero_sd_filter(void);

/* Replaces `settings` with those of another filter that can show their estimate to be too low.
 * Returns whether there is one. */
bool select_reference_filter(const ir_model *model, filter_settings *settings);

/* The settings with which to draw each row given the rows before it. */
filter_settings select_forecast_filter(filter_settings fitted);

/* Lowers the counts that tuning may start from or reach. */
void limit_particles(estimator_set *set, size_t max_particles);
