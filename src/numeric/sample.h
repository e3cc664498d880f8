/* Statistics of independent values. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Scratch memory that grows as needed and is worth keeping between calls. A zeroed one is empty. */
typedef struct {
    void *memory;
    size_t size;
} stats_workspace;

/* At least `size` bytes, with contents undefined, or NULL. */
void *stats_workspace_reserve(stats_workspace *w, size_t size);
void stats_workspace_free(stats_workspace *w);

/* sd has the divisor n - 1, and is NaN for one value. */
typedef struct {
    double mean, sd;
} sample_moments;

sample_moments sample_compute_moments(const double *x, size_t n);

/* Ascending, with NaN last. False when memory runs out. */
bool sample_sort(double *x, size_t n, stats_workspace *w);

/* R's default, type 7. */
double sample_get_quantile(const double *sorted, size_t n, double probability);

/* The log of the mean of exp(x), and its standard error by the delta method. -inf counts as a
 * zero; if all are, the value is -inf and se is NaN. */
typedef struct {
    double value, se;
} sample_estimate;

sample_estimate sample_log_mean_exp(const double *x, size_t n);

/* The Pareto shape of the upper tail of importance weights (Vehtari et al. 2024), from their logs
 * in ascending order. Above 0.7 their mean is unreliable. NaN for too few, -inf for a flat tail. */
double sample_estimate_pareto_k(const double *sorted_log_weights, size_t n);
