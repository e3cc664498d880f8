/* Resampling. Arrays are 64-byte aligned and hold SK_PADDED(n) elements. */
#pragma once

#include "runtime/core/random.h"
#include "runtime/cpu/weights.h"
#include "runtime/distributions/lanes.h"

#define SK_PADDED(n) (((n) + 15) / 16 * 16 + 16)

/* In the order of skua_resampling. */
enum { SK_SYSTEMATIC, SK_STRATIFIED, SK_RESIDUAL, SK_MULTINOMIAL };

typedef int32_t sk_slot __attribute__((may_alias)); /* may lie in an array of doubles */

#define SK_BEFORE(lane, k) ((lane) < (k) ? SK_LANES : (lane) - (k))
#define SK_SHIFT_UP(type, x, zero, k) SK_SHUFFLE(type, x, zero, SK_EACH_LANE(SK_BEFORE, k))
#define SK_LAST_LANE(type, x) SK_SHUFFLE(type, x, x, SK_EACH_LANE(SK_CONSTANT_LANE, SK_LANES - 1))

/* Running totals of the weights, which are first rounded up to integers that add to about
 * 2^51. Then no addition rounds, so a zero weight adds exactly nothing. Returns the last. */
SK_INLINE double sk_accumulate(double *total, const double *weight, double sum, size_t n)
{
    vreal zero = sk_splat(0), carry = zero, scale = sk_splat(-0x1p51 / sum);
    for (size_t v = 0; v * SK_LANES < n; v++) {
        vreal x = sk_floor(sk_load_unpadded(weight, v, n, 0) * scale); /* negated */
        x += SK_SHIFT_UP(vbits, x, zero, 1);
        if (SK_LANES > 2)
            x += SK_SHIFT_UP(vbits, x, zero, 2);
        if (SK_LANES > 4)
            x += SK_SHIFT_UP(vbits, x, zero, 4);
        ((vreal *)total)[v] = carry - x;
        carry -= SK_LAST_LANE(vbits, x);
    }
    return carry[0];
}

/* Turns a running total into a position, such that the last is not short of n. */
SK_INLINE double sk_position_scale(double last, size_t n)
{
    return (double)n * (1 + 0x1p-51) / last;
}

SK_INLINE vindex sk_max_index(vindex a, vindex b)
{
#if SK_LANES > 2
    __asm__("vpmaxsd %2, %1, %0" : "=x"(a) : "x"(a), "x"(b));
    return a;
#else
    return (a & (a > b)) | (b & ~(a > b));
#endif
}

/* Particle i's offspring end before slot end[i]. Each particle marks where its own begin, over the
 * mark of any childless one before it, and a running maximum fills the gaps. No step branches. */
SK_NOINLINE void sk_fill_slots(sk_slot *ancestor, const sk_slot *end, size_t n)
{
    vindex zero = {0}, carry = zero;
    for (size_t v = 0; v * SK_LANES < n; v++)
        ((vindex *)ancestor)[v] = zero;
#pragma GCC unroll 4
    for (size_t i = 1; i < n; i++)
        ancestor[end[i - 1]] = (int32_t)i;
    for (size_t v = 0; v * SK_LANES < n; v++) {
        vindex x = ((vindex *)ancestor)[v];
        x = sk_max_index(x, SK_SHIFT_UP(vindex, x, zero, 1));
        if (SK_LANES > 2)
            x = sk_max_index(x, SK_SHIFT_UP(vindex, x, zero, 2));
        if (SK_LANES > 4)
            x = sk_max_index(x, SK_SHIFT_UP(vindex, x, zero, 4));
        ((vindex *)ancestor)[v] = sk_max_index(x, carry);
        carry = sk_max_index(carry, SK_LAST_LANE(vindex, x));
    }
}

