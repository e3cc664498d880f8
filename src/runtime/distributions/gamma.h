/* The gamma distribution with scale 1. */
#pragma once

#include "runtime/distributions/lanes.h"
#include "runtime/distributions/normal.h"
#include "runtime/distributions/tails.h"

/* Marsaglia and Tsang (2000) propose d (1 + t)^3, with t = z / sqrt(9 d) and d = shape - 1/3. A
 * shape below 1 is raised by 1. */
SK_INLINE vreal sk_gamma_centre(vreal shape)
{
    return shape + sk_select(sk_lt(shape, sk_splat(1)), sk_splat(2.0 / 3), sk_splat(-1.0 / 3));
}

/* The log of the probability of acceptance is at least -3/4 d t^4 / min(1, 1 + t). */
SK_INLINE vmask sk_gamma_fails_squeeze(vreal d, vreal t, vreal u)
{
    vreal square = t * t;
    return sk_lt(u * sk_clamp_upper(t + 1, sk_splat(1)), square * square * (d * 0.75));
}

SK_INLINE vmask sk_gamma_rejects(vreal d, vreal t, vreal u)
{
    vreal cubic = t * sk_fma(t, sk_fma(t, sk_splat(1.0 / 3), sk_splat(-0.5)), sk_splat(1));
    vmask unlikely = sk_gt(1 - u, sk_exp(3 * d * (sk_log1p(t) - cubic)));
    return sk_and(sk_gamma_fails_squeeze(d, t, u), sk_or(unlikely, sk_le(t, sk_splat(-1))));
}

/* Gives the full test to a vector of undecided lanes, and draws again for those that fail it. */
SK_NOINLINE void sk_gamma_resolve_lanes(sk_rng *generator, sk_lane_set *undecided, double *out,
                                        const double *shape, const double *tried_t,
                                        const double *tried_u)
{
    enum { MAX_TRIALS = 50 }; /* 19 in 20 succeed */
    int index[SK_LANES], count = 0;
    while (count < SK_LANES && undecided->count)
        index[count++] = sk_lanes_take(undecided);
    for (int lane = count; lane < SK_LANES; lane++)
        index[lane] = index[0];
    vreal d = sk_gamma_centre(sk_pack(shape, index)), t = sk_pack(tried_t, index);
    vmask pending = sk_and(sk_first_lanes(count), sk_gamma_rejects(d, t, sk_pack(tried_u, index)));
    for (int trial = 0; trial < MAX_TRIALS && sk_any(pending); trial++) {
        vreal z, u = sk_uniform(generator);
        sk_draw_normal(generator, 1, &z);
        t = sk_select(pending, z * sk_inverse_sqrt(9 * d), t);
        pending = sk_and(pending, sk_gamma_fails_squeeze(d, t, u));
        if (sk_any(pending))
            pending = sk_and(pending, sk_gamma_rejects(d, t, u));
    }
    vreal root = t + 1, draw = d * root * (root * root);
    for (int lane = 0; lane < count; lane++)
        out[index[lane]] = draw[lane];
}

/* Draws with each shape below 1 raised by 1, and returns whether there was any. */
SK_NOINLINE bool sk_draw_raised_gamma(sk_rng *restrict generator, int vectors, vreal *restrict out,
                                      const vreal *shape)
{
    vreal t[SK_BLOCK / SK_LANES], u[SK_BLOCK / SK_LANES];
    sk_lane_set undecided;
    undecided.count = 0;
    vmask raised = sk_mask_splat(false);
    sk_draw_normal(generator, vectors, t);
    for (int v = 0; v < vectors; v++) {
        vreal d = sk_gamma_centre(shape[v]);
        t[v] *= sk_inverse_sqrt(9 * d);
        u[v] = sk_uniform(generator);
        vreal root = t[v] + 1;
        out[v] = d * root * (root * root);
        raised = sk_or(raised, sk_lt(shape[v], sk_splat(1)));
        sk_lanes_add(&undecided, v, sk_gamma_fails_squeeze(d, t[v], u[v]));
    }
    while (undecided.count)
        sk_gamma_resolve_lanes(generator, &undecided, (double *)out, (const double *)shape,
                               (double *)t, (double *)u);
    return sk_any(raised);
}

/* The log of the factor that turns a draw with a raised shape into one with the shape itself. */
SK_INLINE vreal sk_gamma_draw_log_correction(sk_rng *generator, vreal shape)
{
    return sk_or_zero(sk_lt(shape, sk_splat(1)), -sk_exponential(generator) / shape);
}

