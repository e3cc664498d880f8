/* States and observations over time, as CSV. */
#pragma once

#include "analysis/bands.h"
#include "analysis/posterior.h"
#include "plan/describe.h"

/* Each appends a comma before every cell. NaN is NA. */
void series_csv_append_names(text *out, const ir_slot *slots, size_t count);
void series_csv_append_numbers(text *out, const double *values, size_t count);

/* Appends ",CHAIN,ITERATION" for an index into the retained draws. Both count from 1, as rows of
 * the chain files do. */
void series_csv_append_origin(text *out, const posterior *p, size_t index);

/* Each row's time, formatted once for all the lines that need it. The caller frees them. */
plan_label *series_csv_format_times(const ssm *model);

#define SERIES_CSV_BAND_HEADER "mean,sd,q2.5,q25,q50,q75,q97.5\n"

/* Appends the line "TIME,NAME,MEAN,...". */
void series_csv_append_band(text *out, const plan_label *time, const char *name, const band *b);
