/* Detects a cumulative column where each value should cover one period. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t step_count, fall_count; /* between consecutive values */
    double first, last;
} running_total;

enum { RUNNING_TOTAL_WORKSPACE_FACTOR = 4 };

/* `key` is the column's cell_normalize_name. `values` are in order of time, with NaN where missing.
 * `workspace` has RUNNING_TOTAL_WORKSPACE_FACTOR * count elements. */
bool running_total_detect(const char *key, const double *times, const double *values, size_t count,
                          double *workspace, running_total *found);
