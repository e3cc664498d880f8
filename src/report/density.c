/* Density curves: a binned Gaussian kernel estimate, or differences of quantiles. */
#include "report/density.h"

#include <math.h>

#include "numeric/sample.h"

enum { BIN_COUNT = 256 };

/* The kernel is reflected at the ends of the range, so that a posterior piled against a bound is
 * drawn so, and nothing spills over it. */
density_curve density_estimate_from_draws(const double *sorted, size_t count, double effective)
{
    double lower = sample_get_quantile(sorted, count, 0.25),
           upper = sample_get_quantile(sorted, count, 0.75);
    double low = sorted[0], high = sorted[count - 1];
    double scale = sample_compute_moments(sorted, count).sd;
    if (upper > lower) {
        low =
            fmax(low, fmin(sample_get_quantile(sorted, count, 0.02), lower - 4 * (upper - lower)));
        high =
            fmin(high, fmax(sample_get_quantile(sorted, count, 0.98), upper + 4 * (upper - lower)));
        scale = fmin(scale, (upper - lower) / 1.34);
    }
    double bin = (high - low) / BIN_COUNT, mass[BIN_COUNT] = {0};
    if (!isnormal(bin))
        return (density_curve){0};
    for (size_t i = 0; i < count; i++)
        if (sorted[i] >= low && sorted[i] <= high)
            mass[(size_t)fmin((sorted[i] - low) / bin, BIN_COUNT - 1)] += 1 / (double)count;

    /* Silverman's rule, in bins. A chain that has barely moved should still look lumpy. */
    double sample_size = fmin(fmax(effective, 200), (double)count);
    double width =
        fmax(1.06 * scale * pow(sample_size, -0.2) / bin, 0.6 * BIN_COUNT / DENSITY_POINTS);
    density_curve curve = {.count = DENSITY_POINTS};
    for (size_t k = 0; k < DENSITY_POINTS; k++) {
        double at = (double)(k * BIN_COUNT) / (DENSITY_POINTS - 1), sum = 0;
        for (size_t b = 0; b < BIN_COUNT; b++) {
            double centre = (double)b + 0.5, images[3] = {centre, -centre, 2 * BIN_COUNT - centre};
            for (size_t i = 0; i < 3; i++) {
                double z = (at - images[i]) / width;
                sum += fabs(z) < 5 ? mass[b] * exp(-z * z / 2) : 0;
            }
        }
        curve.x[k] = low + at * bin;
        curve.y[k] = sum / (sqrt(2 * M_PI) * width * bin);
    }
    return curve;
}

/* Closer together in the tails, where a prior's density changes most for its size. */
void density_get_probabilities(double probabilities[DENSITY_POINTS])
{
    for (size_t k = 0; k < DENSITY_POINTS; k++)
        probabilities[k] = (1 - cos(M_PI * ((double)k + 0.5) / DENSITY_POINTS)) / 2;
}

density_curve density_estimate_from_quantiles(const double quantiles[DENSITY_POINTS])
{
    double probabilities[DENSITY_POINTS];
    density_get_probabilities(probabilities);
    density_curve curve = {0};
    for (size_t k = 0; k + 1 < DENSITY_POINTS; k++) {
        double gap = quantiles[k + 1] - quantiles[k];
        curve.x[curve.count] = quantiles[k] + gap / 2;
        curve.y[curve.count] = (probabilities[k + 1] - probabilities[k]) / gap;
        curve.count += isnormal(gap) ? 1 : 0;
    }
    return curve;
}
