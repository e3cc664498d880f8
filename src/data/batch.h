/* Detects values that include the blank rows before them, as Monday's may include the weekend. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t row, blank_count; /* the clearest example, and the blank rows before it */
    double typical;          /* of the values around it */
} batch_example;

/* `values` are evenly spaced in time, with NaN where missing. `workspace` has `count` elements. */
bool batch_detect(const double *values, size_t count, size_t *workspace, batch_example *found);
