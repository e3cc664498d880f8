/* What the commands that analyse a fit have in common. */
#pragma once

#include "analysis/series.h"
#include "api/fit.h"

/* A view of the fit's draws, valid until its sampler steps. Its noise comes from the fit's seed. */
posterior analyses_get_posterior(skua_job *job, const fit *f);

/* Warns if the fit is inexact or untrusted. */
void analyses_add_fit_warning(const fit *f, skua_result *result);
void analyses_add_path_warning(const path_set *paths, skua_result *result);

/* The predictive checks from `count` replicates, or 0 for the default, unless `s` has them. */
MUST_CHECK bool analyses_check(const posterior *p, size_t count, series_summary *s,
                               skua_error *err);

/* A list of the checks that apply; `checks` may be NULL. */
json_t *analyses_encode_checks(const problem *p, const predictive_check *checks);
