/* Gathers what report.html shows. */
#pragma once

#include "api/analyses.h"

#define REPORT_FILE "report.html"

/* Adds to `s` the paths that the fit's options ask for, if any. */
MUST_CHECK bool report_draw_paths(const fit *f, const posterior *p, series_summary *s,
                                  skua_result *result, skua_error *err);

/* One of the `fits` on a page. Adds the replicates to `s`. On failure returns NULL. */
MUST_CHECK json_t *report_describe(const fit *f, const posterior *p, series_summary *s, size_t fits,
                                   skua_error *err);

/* Takes the list of fits, where NULL counts as running out of memory. `comparison` may be NULL. */
MUST_CHECK bool report_build_page(json_t *fits, json_t *comparison, text *page, skua_error *err);
