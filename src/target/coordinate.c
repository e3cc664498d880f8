#include "target/coordinate.h"

#include <float.h>
#include <math.h>

#include "target/prior_distribution.h"

double coordinate_of_value(const sk_prior *prior, double x)
{
    double u = isfinite(prior->lower) || isfinite(prior->upper) ? 0 : x;
    if (isfinite(prior->lower))
        u += log(x - prior->lower);
    if (isfinite(prior->upper))
        u -= log(prior->upper - x);
    return u;
}

/* `direction` is 1 at a lower bound and -1 at an upper. Subnormal numbers are avoided, as slow. */
static double get_nearest_interior(double bound, double direction)
{
    return bound == 0 ? direction * DBL_MIN : nextafter(bound, direction * INFINITY);
}

double coordinate_to_value(const sk_prior *prior, double u, double *log_jacobian)
{
    bool has_lower = isfinite(prior->lower), has_upper = isfinite(prior->upper);
    if (!has_lower && !has_upper)
        return u;
    /* Measured from the nearer bound, to keep its precision there. */
    double direction = has_lower && (!has_upper || u < 0) ? 1 : -1;
    double bound = direction > 0 ? prior->lower : prior->upper;
    double distance = exp(direction * u), log_distance = direction * u;
    if (has_lower && has_upper) {
        double fraction = 1 / (1 + distance), log_fraction = log(fraction);
        distance *= (prior->upper - prior->lower) * fraction;
        log_distance += log(prior->upper - prior->lower) + log_fraction;
        *log_jacobian += log_fraction;
    }
    *log_jacobian += log_distance;
    double x = bound + direction * distance;
    if (distance > fmax(1e-6 * fabs(bound), DBL_MIN))
        return x;

    /* Rounding has moved the value by a large fraction of its distance, and its density with it. */
    if (fabs(x - bound) < DBL_MIN)
        x = get_nearest_interior(bound, direction);
    *log_jacobian += (prior_distribution_get_exponent_at(prior, bound) - 1) *
                     (log_distance - log(fabs(x - bound)));
    return x;
}

double coordinate_draw(const sk_prior *prior, rng *r)
{
    double x = prior_distribution_draw(prior, r);
    double direction = x - prior->lower < DBL_MIN ? 1 : prior->upper - x < DBL_MIN ? -1 : 0;
    if (direction == 0)
        return coordinate_of_value(prior, x);
    double bound = direction > 0 ? prior->lower : prior->upper;
    return coordinate_of_value(prior, get_nearest_interior(bound, direction)) +
           direction * log(rng_uniform(r)) / prior_distribution_get_exponent_at(prior, bound);
}
