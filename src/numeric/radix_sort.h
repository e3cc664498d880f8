/* Radix sort of doubles. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Afterwards x[(uint32_t)order[i]] ascends with i, NaN last. `order` and `spare` hold n each, and n
 * is below 2^32. */
void radix_sort_indices(const double *x, size_t n, uint64_t *order, uint64_t *spare);
