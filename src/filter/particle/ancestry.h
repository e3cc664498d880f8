/* The particles' ancestry tree. Lineages with no descendants are pruned as it grows, so that it
 * needs about rows + N log N entries (Jacob, Murray and Rubenthaler 2015). */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* A zeroed one is empty. */
typedef struct {
    size_t states, rows, row_capacity;
    size_t *row_offsets; /* by row, and one more: where its entries begin */
    size_t capacity, retained_count;
    double *values; /* by entry: its states */
    int32_t *parent, *new_index;
} ancestry;

MUST_CHECK bool ancestry_start(ancestry *a, size_t rows, size_t states);
/* `parents` index the row before; NULL means that each particle is its own parent. */
MUST_CHECK bool ancestry_add_row(ancestry *a, const double *state, size_t stride, size_t count,
                                 const int32_t *parents);
/* Fills path (rows x states) with the lineage of one of the last row's particles. */
void ancestry_trace(const ancestry *a, size_t particle, double *path);
void ancestry_free(ancestry *a);
