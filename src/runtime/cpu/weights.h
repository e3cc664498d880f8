/* From log weights to weights. Arrays are aligned, and padded to whole vectors. */
#pragma once

#include "runtime/core/math.h"

typedef struct {
    double max;              /* of the log weights */
    double sum, sum_squares; /* of the weights */
} sk_weight_summary;

/* Vector v of an array of n, with `filler` in place of padding. */
SK_INLINE vreal sk_load_unpadded(const double *array, size_t v, size_t n, double filler)
{
    vreal x = ((const vreal *)array)[v];
    size_t left = n - v * SK_LANES;
    return left >= SK_LANES ? x : sk_select(sk_first_lanes((int)left), x, sk_splat(filler));
}

/* Sets each weight to exp(log weight - max), and the last vector's padding to 0. If every log
 * weight is -inf, so is the max, and the weights are 0. A NaN makes the sums NaN. */
SK_NOINLINE sk_weight_summary sk_weights_from_logs(const double *log_weight, double *weight,
                                                   size_t n)
{
    size_t vectors = (n + SK_LANES - 1) / SK_LANES;
    vreal max = sk_splat(-SK_INFINITY), sum = sk_splat(0), sum_squares = sum;
    for (size_t v = 0; v < vectors; v++)
        max = sk_clamp_lower(max, sk_load_unpadded(log_weight, v, n, -SK_INFINITY));
    max = sk_max_lanes(max);
    vreal shift = sk_clamp_lower(max, sk_splat(-0x1.fffffffffffffp1023));
    for (size_t v = 0; v < vectors; v++) {
        vreal w = sk_exp(sk_load_unpadded(log_weight, v, n, -SK_INFINITY) - shift);
        ((vreal *)weight)[v] = w;
        sum += w;
        sum_squares = sk_fma(w, w, sum_squares);
    }
    return (sk_weight_summary){max[0], sk_sum_lanes(sum), sk_sum_lanes(sum_squares)};
}
