/* The standard normal distribution. */
#pragma once

#include "runtime/distributions/truncation.h"

/* A random point on the circle of radius sqrt(2). It is within 45 degrees of an axis, and two spare
 * bits say which. */
SK_INLINE vreal sk_draw_direction(sk_rng *generator, vreal *second)
{
    /* sqrt(2) sin(pi t / 2) / t and sqrt(2) cos(pi t / 2), in t^2 */
    static const double sine[] = {
        2.221441469079183,      -0.9135311874994271,    0.1127023928582841,   -0.006621000189652891,
        0.00022689805134235255, -5.089250235931372e-06, 7.967585563362772e-08};
    static const double cosine[] = {1.4142135623730951,    -1.7447160499097198,
                                    0.35874285843416925,   -0.029505417453784884,
                                    0.0013000303471006288, -3.5641062200210334e-05,
                                    6.661808162627533e-07, -8.939607196272845e-09};
    vbits bits = sk_random_bits(generator);
    vreal t = sk_bits_to_real(bits) - 1.5, square = t * t;
    vreal across = SK_POLYNOMIAL(square, sine) * t;
    vreal along = sk_flip_sign(SK_POLYNOMIAL(square, cosine), bits << 52);
    vmask swap = sk_lt(sk_flip_sign(sk_splat(1), bits << 53), sk_splat(0));
    *second = sk_select(swap, along, across);
    return sk_select(swap, across, along);
}

/* Box and Muller's method, which unlike the ziggurat needs no table and no retry. */
SK_NOINLINE void sk_draw_normal(sk_rng *restrict generator, int vectors, vreal *restrict out)
{
    if (vectors % 2 && generator->has_spare) {
        out[--vectors] = generator->spare_normal;
        generator->has_spare = false;
    }
    /* Short passes let the processor overlap one vector's work with the next's. */
    for (int v = 0; v < vectors; v += 2)
        out[v] = sk_uniform(generator);
    for (int v = 0; v < vectors; v += 2)
        out[v] = -sk_log_normal(out[v]);
    for (int v = 0; v < vectors; v += 2) {
        vreal radius = sk_sqrt(out[v]), second;
        out[v] = sk_draw_direction(generator, &second) * radius;
        if (v + 1 < vectors) {
            out[v + 1] = second * radius;
        } else {
            generator->spare_normal = second * radius;
            generator->has_spare = true;
        }
    }
}

/* In terms of the density at the nearer bound, so that nothing underflows. */
SK_NOINLINE __attribute__((const)) vreal sk_normal_log_mass(vreal lower, vreal upper)
{
    vreal from = sk_clamp_lower(lower, -upper), to = sk_clamp_lower(upper, -lower); /* mirrored */
    vreal near = sk_clamp_upper(sk_abs(from), sk_splat(1e150)),
          far = sk_clamp_upper(to, sk_splat(2e150));
    vreal log_height = -0.5 * near * near, beyond_near = sk_scaled_erfc(near * SK_SQRT_HALF);
    vreal beyond_far =
        sk_scaled_erfc(far * SK_SQRT_HALF) * sk_exp(0.5 * (near - far) * (near + far));
    vmask one_side = sk_ge(from, sk_splat(0));
    vreal mass = sk_select(one_side, 0.5 * sk_clamp_lower(beyond_near - beyond_far, sk_splat(0)),
                           1 - 0.5 * sk_exp(log_height) * (beyond_near + beyond_far));
    return sk_select(sk_le(upper, lower), sk_splat(-SK_INFINITY),
                     sk_log(mass) + sk_or_zero(one_side, log_height));
}

/* Replaces the draws that fall outside by Robert's (1995) method: an exponential proposal from the
 * bound nearer zero, here cut off at the other. Like the search for counts, it goes in passes. */
SK_NOINLINE void sk_draw_normal_between(sk_rng *restrict generator, int vectors,
                                        vreal *restrict out, const vreal *lower, const vreal *upper)
{
    enum { MAX_TRIALS = 500 }; /* at least one in eleven succeeds, and usually three in four */
    struct {
        vreal scale, fraction, min_distance;
        vmask pending;
        int v;
    } pending_vectors[SK_BLOCK / SK_LANES];
    int count = 0;
    sk_draw_normal(generator, vectors, out);
    for (int v = 0; v < vectors; v++) {
        vmask outside = sk_not(sk_inside(out[v], lower[v], upper[v]));
        pending_vectors[count].pending = sk_and(outside, sk_le(lower[v], upper[v]));
        pending_vectors[count].v = v;
        count += sk_any(pending_vectors[count].pending);
    }
    for (int i = 0; i < count; i++) {
        int v = pending_vectors[i].v;
        vreal from = sk_clamp_lower(lower[v], -upper[v]), width = upper[v] - lower[v];
        pending_vectors[i].scale = 2 / (from + sk_sqrt(from * from + 4));
        pending_vectors[i].fraction = sk_expm1(-width / pending_vectors[i].scale);
        pending_vectors[i].min_distance =
            sk_clamp_lower(pending_vectors[i].scale - width, sk_splat(0));
    }
    for (int trial = 0; count && trial < MAX_TRIALS; trial++) {
        int retained = 0;
        for (int i = 0; i < count; i++) {
            int v = pending_vectors[i].v;
            vreal step = -pending_vectors[i].scale *
                         sk_log1p(pending_vectors[i].fraction * sk_uniform(generator));
            vreal distance = step - pending_vectors[i].scale,
                  min_distance = pending_vectors[i].min_distance;
            vreal z = sk_select(sk_lt(lower[v], -upper[v]), upper[v] - step, lower[v] + step);
            out[v] = sk_select(pending_vectors[i].pending, sk_clamp(z, lower[v], upper[v]), out[v]);
            vmask rejected = sk_gt(0.5 * (distance * distance - min_distance * min_distance),
                                   sk_exponential(generator));
            pending_vectors[i].pending = sk_and(pending_vectors[i].pending, rejected);
            pending_vectors[retained] = pending_vectors[i];
            retained += sk_any(pending_vectors[retained].pending);
        }
        count = retained;
    }
}
