/* Marginal densities as curves. */
#pragma once

#include <stddef.h>

enum { DENSITY_POINTS = 64 };

typedef struct {
    size_t count;
    double x[DENSITY_POINTS], y[DENSITY_POINTS];
} density_curve;

/* A kernel estimate from sorted draws that are worth `effective` independent ones. It is empty if
 * they do not vary. */
density_curve density_estimate_from_draws(const double *sorted, size_t count, double effective);

/* From a distribution's quantiles at density_get_probabilities. */
void density_get_probabilities(double probabilities[DENSITY_POINTS]);
density_curve density_estimate_from_quantiles(const double quantiles[DENSITY_POINTS]);
