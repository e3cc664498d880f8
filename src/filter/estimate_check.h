/* Whether the mean of several likelihood estimates at one point has a valid standard error. */
#pragma once

#include "filter/row_blame.h"

typedef enum {
    ESTIMATE_USABLE,
    ESTIMATE_BELOW_EXACT,    /* the Kalman filter's value is far higher */
    ESTIMATE_BELOW_TWISTED,  /* so is the twisted filter's, against the bootstrap filter's */
    ESTIMATE_DEGENERATE_ROW, /* a row has a few effective particles, even with more of them */
    ESTIMATE_CLIMBING,       /* the estimate rises with the particle count */
    ESTIMATE_NOISY           /* a few runs dominate the mean, or the sd is too large for the runs */
} estimate_status;

typedef struct {
    estimate_status status;
    double reference_loglik; /* the higher value that the status refers to */
    row_blame blame;         /* no rows if the estimate is usable */
} estimate_verdict;

typedef struct {
    likelihood_request request; /* of one of the runs */
    const double *logliks;
    size_t run_count; /* at least 2 */
    double exact;     /* NaN if unknown */
} estimate_sample;

/* Runs further filters on `f`, and may compile the twisted one. With `f` NULL, as for a caller's
 * own estimator, it tests only the values. */
MUST_CHECK bool estimate_check(ssm *s, filter *f, const estimate_sample *sample,
                               estimate_verdict *verdict, skua_error *err);

/* Appends the cause and the advice, for a status other than ESTIMATE_USABLE. */
void estimate_describe(const estimate_verdict *verdict, text *out);
