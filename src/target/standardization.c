#include "target/standardization.h"

#include <math.h>

#include "target/prior_distribution.h"

/* About `distance` where that is many scales, and positive always. */
static double soften_distance(double distance, double scale)
{
    double root = hypot(distance, 2 * scale);
    return distance > 0 ? (distance + root) / 2 : 2 * scale * (scale / (root - distance));
}

/* From the location and scale of the value itself. */
static standardization map_to_coordinate(const sk_prior *distribution, double location,
                                         double scale)
{
    if (isinf(distribution->lower) && isinf(distribution->upper))
        return (standardization){location, scale};
    standardization result = {0};
    double slope = 0;
    for (int side = -1; side <= 1; side += 2) {
        double bound = side > 0 ? distribution->lower : distribution->upper;
        if (isinf(bound))
            continue;
        double distance = soften_distance(side * (location - bound), scale);
        result.location += side * log(distance);
        slope += 1 / distance;
    }
    result.scale = 1 / hypot(1, 1 / (scale * slope));
    return result;
}

/* From the location and scale of the value's logarithm. */
static standardization map_log_to_coordinate(const sk_prior *distribution, standardization of_log)
{
    if (distribution->lower == 0 && isinf(distribution->upper))
        return of_log;
    return map_to_coordinate(distribution, exp(of_log.location),
                             exp(of_log.location) * of_log.scale);
}

standardization standardize_prior(const sk_prior *distribution)
{
    const standard_family *family = prior_distribution_get_family(distribution);
    if (!family->get_typical_range)
        return map_to_coordinate(distribution, distribution->form.location,
                                 distribution->form.scale);
    const double *support = ir_distribution_get_info(distribution->distribution)->support;
    bool is_truncated = distribution->lower != support[0] || distribution->upper != support[1];
    typical_range range = family->get_typical_range(&distribution->form, is_truncated);
    standardization result = {range.location, range.scale};
    switch (range.transform) {
    case TYPICAL_VALUE:
        return map_to_coordinate(distribution, range.location, range.scale);
    case TYPICAL_LOG:
        return map_log_to_coordinate(distribution, result);
    case TYPICAL_COORDINATE:
        break;
    }
    return result;
}

/* An unbounded standard variable is its own limit. The others tend to a normal. */
static const standard_family *get_limiting_family(const sk_prior *distribution)
{
    const standard_family *family = prior_distribution_get_family(distribution);
    return family->get_log_density ? family : normal_formulas.family;
}

double get_limiting_log_density(const sk_prior *distribution, double z)
{
    return get_limiting_family(distribution)->get_log_density(distribution->form.shape, z);
}

double draw_limiting(const sk_prior *distribution, rng *r)
{
    return get_limiting_family(distribution)->draw_scalar(distribution->form.shape, r);
}
