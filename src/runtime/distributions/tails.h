/* What the gamma and beta tail probabilities share at extreme shapes, where their series converge
 * slowly or their logarithms cancel. */
#pragma once

#include "runtime/distributions/truncation.h"

/* From this shape up the saddlepoint approximation is good to about 1e-9. Under the second, a tail
 * near 1 is computed so that its complement keeps its relative accuracy. */
#define SK_LARGE_SHAPE 1e5
#define SK_TINY_SHAPE 1e-3

/* shape log(shape / mean) + mean - shape. The caller gives excess = mean - shape, which it may know
 * more accurately. */
SK_NOINLINE vreal sk_gamma_deviance(vreal shape, vreal mean, vreal excess)
{
    static const double c[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,
                               2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17};
    vreal ratio = excess / (shape + mean), square = ratio * ratio;
    vreal series = ratio * (excess - shape * square * SK_POLYNOMIAL(square, c));
    vreal log_ratio =
        sk_select(sk_lt(mean, shape * 1e-290), sk_log(mean) - sk_log(shape), sk_log(mean / shape));
    return sk_select(sk_lt(square, sk_splat(0.01)), series, excess - shape * log_ratio);
}

/* Lugannani and Rice (1980). `score` is the standardised distance from the centre, and `skewness`
 * gives the limit there. */
SK_NOINLINE sk_tails sk_saddlepoint_tails(vreal deviance, vreal score, vreal skewness)
{
    vmask is_below = sk_lt(score, sk_splat(0));
    vreal root = sk_sqrt(2 * sk_clamp_upper(deviance, sk_splat(1e290)));
    vreal correction =
        sk_select(sk_lt(root, sk_splat(1e-5)), sk_select(is_below, skewness, -skewness) * (1.0 / 6),
                  1 / sk_abs(score) - 1 / root);
    vreal scaled =
        0.5 * sk_scaled_erfc(root * SK_SQRT_HALF) + correction * sk_exp(sk_splat(-SK_HALF_LOG_2PI));
    return sk_tails_from(is_below, sk_log(sk_clamp_lower(scaled, sk_splat(1e-300))) - deviance);
}

/* lgamma(a + n) - lgamma(a) for n under SK_TINY_SHAPE, with a small relative error. */
SK_NOINLINE vreal sk_log_rising_tiny(vreal a, vreal n)
{
    enum { SHIFT = 16 };
    static const double c[] = {1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240};
    vreal middle = a + (double)SHIFT + 0.5 * n, inverse_square = 1 / (middle * middle);
    vreal result =
        n * (sk_log(middle) - 0.5 / middle - inverse_square * SK_POLYNOMIAL(inverse_square, c));
    for (int i = 0; i < SHIFT; i++)
        result -= sk_log1p(n / (a + (double)i));
    return result;
}

/* log(1 + shape sum_n t_n / (shape + n)) over n from 1, where t_0 = 1 and
 * t_n = t_(n-1) (slope - offset / n). It needs |slope| under about 1/2, and |offset| under about 1.
 */
SK_NOINLINE vreal sk_log_tiny_shape_series(vreal shape, vreal slope, vreal offset)
{
    enum { TERM_COUNT = 60 };
    vreal term = sk_splat(1), sum = sk_splat(0);
    for (int n = 1; n <= TERM_COUNT; n++) {
        term *= slope - offset / (double)n;
        sum += term / (shape + (double)n);
    }
    return sk_log1p(shape * sum);
}

SK_INLINE sk_tails sk_select_tails(vmask mask, sk_tails chosen, sk_tails otherwise)
{
    return (sk_tails){sk_select(mask, chosen.below, otherwise.below),
                      sk_select(mask, chosen.above, otherwise.above)};
}
