/* Student's t distribution. */
#pragma once

#include "runtime/distributions/beta.h"

/* Bailey's (1994) polar method: as Box and Muller's, with another radius. */
SK_NOINLINE void sk_draw_student_t(sk_rng *restrict generator, int vectors, vreal *restrict out,
                                   const vreal *df)
{
    for (int v = 0; v < vectors; v++) {
        vreal unused, direction = sk_draw_direction(generator, &unused);
        vreal exponent = sk_exponential(generator) / df[v];
        out[v] = direction * sk_exp(exponent) * sk_sqrt(-0.5 * df[v] * sk_expm1(-2 * exponent));
    }
}

/* log P(T > t) */
SK_NOINLINE vreal sk_student_t_log_above(vreal df, vreal t)
{
    vreal odds = t * t / df;
    sk_tails beyond = sk_beta_tails(df * 0.5, sk_splat(0.5), 1 / (1 + odds), 1 / (1 + 1 / odds));
    return sk_tails_from(sk_lt(t, sk_splat(0)), beyond.below - SK_LOG_2).above;
}

SK_NOINLINE vreal sk_student_t_log_mass(vreal df, vreal lower, vreal upper)
{
    vmask mirror = sk_lt(upper, -lower);
    return sk_log_difference(sk_student_t_log_above(df, sk_select(mirror, -upper, lower)),
                             sk_student_t_log_above(df, sk_select(mirror, -lower, upper)));
}

SK_NOINLINE vreal sk_asinh(vreal x)
{
    vreal size = sk_abs(x), inverse = 1 / size;
    vreal excess = size + size / (inverse + sk_sqrt(inverse * inverse + 1));
    return sk_flip_sign(sk_log1p(sk_select(sk_lt(size, sk_splat(1e-20)), size, excess)), (vbits)x);
}

SK_NOINLINE vreal sk_sinh(vreal y)
{
    vreal size = sk_abs(y);
    return sk_flip_sign(-0.5 * sk_exp(size) * sk_expm1(-2 * size), (vbits)y);
}

SK_NOINLINE vreal sk_log_cosh(vreal y)
{
    vreal size = sk_abs(y), sinh_half = sk_sinh(size * 0.5);
    return sk_select(sk_lt(size, sk_splat(20)), sk_log1p(2 * sinh_half * sinh_half),
                     size - SK_LOG_2);
}

/* In y = asinh(t / sqrt(df)), the density is proportional to cosh(y)^-df. */
static inline vreal sk_student_t_log_density_drop(const vreal *df, vreal y, vreal step)
{
    return df[0] * (sk_log_cosh(y + step) - sk_log_cosh(y));
}

SK_NOINLINE void sk_draw_student_t_between(sk_rng *generator, int vectors, vreal *out,
                                           const vreal *df, const vreal *lower, const vreal *upper)
{
    sk_draw_student_t(generator, vectors, out, df);
    for (int v = 0; v < vectors; v++) {
        vmask inside = sk_inside(out[v], lower[v], upper[v]);
        if (sk_all(inside))
            continue;
        vreal root = sk_sqrt(df[v]);
        sk_log_concave distribution = {
            .drop = sk_student_t_log_density_drop, .shape = {df[v]}, .initial_width = 1.5 / root};
        vreal y = sk_log_concave_between(generator, &distribution, sk_asinh(lower[v] / root),
                                         sk_asinh(upper[v] / root));
        out[v] = sk_select(inside, out[v], sk_clamp(root * sk_sinh(y), lower[v], upper[v]));
    }
}
