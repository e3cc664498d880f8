/* What truncated distributions share. The t, gamma and beta each have a coordinate in which the
 * density is log-concave, so one rejection sampler serves them, however far out the interval. */
#pragma once

#include "runtime/core/random.h"

/* The logarithms of the probabilities below and above a point. */
typedef struct {
    vreal below, above;
} sk_tails;

/* log(exp(a) - exp(b)), or -inf unless a > b. */
SK_NOINLINE vreal sk_log_difference(vreal a, vreal b)
{
    return sk_select(sk_le(a, b), sk_splat(-SK_INFINITY), a + sk_log(-sk_expm1(b - a)));
}

SK_INLINE sk_tails sk_tails_from(vmask is_below, vreal log_tail)
{
    vreal other = sk_log_difference(sk_splat(0), log_tail);
    return (sk_tails){sk_select(is_below, log_tail, other), sk_select(is_below, other, log_tail)};
}

/* Subtracts within the smaller tail, which is the one known accurately. */
SK_INLINE vreal sk_log_mass_between(sk_tails lower, sk_tails upper)
{
    vmask left = sk_lt(upper.below, lower.above);
    return sk_log_difference(sk_select(left, upper.below, lower.above),
                             sk_select(left, lower.below, upper.above));
}

/* A continued fraction 1 / (b0 + a1 / (b1 + a2 / ...)) as Lentz's method evaluates it. */
typedef struct {
    vreal value, c, d;
    vmask pending; /* the lanes that are still changing */
} sk_fraction;

enum { SK_MAX_TERMS = 1000000 };

SK_INLINE sk_fraction sk_fraction_start(vreal b0, vmask requested)
{
    return (sk_fraction){1 / b0, sk_splat(SK_INFINITY), 1 / b0, requested};
}

SK_INLINE vreal sk_replace_zero(vreal x)
{
    return sk_select(sk_eq(x, sk_splat(0)), sk_splat(1e-150), x);
}

/* Returns the lanes that this term changed. */
SK_INLINE vmask sk_fraction_extend(sk_fraction *f, vreal a, vreal b)
{
    f->d = 1 / sk_replace_zero(sk_fma(a, f->d, b));
    f->c = sk_replace_zero(b + a / f->c);
    vreal factor = f->c * f->d;
    f->value = sk_select(f->pending, f->value * factor, f->value);
    return sk_and(f->pending, sk_gt(sk_abs(factor - 1), sk_splat(1e-15)));
}

/* How far the log density falls from y to y + step. */
typedef vreal sk_log_density_drop(const vreal *shape, vreal y, vreal step);

typedef struct {
    sk_log_density_drop *drop;
    vreal shape[2];
    vreal mode, initial_width; /* initial_width need only be approximate */
} sk_log_concave;

/* One side of the envelope: level with the peak for `width`, then falling as the chord to there
 * does, which concavity keeps above the density. */
typedef struct {
    vreal width, slope;
    vreal tail_fraction, area; /* the fraction of an unbounded tail that the bound leaves */
} sk_envelope;

/* Finds a width, within a factor of two, at which the log density has fallen by 1. */
SK_NOINLINE sk_envelope sk_envelope_side(const sk_log_concave *distribution, vreal peak,
                                         vreal max_width, double direction)
{
    enum { MAX_DOUBLINGS = 2200 };
    vreal one = sk_splat(1), width = sk_clamp_upper(distribution->initial_width, max_width),
          drop = one;
    for (int i = 0; i < MAX_DOUBLINGS; i++) {
        drop = distribution->drop(distribution->shape, peak, width * direction);
        vmask wide = sk_gt(drop, sk_splat(3));
        if (!sk_any(wide))
            break;
        width = sk_select(wide, width * 0.5, width);
    }
    for (int i = 0; i < MAX_DOUBLINGS; i++) {
        vmask narrow = sk_and(sk_lt(drop, sk_splat(0.4)), sk_lt(width, max_width));
        if (!sk_any(narrow))
            break;
        width = sk_select(narrow, sk_clamp_upper(width * 2, max_width), width);
        drop = distribution->drop(distribution->shape, peak, width * direction);
    }
    vmask has_tail = sk_lt(width, max_width);
    drop = sk_clamp_upper(drop, sk_splat(700));
    vreal slope = sk_select(has_tail, drop / width, one);
    vreal fraction = sk_or_zero(has_tail, -sk_expm1(slope * (width - max_width)));
    return (sk_envelope){width, slope, fraction,
                         width + sk_or_zero(has_tail, sk_exp(-drop) * fraction / slope)};
}

SK_NOINLINE vreal sk_log_concave_between(sk_rng *generator, const sk_log_concave *distribution,
                                         vreal lower, vreal upper)
{
    enum { MAX_TRIALS = 500 }; /* at least one in five succeeds */
    vreal peak = sk_clamp(distribution->mode, lower, upper), result = peak;
    sk_envelope left = sk_envelope_side(distribution, peak, peak - lower, -1);
    sk_envelope right = sk_envelope_side(distribution, peak, upper - peak, 1);
    vmask pending = sk_gt(left.area + right.area, sk_splat(0));
    for (int trial = 0; trial < MAX_TRIALS && sk_any(pending); trial++) {
        vreal index = sk_uniform(generator) * (left.area + right.area) - left.area;
        vmask is_left = sk_lt(index, sk_splat(0));
        vreal width = sk_select(is_left, left.width, right.width);
        vreal slope = sk_select(is_left, left.slope, right.slope);
        vreal fraction = sk_select(is_left, left.tail_fraction, right.tail_fraction);
        vmask in_tail = sk_gt(sk_abs(index), width);
        vreal distance = width - sk_log1p(-fraction * sk_uniform(generator)) / slope;
        vreal step = sk_select(in_tail, sk_flip_sign(distance, (vbits)index), index);
        vreal excess = distribution->drop(distribution->shape, peak, step) -
                       sk_or_zero(in_tail, slope * distance);
        vmask accepted = sk_and(pending, sk_le(excess, sk_exponential(generator)));
        result = sk_select(accepted, peak + step, result);
        pending = sk_and(pending, sk_not(accepted));
    }
    return result;
}

/* Whether an untruncated draw may be accepted. Those that may not are replaced by exact draws. */
SK_INLINE vmask sk_inside(vreal x, vreal lower, vreal upper)
{
    return sk_and(sk_le(lower, x), sk_le(x, upper));
}