/* Slot j goes to the particle at position j + 1 - offset, for an offset in (0, 1). */
SK_NOINLINE void sk_space_evenly(sk_slot *ancestor, const double *total, double scale,
                                 double offset, size_t n, sk_slot *end)
{
    for (size_t v = 0; v * SK_LANES < n; v++) {
        vreal position = sk_fma(((const vreal *)total)[v], sk_splat(scale), sk_splat(offset));
        ((vindex *)end)[v] =
            __builtin_convertvector(sk_clamp_upper(position, sk_splat((double)n)), vindex);
    }
    sk_fill_slots(ancestor, end, n);
}

/* Fills the slots from `first` up with independent draws: each from its own stratum, or from the
 * whole. A table of the particle at each integer position leaves a step or two to search. */
SK_NOINLINE void sk_draw_ancestors(sk_rng *rng, bool stratified, const double *weight, double sum,
                                   size_t n, size_t first, sk_slot *ancestor, double *scratch)
{
    double *total = scratch, last = sk_accumulate(total, weight, sum, n);
    sk_slot *end = (sk_slot *)(scratch + SK_PADDED(n)), *guide = end + SK_PADDED(n);
    double scale = sk_position_scale(last, n), unit = last / (double)n;
    sk_space_evenly(guide, total, scale, 0, n, end);
    for (size_t slot = first; slot < n; slot += SK_LANES) {
        vreal u = sk_uniform(rng), stratum = (vreal){SK_EACH_LANE(SK_AFTER, 0)} + (double)slot;
        vreal position = stratified ? stratum + u : u * (double)n;
        vreal target = sk_clamp_upper(position * unit, sk_splat(last - 1));
        vindex cell = __builtin_convertvector(position, vindex);
        for (size_t lane = 0; lane < SK_LANES && slot + lane < n; lane++) {
            int32_t i = cell[lane] ? guide[cell[lane] - 1] : 0;
            i += total[i] <= target[lane];
            i += total[i] <= target[lane];
            while (total[i] <= target[lane])
                i++;
            ancestor[slot + lane] = i;
        }
    }
}

/* Each particle gets the integer part of its expected offspring, and the fractions share the rest.
 */
SK_NOINLINE void sk_resample_residual(sk_rng *rng, const double *weight, double sum, size_t n,
                                      sk_slot *ancestor, double *scratch)
{
    double *fraction = scratch, scale = (double)n / sum, fractions = 0;
    sk_slot *end = (sk_slot *)(scratch + SK_PADDED(n));
    int32_t deterministic_count = 0;
    for (size_t i = 0; i < n; i++) {
        double expected = weight[i] * scale;
        end[i] = deterministic_count += (int32_t)expected;
        fractions += fraction[i] = expected - (int32_t)expected;
    }
    sk_fill_slots(ancestor, end, n);
    if ((size_t)deterministic_count < n)
        sk_draw_ancestors(rng, false, fraction, fractions, n, (size_t)deterministic_count, ancestor,
                          scratch);
}

/* Draws n ancestors, each particle in proportion to its weight. `sum` is the weights' sum, positive
 * and finite. The last vector's padding gets ancestors too. `scratch` holds two arrays. */
SK_NOINLINE void sk_resample(int scheme, sk_rng *rng, const double *weight, double sum, size_t n,
                             int32_t *ancestor, double *scratch)
{
    if (scheme == SK_SYSTEMATIC) {
        double scale = sk_position_scale(sk_accumulate(scratch, weight, sum, n), n);
        sk_space_evenly(ancestor, scratch, scale, sk_uniform(rng)[0], n,
                        (sk_slot *)(scratch + SK_PADDED(n)));
    } else if (scheme == SK_RESIDUAL) {
        sk_resample_residual(rng, weight, sum, n, ancestor, scratch);
    } else {
        sk_draw_ancestors(rng, scheme == SK_STRATIFIED, weight, sum, n, 0, ancestor, scratch);
    }
    for (size_t i = n; i % SK_LANES; i++)
        ancestor[i] = ancestor[n - 1];
}

SK_NOINLINE void sk_gather(double *to, const double *from, const int32_t *ancestor, size_t n)
{
    for (size_t v = 0; v * SK_LANES < n; v++)
        ((vreal *)to)[v] = sk_pack(from, ancestor + v * SK_LANES);
}
