/* Posterior predictive checks: features of the data against the same features of replicates. */
#pragma once

#include "plan/plan.h"

typedef enum {
    CHECK_TOTAL,
    CHECK_PEAK,
    CHECK_PEAK_TIME,
    CHECK_ZEROS, /* only of counts */
    CHECK_WAVES,
    CHECK_AUTOCORRELATION,
    CHECK_COUNT
} check_kind;

const char *check_get_key(check_kind kind);   /* peak_time */
const char *check_get_label(check_kind kind); /* time of the peak */

/* The features of n values at ascending times; NaN for one that does not apply. `scratch` holds n.
 */
void checks_measure(const double *times, const double *values, size_t n, bool is_count,
                    double *scratch, double features[CHECK_COUNT]);

typedef struct {
    double observed;
    double low, median, high; /* 2.5%, 50% and 97.5% over the replicates */
    /* The fraction of replicates above the data, with ties counted as half. NaN where the feature
     * does not apply, or the column cannot be simulated. */
    double p;
} predictive_check;

/* Compares the data with count x rows x columns `replicates`, at the cells that were observed.
 * Returns columns x CHECK_COUNT, which the caller frees. */
MUST_CHECK predictive_check *checks_new(const ir_model *model, const plan *p,
                                        const double *replicates, size_t count, skua_error *err);
