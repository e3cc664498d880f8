#include "numeric/sinh_arcsinh.h"

#include <gsl/gsl_statistics_double.h>

/* Small enough that the slopes of all the coordinates can be multiplied without overflow. */
static const double MAX_SKEW = 1.3;

typedef struct {
    const double *x, *weights;
    size_t stride, count;
    sinh_arcsinh candidate;
} column;

/* The mean log density of the best normal after the sinh_arcsinh, but for a constant. */
static double score_normality(column *c, double skew)
{
    c->candidate.cosh_skew = cosh(skew);
    c->candidate.sinh_skew = sinh(skew);
    double mean = 0;
    double squares = 0;
    double log_slope = 0;
    for (size_t i = 0; i < c->count; i++) {
        double slope = 1;
        double y = sinh_arcsinh_apply(&c->candidate, c->x[i * c->stride], &slope);
        mean += c->weights[i] * y;
        squares += c->weights[i] * y * y;
        log_slope += c->weights[i] * log(slope);
    }
    return log_slope - 0.5 * log(squares - mean * mean);
}

sinh_arcsinh sinh_arcsinh_fit(const double *x, size_t stride, const double *weights, size_t count,
                              double effective)
{
    double mean = gsl_stats_wmean(weights, 1, x, stride, count);
    double sd = gsl_stats_wsd_with_fixed_mean(weights, 1, x, stride, count, mean);
    if (!(sd > 0))
        return SINH_ARCSINH_IDENTITY;
    sinh_arcsinh standardization = {mean, sd, 1, 0};
    column c = {x, weights, stride, count, standardization};
    /* Two Newton steps by differences: the function is close to a parabola. */
    const double h = 0.2;
    double skew = 0;
    for (int step = 0; step < 2; step++) {
        double below = score_normality(&c, skew - h);
        double above = score_normality(&c, skew + h);
        double curvature = fmax(2 * score_normality(&c, skew) - below - above, 0.1 * h * h);
        skew = fmin(fmax(skew + h * (above - below) / (2 * curvature), -MAX_SKEW), MAX_SKEW);
    }
    return score_normality(&c, skew) * effective > 1.5 ? c.candidate : standardization;
}
