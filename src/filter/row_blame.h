/* Which rows of the data make the likelihood noisy or low at one point. */
#pragma once

#include "filter/filter.h"

enum { ROW_BLAME_MAX_ROWS = 5 };

/* Means over the runs that reached the row. */
typedef struct {
    size_t row;
    double ess;    /* effective particles, as a harmonic mean; NaN without particles */
    double loglik; /* given the rows before it; -inf if any run collapsed there */
} blamed_row;

typedef struct {
    /* The rows with the fewest effective particles or, if the weights are even at every row, those
     * with the lowest log-likelihood. The worst is first. */
    blamed_row rows[ROW_BLAME_MAX_ROWS];
    size_t row_count;
    size_t particles;
    double min_ess;              /* over all rows; +inf without particles */
    double loglik, loglik_error; /* the log of the runs' mean estimate, and its standard error */
    double loglik_sd;            /* over the runs; NaN if any gave 0 */
} row_blame;

/* Runs the filter `run_count` times, with keys derived from the request's. `f` belongs to `s`. */
MUST_CHECK bool row_blame_find(const ssm *s, filter *f, const likelihood_request *request,
                               size_t run_count, row_blame *blame, skua_error *err);

/* Appends a heading, then a line for each row with its location and observations. It writes no
 * final newline. */
void row_blame_describe(const ssm *s, const row_blame *blame, text *out);
