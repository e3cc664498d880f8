/* The beta distribution. */
#pragma once

#include "runtime/distributions/gamma.h"

/* x / (x + y) for two gamma draws, with the factors for small shapes combined in logs, since either
 * alone can underflow. */
SK_NOINLINE void sk_draw_beta(sk_rng *restrict generator, int vectors, vreal *restrict out,
                              const vreal *a, const vreal *b)
{
    vreal other[SK_BLOCK / SK_LANES];
    bool raised = sk_draw_raised_gamma(generator, vectors, out, a);
    raised |= sk_draw_raised_gamma(generator, vectors, other, b);
    for (int v = 0; v < vectors; v++) {
        vreal x = out[v], y = other[v];
        if (raised) {
            vreal log_ratio = sk_gamma_draw_log_correction(generator, a[v]);
            log_ratio -= sk_gamma_draw_log_correction(generator, b[v]);
            vreal factor = sk_exp(-sk_abs(log_ratio));
            vmask is_x_smaller = sk_lt(log_ratio, sk_splat(0));
            x = sk_select(is_x_smaller, x * factor, x);
            y = sk_select(is_x_smaller, y, y * factor);
        }
        out[v] = x / (x + y);
    }
}

/* The deviance of x from a / (a + b), given excess = b x - a y. */
SK_INLINE vreal sk_beta_deviance(vreal a, vreal b, vreal x, vreal y, vreal excess)
{
    return sk_gamma_deviance(a, (a + b) * x, excess) + sk_gamma_deviance(b, (a + b) * y, -excess);
}

/* log(x), taken from y = 1 - x where that is the more accurate. */
SK_INLINE vreal sk_log_proportion(vreal x, vreal y)
{
    return sk_select(sk_lt(x, y), sk_log(x), sk_log1p(-y));
}

/* log(x^a y^b / beta(a, b)) */
SK_INLINE vreal sk_beta_log_kernel(vreal a, vreal b, vreal x, vreal y, vreal excess)
{
    vreal min_shape = sk_clamp_upper(a, b);
    vmask is_small = sk_lt(min_shape, sk_splat(SK_STIRLING_FROM));
    vreal direct = a * sk_log_proportion(x, y) + b * sk_log_proportion(y, x) -
                   sk_lgamma(min_shape) + sk_log_rising(sk_clamp_lower(a, b), min_shape);
    if (sk_all(is_small))
        return direct;
    vreal stirling = sk_stirling_error(a + b) - sk_stirling_error(a) - sk_stirling_error(b);
    return sk_select(is_small, direct,
                     0.5 * sk_log(a * (b / (a + b))) - SK_HALF_LOG_2PI + stirling -
                         sk_beta_deviance(a, b, x, y, excess));
}

/* The log of the lower tail, in the `requested` lanes, which need x (b + 1) <= y (a + 1). This form
 * of the continued fraction (DiDonato and Morris 1992) has no cancellation when x is near 1. */
SK_NOINLINE vreal sk_beta_log_lower_tail(vreal a, vreal b, vreal x, vreal y, vreal excess,
                                         vmask requested)
{
    sk_fraction f =
        sk_fraction_start(a / (a + 1) * (1 - excess), sk_and(requested, sk_gt(x, sk_splat(0))));
    for (int i = 1; i < SK_MAX_TERMS && sk_any(f.pending); i++) {
        vreal m = sk_splat(i), odd = a + (2 * m - 1), shared = m * ((b - m) * x) / odd;
        f.pending =
            sk_fraction_extend(&f, (a + (m - 1)) / odd * ((a + b + (m - 1)) * x) * shared,
                               m + shared + (a + m) / (odd + 2) * (1 - excess + m * (1 + y)));
    }
    vreal tail = sk_beta_log_kernel(a, b, x, y, excess) + sk_log(f.value);
    vmask tiny = sk_lt(a, sk_splat(SK_TINY_SHAPE));
    if (!sk_any(tiny))
        return tail;
    return sk_select(tiny,
                     a * sk_log(x) + sk_log_rising_tiny(b, a) - sk_log_rising_tiny(sk_splat(1), a) +
                         sk_log_tiny_shape_series(a, x, b * x),
                     tail);
}

/* The caller gives y = 1 - x, which it may know more accurately. */
SK_NOINLINE sk_tails sk_beta_tails(vreal a, vreal b, vreal x, vreal y)
{
    vmask low = sk_lt(x * (b + 1), y * (a + 1));
    vmask large = sk_ge(sk_clamp_upper(a, b), sk_splat(SK_LARGE_SHAPE));
    vreal excess = b * x - a * y;
    sk_tails tails =
        sk_tails_from(low, sk_beta_log_lower_tail(sk_select(low, a, b), sk_select(low, b, a),
                                                  sk_select(low, x, y), sk_select(low, y, x),
                                                  sk_select(low, excess, -excess), sk_not(large)));
    if (!sk_any(large))
        return tails;
    vreal sd = sk_sqrt(a * (b / (a + b)));
    return sk_select_tails(large,
                           sk_saddlepoint_tails(sk_beta_deviance(a, b, x, y, excess), excess / sd,
                                                2 * ((b - a) / (a + b)) / sd),
                           tails);
}

SK_INLINE vreal sk_clamp_to_unit(vreal x)
{
    return sk_clamp(x, sk_splat(0), sk_splat(1));
}

SK_NOINLINE vreal sk_beta_log_mass(vreal a, vreal b, vreal lower, vreal upper)
{
    lower = sk_clamp_to_unit(lower);
    upper = sk_clamp_to_unit(upper);
    return sk_log_mass_between(sk_beta_tails(a, b, lower, 1 - lower),
                               sk_beta_tails(a, b, upper, 1 - upper));
}

/* The log density of y = logit(x), less a constant. */
SK_NOINLINE vreal sk_beta_logit_log_density(const vreal *shape, vreal y)
{
    vreal slope = sk_select(sk_lt(y, sk_splat(0)), shape[0], -shape[1]);
    return slope * y - (shape[0] + shape[1]) * sk_log1p(sk_exp(-sk_abs(y)));
}

static inline vreal sk_beta_log_density_drop(const vreal *shape, vreal y, vreal step)
{
    return sk_beta_logit_log_density(shape, y) - sk_beta_logit_log_density(shape, y + step);
}

SK_NOINLINE void sk_draw_beta_between(sk_rng *generator, int vectors, vreal *out, const vreal *a,
                                      const vreal *b, const vreal *lower, const vreal *upper)
{
    sk_draw_beta(generator, vectors, out, a, b);
    for (int v = 0; v < vectors; v++) {
        vmask inside = sk_inside(out[v], lower[v], upper[v]);
        if (sk_all(inside))
            continue;
        sk_log_concave distribution = {sk_beta_log_density_drop,
                                       {a[v], b[v]},
                                       sk_log(a[v] / b[v]),
                                       1.5 * sk_sqrt(1 / a[v] + 1 / b[v])};
        vreal from = sk_clamp_to_unit(lower[v]), to = sk_clamp_to_unit(upper[v]);
        vreal y = sk_log_concave_between(generator, &distribution, sk_log(from / (1 - from)),
                                         sk_log(to / (1 - to)));
        out[v] = sk_select(inside, out[v], sk_clamp(1 / (1 + sk_exp(-y)), from, to));
    }
}
