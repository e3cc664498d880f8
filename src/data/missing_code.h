/* Detects a sentinel for "missing", such as -999. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t first_row, row_count;
    double min_other, max_other; /* of the values that are not codes */
} missing_code;

/* `values` are in order of time, with NaN where missing. `workspace` has `count` elements. */
bool missing_code_find(const double *values, size_t count, double *workspace, missing_code *found);