SK_NOINLINE void sk_draw_gamma(sk_rng *restrict generator, int vectors, vreal *restrict out,
                               const vreal *shape)
{
    if (sk_draw_raised_gamma(generator, vectors, out, shape))
        for (int v = 0; v < vectors; v++)
            out[v] *= sk_exp(sk_gamma_draw_log_correction(generator, shape[v]));
}

/* log(x^shape exp(-x) / gamma(shape)) */
SK_INLINE vreal sk_gamma_log_kernel(vreal shape, vreal x)
{
    vmask is_small = sk_lt(shape, sk_splat(SK_STIRLING_FROM));
    vreal direct = shape * sk_log(x) - x - sk_lgamma(shape);
    if (sk_all(is_small))
        return direct;
    return sk_select(is_small, direct,
                     0.5 * sk_log(shape) - SK_HALF_LOG_2PI - sk_stirling_error(shape) -
                         sk_gamma_deviance(shape, x, x - shape));
}

/* By the power series below shape + 1, and by Legendre's continued fraction above. */
SK_NOINLINE sk_tails sk_gamma_tails(vreal shape, vreal x)
{
    x = sk_clamp_lower(x, sk_splat(0));
    vmask low = sk_lt(x, shape + 1), finite = sk_lt(x, sk_splat(SK_INFINITY));
    vmask large = sk_and(finite, sk_ge(shape, sk_splat(SK_LARGE_SHAPE)));
    vreal term = sk_or_zero(sk_and(low, sk_not(large)), 1 / shape), sum = term;
    for (int i = 1; i < SK_MAX_TERMS && sk_any(sk_gt(term, sum * 1e-17)); i++) {
        term *= x / (shape + (double)i);
        sum += term;
    }
    sk_fraction f = sk_fraction_start(x + 1 - shape, sk_and(finite, sk_not(sk_or(low, large))));
    for (int i = 1; i < SK_MAX_TERMS && sk_any(f.pending); i++)
        f.pending =
            sk_fraction_extend(&f, (shape - (double)i) * (double)i, x - shape + (2.0 * i + 1));
    vreal tail = sk_gamma_log_kernel(shape, x) + sk_log(sk_select(low, sum, f.value));
    vmask tiny = sk_and(low, sk_lt(shape, sk_splat(SK_TINY_SHAPE)));
    if (sk_any(tiny))
        tail = sk_select(tiny,
                         shape * sk_log(x) - sk_log_rising_tiny(sk_splat(1), shape) +
                             sk_log_tiny_shape_series(shape, sk_splat(0), x),
                         tail);
    sk_tails tails = sk_tails_from(low, sk_select(sk_eq(x, sk_splat(SK_INFINITY)), -x, tail));
    if (!sk_any(large))
        return tails;
    vreal sd = sk_sqrt(shape);
    return sk_select_tails(
        large,
        sk_saddlepoint_tails(sk_gamma_deviance(shape, x, x - shape), (x - shape) / sd, 2 / sd),
        tails);
}

SK_NOINLINE vreal sk_gamma_log_mass(vreal shape, vreal lower, vreal upper)
{
    return sk_log_mass_between(sk_gamma_tails(shape, lower), sk_gamma_tails(shape, upper));
}

/* In y = log(x). */
static inline vreal sk_gamma_log_density_drop(const vreal *shape, vreal y, vreal step)
{
    vreal growth =
        sk_select(sk_lt(step, sk_splat(700)), sk_exp(y) * sk_expm1(step), sk_exp(y + step));
    return growth - shape[0] * step;
}

SK_NOINLINE void sk_draw_gamma_between(sk_rng *generator, int vectors, vreal *out,
                                       const vreal *shape, const vreal *lower, const vreal *upper)
{
    sk_draw_gamma(generator, vectors, out, shape);
    for (int v = 0; v < vectors; v++) {
        vmask inside = sk_inside(out[v], lower[v], upper[v]);
        if (sk_all(inside))
            continue;
        sk_log_concave distribution = {
            sk_gamma_log_density_drop, {shape[v]}, sk_log(shape[v]), 1.5 / sk_sqrt(shape[v])};
        vreal y =
            sk_log_concave_between(generator, &distribution,
                                   sk_log(sk_clamp_lower(lower[v], sk_splat(0))), sk_log(upper[v]));
        out[v] = sk_select(inside, out[v], sk_clamp(sk_exp(y), lower[v], upper[v]));
    }
}
