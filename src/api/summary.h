/* A fit's summary: made as JSON, and shown from that alone. */
#pragma once

#include "api/fit.h"

#define SUMMARY_FILE "summary.json"

/* Fills f->report and f->summary from the sampler as it stands. */
MUST_CHECK bool summary_build(skua_job *job, fit *f, skua_error *err);

/* Gives the result the summary's keys, warnings and verdict, and its text. */
void summary_show(json_t *summary, skua_result *result);

/* The same for the fit in `directory`, which it opens into `f`. Free `f` even on failure. */
MUST_CHECK bool summary_show_stored(skua_job *job, const char *directory, fit *f,
                                    skua_result *result, skua_error *err);

/* The parameters among `values`, by name: all of them, or with `only_free` those not fixed. */
json_t *summary_encode_point(const problem *p, const double *values, bool only_free);
