/* Vectors of doubles at the machine's own width, a particle to a lane. C's operators work on them.
 * The rest comes from one small header for each kind of processor, written with builtins because
 * the intrinsics headers would double the time that a model takes to compile. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__AVX512F__) && defined(__AVX512DQ__)
#define SK_LANES 8
#elif defined(__AVX2__) && defined(__FMA__)
#define SK_LANES 4
#else
#define SK_LANES 2
#endif

#define SK_BLOCK 256 /* the maximum particles in one call of a sampler */
#define SK_INLINE static inline __attribute__((always_inline, unused))
#define SK_NOINLINE static __attribute__((noinline, unused))
#define SK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SK_INFINITY __builtin_inf()
#define SK_NAN __builtin_nan("")

typedef double vreal __attribute__((vector_size(8 * SK_LANES)));
typedef uint64_t vbits __attribute__((vector_size(8 * SK_LANES)));
typedef int32_t vindex __attribute__((vector_size(4 * SK_LANES), may_alias));

/* SK_SHUFFLE(a, b, SK_EACH_LANE(f, k)) has in lane i the lane f(i, k) of a followed by b. */
#if SK_LANES == 8
#define SK_EACH_LANE(f, k) f(0, k), f(1, k), f(2, k), f(3, k), f(4, k), f(5, k), f(6, k), f(7, k)
#elif SK_LANES == 4
#define SK_EACH_LANE(f, k) f(0, k), f(1, k), f(2, k), f(3, k)
#else
#define SK_EACH_LANE(f, k) f(0, k), f(1, k)
#endif
#ifdef __clang__
#define SK_SHUFFLE(index_type, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SK_SHUFFLE(index_type, a, b, ...) __builtin_shuffle(a, b, (index_type){__VA_ARGS__})
#endif
#define SK_CONSTANT_LANE(lane, k) (k)
#define SK_AFTER(lane, k) ((lane) + (k))
#define SK_XOR_LANE(lane, k) (((lane) ^ (k)) % SK_LANES)

SK_INLINE vreal sk_splat(double x)
{
    return (vreal){SK_EACH_LANE(SK_CONSTANT_LANE, x)};
}

SK_INLINE vreal sk_abs(vreal x)
{
    return (vreal)((vbits)x & (UINT64_MAX >> 1));
}

/* x, negated in the lanes where the top bit of `sign` is set. */
SK_INLINE vreal sk_flip_sign(vreal x, vbits sign)
{
    return (vreal)((vbits)x ^ (sign & ~(UINT64_MAX >> 1)));
}

#if SK_LANES == 8
#include "runtime/core/vector_avx512.h"
#else
#include "runtime/core/vector_narrow.h"
#endif

SK_INLINE bool sk_all(vmask mask)
{
    return sk_mask_bits(mask) == (1U << SK_LANES) - 1;
}

SK_INLINE bool sk_any(vmask mask)
{
    return sk_mask_bits(mask) != 0;
}

SK_INLINE vmask sk_gt(vreal a, vreal b)
{
    return sk_lt(b, a);
}

SK_INLINE vmask sk_ge(vreal a, vreal b)
{
    return sk_le(b, a);
}

SK_INLINE vmask sk_first_lanes(int n)
{
    return sk_lt((vreal){SK_EACH_LANE(SK_AFTER, 0)}, sk_splat(n));
}

SK_INLINE vreal sk_or_zero(vmask mask, vreal x)
{
    return sk_select(mask, x, sk_splat(0));
}

#define SK_EXCHANGE(x, k) SK_SHUFFLE(vbits, x, x, SK_EACH_LANE(SK_XOR_LANE, k))

SK_INLINE double sk_sum_lanes(vreal x)
{
    if (SK_LANES > 4)
        x += SK_EXCHANGE(x, 4);
    if (SK_LANES > 2)
        x += SK_EXCHANGE(x, 2);
    return x[0] + x[1];
}

/* The largest lane, in every lane. */
SK_INLINE vreal sk_max_lanes(vreal x)
{
    if (SK_LANES > 4)
        x = sk_clamp_lower(x, SK_EXCHANGE(x, 4));
    if (SK_LANES > 2)
        x = sk_clamp_lower(x, SK_EXCHANGE(x, 2));
    return sk_clamp_lower(x, SK_EXCHANGE(x, 1));
}
