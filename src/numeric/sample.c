#include "numeric/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "numeric/radix_sort.h"

void *stats_workspace_reserve(stats_workspace *w, size_t size)
{
    if (size > w->size || !w->memory) {
        free(w->memory);
        /* Chains are tested again as they grow; pages never touched cost nothing. */
        w->size = size + size / 2 + 1;
        w->memory = malloc(w->size);
    }
    return w->memory;
}

void stats_workspace_free(stats_workspace *w)
{
    free(w->memory);
    *w = (stats_workspace){0};
}

sample_moments sample_compute_moments(const double *x, size_t n)
{
    if (n == 0)
        return (sample_moments){NAN, NAN};
    /* Summing offsets from one value makes equal values give exactly that value, and sd 0. */
    double origin = isfinite(x[0]) ? x[0] : 0, sum = 0, squares = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i] - origin;
    double mean = origin + sum / (double)n;
    for (size_t i = 0; i < n; i++)
        squares += (x[i] - mean) * (x[i] - mean);
    return (sample_moments){mean, sqrt(squares / (double)(n - 1))};
}

bool sample_sort(double *x, size_t n, stats_workspace *w)
{
    size_t size = n * (2 * sizeof(uint64_t) + sizeof *x);
    uint64_t *order = n > UINT32_MAX ? NULL : stats_workspace_reserve(w, size);
    if (!order)
        return false;
    double *unsorted = memcpy(order + 2 * n, x, n * sizeof *x);
    radix_sort_indices(unsorted, n, order, order + n);
    for (size_t i = 0; i < n; i++)
        x[i] = unsorted[(uint32_t)order[i]];
    return true;
}

double sample_get_quantile(const double *sorted, size_t n, double probability)
{
    if (n == 0)
        return NAN;
    double position = probability * (double)(n - 1);
    size_t below = (size_t)position;
    double share = position - (double)below;
    if (share == 0 || sorted[below] == sorted[below + 1])
        return sorted[below];
    return (1 - share) * sorted[below] + share * sorted[below + 1];
}

sample_estimate sample_log_mean_exp(const double *x, size_t n)
{
    double largest = -INFINITY, sum = 0, squares = 0;
    for (size_t i = 0; i < n; i++)
        largest = fmax(largest, x[i]);
    if (isinf(largest))
        return (sample_estimate){largest, NAN};
    for (size_t i = 0; i < n; i++)
        sum += exp(x[i] - largest);
    double mean = sum / (double)n;
    for (size_t i = 0; i < n; i++) {
        double deviation = exp(x[i] - largest) / mean - 1;
        squares += deviation * deviation;
    }
    return (sample_estimate){largest + log(mean), sqrt(squares / (double)(n - 1) / (double)n)};
}

/* The largest weights, less the next largest, on the scale where the largest is 1. */
typedef struct {
    const double *log_weights;
    size_t count;
    double cutoff;
} weight_tail;

static double tail_excess(const weight_tail *tail, size_t i)
{
    return exp(tail->log_weights[i] - tail->log_weights[tail->count - 1]) - tail->cutoff;
}

static double tail_shape(const weight_tail *tail, double theta)
{
    double sum = 0;
    for (size_t i = 0; i < tail->count; i++)
        sum += log1p(-theta * tail_excess(tail, i));
    return sum / (double)tail->count;
}

/* Zhang and Stephens (2009): the posterior mean of theta = -shape / scale over a fixed grid. */
double sample_estimate_pareto_k(const double *sorted_log_weights, size_t n)
{
    double m = ceil(fmin(0.2 * (double)n, 3 * sqrt((double)n)));
    size_t count = (size_t)m;
    if (count < 5 || !isfinite(sorted_log_weights[n - 1]))
        return NAN;
    weight_tail tail = {sorted_log_weights + n - count, count,
                        exp(sorted_log_weights[n - count - 1] - sorted_log_weights[n - 1])};
    double largest = tail_excess(&tail, count - 1);
    double quartile = tail_excess(&tail, (size_t)(m / 4 + 0.5) - 1);
    if (largest <= 0)
        return -INFINITY;
    if (quartile <= 0) /* a few weights dwarf all the rest */
        return INFINITY;

    int points = 30 + (int)sqrt(m);
    double best = -INFINITY, total = 0, theta_total = 0;
    for (int j = 0; j < points; j++) {
        double theta = 1 / largest + (1 - sqrt(points / (j + 0.5))) / (3 * quartile);
        double shape = tail_shape(&tail, theta);
        double profile = m * (log(-theta / shape) - shape - 1);
        double top = fmax(best, profile);
        total = total * exp(best - top) + exp(profile - top);
        theta_total = theta_total * exp(best - top) + theta * exp(profile - top);
        best = top;
    }
    /* Shrunk towards 0.5 by a prior worth ten draws. */
    return (m * tail_shape(&tail, theta_total / total) + 10 * 0.5) / (m + 10);
}
