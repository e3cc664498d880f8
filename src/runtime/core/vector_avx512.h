/* The operations of vector.h on AVX-512. vector_narrow.h says what each means. */
#pragma once

#define SK_HAS_FMA 1
#define SK_SLEEF(name, accuracy) Sleef_##name##d8_##accuracy##avx512f

typedef unsigned char vmask;

enum { SK_ALL_LANES = 255, SK_CURRENT_ROUNDING = 4 };

#define SK_COMPARE(a, b, test)                                                                     \
    __builtin_ia32_cmppd512_mask(a, b, test, SK_ALL_LANES, SK_CURRENT_ROUNDING)
#define SK_UNARY(instruction, x) __asm__(instruction " %1, %0" : "=v"(x) : "v"(x))
#define SK_BINARY(instruction, a, b) __asm__(instruction " %2, %1, %0" : "=v"(a) : "v"(a), "v"(b))

SK_INLINE vmask sk_lt(vreal a, vreal b)
{
    return SK_COMPARE(a, b, 17);
}

SK_INLINE vmask sk_le(vreal a, vreal b)
{
    return SK_COMPARE(a, b, 18);
}

SK_INLINE vmask sk_eq(vreal a, vreal b)
{
    return SK_COMPARE(a, b, 0);
}

SK_INLINE vmask sk_ne(vreal a, vreal b)
{
    return SK_COMPARE(a, b, 4);
}

SK_INLINE vmask sk_and(vmask a, vmask b)
{
    return __builtin_ia32_kandqi(a, b);
}

SK_INLINE vmask sk_or(vmask a, vmask b)
{
    return __builtin_ia32_korqi(a, b);
}

SK_INLINE vmask sk_and_not(vmask a, vmask b)
{
    return __builtin_ia32_kandnqi(b, a);
}

SK_INLINE vreal sk_add_where(vmask mask, vreal x, vreal term)
{
    __asm__("vaddpd %2, %0, %0%{%1%}" : "+v"(x) : "Yk"(mask), "vm"(term));
    return x;
}

SK_INLINE vmask sk_not(vmask mask)
{
    return __builtin_ia32_knotqi(mask);
}

SK_INLINE unsigned sk_mask_bits(vmask mask)
{
    return mask;
}

SK_INLINE vmask sk_mask_splat(bool set)
{
    return set ? SK_ALL_LANES : 0;
}

SK_INLINE vreal sk_select(vmask mask, vreal a, vreal b)
{
#ifdef __clang__
    return __builtin_ia32_selectpd_512(mask, a, b);
#else
    return __builtin_ia32_movapd512_mask(a, b, mask);
#endif
}

SK_INLINE vreal sk_fma(vreal a, vreal b, vreal c)
{
    return __builtin_ia32_vfmaddpd512_mask(a, b, c, SK_ALL_LANES, SK_CURRENT_ROUNDING);
}

SK_INLINE vreal sk_clamp_lower(vreal x, vreal bound)
{
    SK_BINARY("vmaxpd", bound, x);
    return bound;
}

SK_INLINE vreal sk_clamp_upper(vreal x, vreal bound)
{
    SK_BINARY("vminpd", bound, x);
    return bound;
}

SK_INLINE vreal sk_sqrt(vreal x)
{
    SK_UNARY("vsqrtpd", x);
    return x;
}

/* The estimate has 14 bits, and one step of fourth order gives the rest. */
SK_INLINE vreal sk_inverse_sqrt(vreal x)
{
    vreal root = x;
    SK_UNARY("vrsqrt14pd", root);
    vreal error = sk_fma(-(x * root), root, sk_splat(1));
    vreal series = sk_fma(error, sk_fma(error, sk_splat(0.3125), sk_splat(0.375)), sk_splat(0.5));
    return sk_fma(root * error, series, root);
}

SK_INLINE vreal sk_round(vreal x)
{
    SK_UNARY("vrndscalepd $8,", x);
    return x;
}

SK_INLINE vreal sk_floor(vreal x)
{
    SK_UNARY("vrndscalepd $9,", x);
    return x;
}

/* table[index % 16], from an aligned table. Only this width has it. */
SK_INLINE vreal sk_lookup(const double *table, vbits index)
{
    const vreal *halves = (const vreal *)table;
    __asm__("vpermi2pd %2, %1, %0" : "+v"(index) : "v"(halves[0]), "v"(halves[1]));
    return (vreal)index;
}

/* Here the exponent is first rounded down. */
SK_INLINE vreal sk_scale(vreal x, vreal exponent)
{
    SK_BINARY("vscalefpd", x, exponent);
    return x;
}

SK_INLINE vreal sk_split(vreal x, vreal *exponent)
{
    vreal fraction = x;
    SK_UNARY("vgetmantpd $15,", fraction);
    vreal shift = fraction;
    SK_UNARY("vgetexppd", shift);
    SK_UNARY("vgetexppd", x);
    *exponent = x - shift;
    return fraction;
}

SK_INLINE vreal sk_split_normal(vreal x, vreal *exponent)
{
    return sk_split(x, exponent);
}
