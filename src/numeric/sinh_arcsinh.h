/* Takes the skew out of one coordinate: sinh(asinh(z) + skew), for its standard score z (Jones and
 * Pewsey 2009). The log of a parameter that can come near its bound has a long tail on that side,
 * which also bends its correlations. The map is linear far out, so tails stay as heavy as they
 * were. */
#pragma once

#include <math.h>
#include <stddef.h>

typedef struct {
    double center, scale;
    double cosh_skew, sinh_skew;
} sinh_arcsinh;

static const sinh_arcsinh SINH_ARCSINH_IDENTITY = {0, 1, 1, 0};

/* Multiplies `slope` by the derivative, times the scale. */
static inline double sinh_arcsinh_apply(const sinh_arcsinh *w, double x, double *slope)
{
    double z = (x - w->center) / w->scale;
    if (w->sinh_skew == 0)
        return z;
    double root = sqrt(1 + z * z);
    *slope *= w->cosh_skew + w->sinh_skew * z / root;
    return w->cosh_skew * z + w->sinh_skew * root;
}

static inline double sinh_arcsinh_invert(const sinh_arcsinh *w, double y)
{
    double z = w->sinh_skew == 0 ? y : w->cosh_skew * y - w->sinh_skew * sqrt(1 + y * y);
    return w->center + w->scale * z;
}

/* The sinh_arcsinh that makes x[0], x[stride], ... most nearly normal, or one that only
 * standardises them if too few effective points speak for a skew. The weights sum to 1. */
sinh_arcsinh sinh_arcsinh_fit(const double *x, size_t stride, const double *weights, size_t count,
                              double effective);
