/* The state that best fits each row by itself: a starting point for the twisted filter's search
 * that comes from the data, not from the dynamics. */
#pragma once

#include "filter/twisting/twisting.h"

/* Which peak to take where a row has several: the best, or the highest or lowest state. */
typedef enum { ROW_SIDE_BEST, ROW_SIDE_ABOVE, ROW_SIDE_BELOW, ROW_SIDE_COUNT } row_side;

typedef struct {
    particle_set lanes;
    buffer memory;
    double *variance, *next_variance;    /* by state: a diagonal approximation of its prior */
    double *start_paths[ROW_SIDE_COUNT]; /* the results: rows x the model's states */
    bool has_multimodal_row;             /* some row's density has several peaks */
} row_search;

row_search row_search_create(const ssm *s);
void row_search_free(row_search *search);

/* Searches along each state in turn, from the path of `reference`, and adds to `cost`. */
MUST_CHECK bool row_search_run(row_search *search, const twisting_function *reference,
                               const double *values, row_side side, double *cost, skua_error *err);
