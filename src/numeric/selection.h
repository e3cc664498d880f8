/* Selects indices in proportion to their weights. */
#pragma once

#include <stddef.h>

/* Systematic resampling: `index_count` ascending indices, at positions (i + offset) / index_count
 * of the total weight, for an offset in (0, 1]. */
static inline void select_systematic(const double *weights, size_t weight_count, double offset,
                                     size_t *indices, size_t index_count)
{
    double total = 0;
    for (size_t i = 0; i < weight_count; i++)
        total += weights[i];
    double spacing = total / (double)index_count, remaining = offset * spacing;
    for (size_t i = 0, source = 0; i < index_count; i++) {
        for (; source + 1 < weight_count && remaining > weights[source]; source++)
            remaining -= weights[source];
        indices[i] = source;
        remaining += spacing;
    }
}

/* One index, from a uniform draw. */
static inline size_t select_index(const double *weights, size_t weight_count, double uniform)
{
    size_t index;
    select_systematic(weights, weight_count, uniform, &index, 1);
    return index;
}
