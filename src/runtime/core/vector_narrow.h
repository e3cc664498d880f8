/* The operations of vector.h on AVX2, SSE2 and NEON, where a mask is a vector. */
#pragma once

#if SK_LANES == 4
#define SK_SLEEF(name, accuracy) Sleef_##name##d4_##accuracy##avx2
#define SK_X86(name) __builtin_ia32_##name##256
#elif defined(__x86_64__)
#define SK_SLEEF(name, accuracy) Sleef_##name##d2_##accuracy##sse2
#define SK_X86(name) __builtin_ia32_##name
#elif defined(__aarch64__)
#define SK_SLEEF(name, accuracy) Sleef_##name##d2_##accuracy##advsimd
#define SK_NEON(instruction, x) __asm__(instruction " %0.2d, %1.2d" : "=w"(x) : "w"(x))
#else
#error "skua needs an x86-64 or ARM64 processor"
#endif

#if SK_LANES == 4 || defined(__aarch64__)
#define SK_HAS_FMA 1
#else
#define SK_HAS_FMA 0
#endif

typedef int64_t vmask __attribute__((vector_size(8 * SK_LANES)));

SK_INLINE vmask sk_lt(vreal a, vreal b)
{
    return (vmask)(a < b);
}

SK_INLINE vmask sk_le(vreal a, vreal b)
{
    return (vmask)(a <= b);
}

SK_INLINE vmask sk_eq(vreal a, vreal b)
{
    return (vmask)(a == b);
}

SK_INLINE vmask sk_ne(vreal a, vreal b)
{
    return (vmask)(a != b);
}

SK_INLINE vmask sk_and(vmask a, vmask b)
{
    return (vmask)((vbits)a & (vbits)b);
}

SK_INLINE vmask sk_or(vmask a, vmask b)
{
    return (vmask)((vbits)a | (vbits)b);
}

SK_INLINE vmask sk_and_not(vmask a, vmask b)
{
    return a & ~b;
}

/* Subtracting 0 keeps even the sign of a zero. */
SK_INLINE vreal sk_add_where(vmask mask, vreal x, vreal term)
{
    return x - (vreal)(mask & (vmask)-term);
}

SK_INLINE vmask sk_not(vmask mask)
{
    return ~mask;
}

/* Bit i is lane i. */
SK_INLINE unsigned sk_mask_bits(vmask mask)
{
#ifdef SK_X86
    return (unsigned)SK_X86(movmskpd)((vreal)mask);
#else
    return (unsigned)((mask[0] & 1) | (mask[1] & 2));
#endif
}

SK_INLINE vmask sk_mask_splat(bool set)
{
    return (vmask){0} - (int64_t)set;
}

SK_INLINE vreal sk_select(vmask mask, vreal a, vreal b)
{
    return (vreal)((mask & (vmask)a) | (~mask & (vmask)b));
}

/* a * b + c, rounded once if SK_HAS_FMA. */
SK_INLINE vreal sk_fma(vreal a, vreal b, vreal c)
{
#if !SK_HAS_FMA
    return a * b + c;
#elif defined(SK_X86)
    return SK_X86(vfmaddpd)(a, b, c);
#else
    __asm__("fmla %0.2d, %1.2d, %2.2d" : "+w"(c) : "w"(a), "w"(b));
    return c;
#endif
}

/* These two give x where either is NaN. */
SK_INLINE vreal sk_clamp_lower(vreal x, vreal bound)
{
#ifdef SK_X86
    return SK_X86(maxpd)(bound, x);
#else
    return sk_select(sk_lt(x, bound), bound, x);
#endif
}

SK_INLINE vreal sk_clamp_upper(vreal x, vreal bound)
{
#ifdef SK_X86
    return SK_X86(minpd)(bound, x);
#else
    return sk_select(sk_lt(bound, x), bound, x);
#endif
}

SK_INLINE vreal sk_sqrt(vreal x)
{
#ifdef SK_X86
    return SK_X86(sqrtpd)(x);
#else
    SK_NEON("fsqrt", x);
    return x;
#endif
}

/* For x that is positive and finite. */
SK_INLINE vreal sk_inverse_sqrt(vreal x)
{
    return 1 / sk_sqrt(x);
}

/* Halves go to the even neighbour, as in R. */
SK_INLINE vreal sk_round(vreal x)
{
#ifdef __SSE4_1__
    return SK_X86(roundpd)(x, 8);
#elif defined(SK_X86)
    vreal size = sk_abs(x), rounded = sk_flip_sign(size + 0x1p52 - 0x1p52, (vbits)x);
    return sk_select(sk_lt(size, sk_splat(0x1p52)), rounded, x);
#else
    SK_NEON("frintn", x);
    return x;
#endif
}

SK_INLINE vreal sk_floor(vreal x)
{
#ifdef __SSE4_1__
    return SK_X86(roundpd)(x, 9);
#elif defined(SK_X86)
    vreal nearest = sk_round(x);
    return nearest - sk_select(sk_lt(x, nearest), sk_splat(1), sk_splat(0));
#else
    SK_NEON("frintm", x);
    return x;
#endif
}

/* x * 2^exponent, for an integer exponent within 2044 of zero. */
SK_INLINE vreal sk_scale(vreal x, vreal exponent)
{
    /* In two factors, since one could not reach the subnormal numbers or overflow. */
    vbits biased = (vbits)(exponent + (0x1p52 + 2046)), half = biased >> 1;
    return x * (vreal)(half << 52) * (vreal)((biased - half) << 52);
}

/* As sk_split, for x that is positive, finite and not subnormal. */
SK_INLINE vreal sk_split_normal(vreal x, vreal *exponent)
{
    vbits biased = ((vbits)x + (1ULL << 51)) >> 52;
    *exponent = (vreal)(biased | (vbits)sk_splat(0x1p52)) - (0x1p52 + 1023);
    return (vreal)((vbits)x - ((biased - 1023) << 52));
}

/* Writes x as fraction * 2^exponent, with the fraction in [0.75, 1.5). The exponent is -inf for 0,
 * inf for inf, and NaN for NaN or a negative x. */
SK_INLINE vreal sk_split(vreal x, vreal *exponent)
{
    vreal zero = sk_splat(0), infinity = sk_splat(SK_INFINITY);
    vmask tiny = sk_lt(x, sk_splat(0x1p-1022)), finite = sk_lt(x, infinity);
    if (!SK_UNLIKELY(sk_mask_bits(sk_or(tiny, sk_not(finite)))))
        return sk_split_normal(x, exponent);
    vreal fraction = sk_split_normal(sk_select(tiny, x * 0x1p54, x), exponent);
    vmask ordinary = sk_and(sk_lt(zero, x), finite);
    vreal limit = sk_select(sk_eq(x, zero), -infinity, sk_sqrt(x));
    *exponent = sk_select(ordinary, *exponent - sk_select(tiny, sk_splat(54), zero), limit);
    return sk_select(ordinary, fraction, sk_splat(1));
}
