/* The twisted filter's work on each particle. */
#pragma once

#include "runtime/cpu/kernel.h"

/* A state that is not finite must not make the weight NaN. */
static inline vreal sk_offset(const sk_call *call, size_t slot, int v, double centre)
{
    vreal offset = ((const vreal *)(call->state + slot * call->stride))[v] - centre;
    return sk_select(sk_lt(sk_abs(offset), sk_splat(1e150)), offset, sk_splat(0));
}

/* Turns vector v's standard normals into draws from the distribution. Returns log(distribution /
 * standard normal) at them, less the log determinant. */
static inline __attribute__((always_inline)) vreal
sk_twist_vector(sk_call *call, const sk_twist *twist, size_t d, size_t q, int v, vmask is_untwisted)
{
    size_t stride = call->stride / SK_LANES;
    vreal *noise = (vreal *)call->input + v, *deviation = (vreal *)call->output + v;
    vreal twice_log_ratio = sk_splat(0);
    for (size_t k = q; k-- > 0;) {
        vreal mean = sk_splat(twist->mean[k]), later = sk_splat(0), standard = noise[k * stride];
        for (size_t i = 0; i < d; i++)
            mean += twist->gain[k * d + i] * sk_offset(call, twist->slots[i], v, twist->centre[i]);
        for (size_t j = k + 1; j < q; j++)
            later += twist->cholesky_factor[j * q + k] * deviation[j * stride];
        double diagonal = twist->cholesky_factor[k * q + k];
        vreal z = sk_select(is_untwisted, standard, mean + (standard - later) * (1 / diagonal));
        vreal whitened = diagonal * (z - mean) + later;
        noise[k * stride] = z;
        deviation[k * stride] = z - mean;
        twice_log_ratio += z * z - whitened * whitened;
    }
    return 0.5 * twice_log_ratio;
}

static inline void sk_draw_twisted(sk_call *call, const sk_twist *twist)
{
    int vectors = (call->count + SK_LANES - 1) / SK_LANES;
    for (size_t k = 0; k < twist->noises; k++)
        sk_draw_normal(call->rng, vectors, (vreal *)(call->input + k * call->stride));
    double scale = (1 - twist->untwisted_weight) * twist->determinant;
    vreal ratio[SK_VECTORS], *log_weight = (vreal *)call->log_weight;
    for (int v = 0; v < vectors; v++) {
        vmask is_untwisted = sk_lt(sk_uniform(call->rng), sk_splat(twist->untwisted_weight));
        vreal log_ratio =
            twist->states == 1 && twist->noises == 1
                ? sk_twist_vector(call, twist, 1, 1, v, is_untwisted)
                : sk_twist_vector(call, twist, twist->states, twist->noises, v, is_untwisted);
        /* Beyond this, exp would overflow and the untwisted component is negligible. */
        ratio[v] = sk_clamp_upper(log_ratio, sk_splat(300));
        log_weight[v] -= sk_or_zero(sk_gt(log_ratio, ratio[v]), log_ratio - 300);
    }
    for (int v = 0; v < vectors; v++)
        ratio[v] = scale * sk_exp(ratio[v]) + twist->untwisted_weight;
    for (int v = 0; v < vectors; v++)
        log_weight[v] -= sk_log(ratio[v]);
}

static inline void sk_compute_log_twist(const sk_call *call, const sk_quadratic *quadratic,
                                        double bound, double *out)
{
    size_t d = quadratic->states;
    for (int v = 0; v * SK_LANES < call->count; v++) {
        vreal value = sk_splat(0);
        for (size_t i = 0; i < d; i++) {
            vreal slope = sk_splat(quadratic->gradient[i]);
            for (size_t j = 0; j < d; j++)
                slope -= 0.5 * quadratic->curvature[i * d + j] *
                         sk_offset(call, quadratic->slots[j], v, quadratic->centre[j]);
            value += slope * sk_offset(call, quadratic->slots[i], v, quadratic->centre[i]);
        }
        value = sk_select(sk_gt(value, sk_splat(-bound)), value, sk_splat(-bound));
        ((vreal *)out)[v] = sk_select(sk_lt(value, sk_splat(bound)), value, sk_splat(bound));
    }
}
