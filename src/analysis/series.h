/* A fit over time: its hidden states, and how well it reproduces the data. */
#pragma once

#include "analysis/bands.h"
#include "analysis/checks.h"
#include "analysis/paths.h"
#include "analysis/replicate.h"

/* A zeroed one is empty. What has not been computed is NULL. */
typedef struct {
    size_t path_count;
    path_set paths;
    band *states;  /* rows x states */
    band *row_ess; /* rows */

    size_t replicate_count;
    band *replicates[FROM_COUNT]; /* rows x columns */
    predictive_check *checks;     /* columns x CHECK_COUNT, of the replicates FROM_INITIAL */
} series_summary;

/* The default number of paths or replicates, or fewer where they would take much memory. */
size_t series_get_default_count(const posterior *p);

/* The memory that so many of both need. */
double series_get_bytes(const posterior *p, size_t count);

MUST_CHECK bool series_add_paths(const posterior *p, size_t count, series_summary *s,
                                 skua_error *err);

/* FROM_FITTED takes one replicate from each path, whatever `count` is. */
MUST_CHECK bool series_add_replicates(const posterior *p, replicate_source from, size_t count,
                                      series_summary *s, skua_error *err);
void series_free(series_summary *s);
