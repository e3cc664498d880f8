/* What the page draws, in the shapes that page/report.d.ts describes. Their size is bounded,
 * however large the fit. Each returns NULL when it fails. */
#pragma once

#include <jansson.h>

#include "analysis/series.h"

/* `fits` is the number that share the page. */
MUST_CHECK json_t *chart_build_timeline(const posterior *p, const series_summary *s, size_t fits,
                                        skua_error *err);

/* Densities of the values in `slots`. With `diagnostics`, also pairs, traces and ranks. */
MUST_CHECK json_t *chart_build_parameters(const posterior *p, const size_t *slots, size_t count,
                                          bool diagnostics, skua_error *err);

/* JSON's null if the likelihood has no noise. */
MUST_CHECK json_t *chart_build_noise(const posterior *p, const sampler_report *report,
                                     skua_error *err);
