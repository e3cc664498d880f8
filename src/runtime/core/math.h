/* Mathematical functions on vectors. Those that sit in the filter's inner loops are inline, and the
 * rest are SLEEF's. The polynomials interpolate at Chebyshev nodes. */
#pragma once

#include <math.h>

#include "runtime/core/vector.h"

#define SK_LOG_2 0.6931471805599453
#define SK_SQRT_HALF 0.7071067811865476
#define SK_PI 3.141592653589793
#define SK_HALF_LOG_2PI 0.9189385332046728

#define SK_FROM_SLEEF(ours, name, accuracy)                                                        \
    __attribute__((const)) vreal SK_SLEEF(name, accuracy)(vreal);                                  \
    SK_INLINE vreal ours(vreal x)                                                                  \
    {                                                                                              \
        return SK_SLEEF(name, accuracy)(x);                                                        \
    }
SK_FROM_SLEEF(sk_sin, sin, u35)
SK_FROM_SLEEF(sk_cos, cos, u35)
SK_FROM_SLEEF(sk_tan, tan, u35)
SK_FROM_SLEEF(sk_tanh, tanh, u35)
SK_FROM_SLEEF(sk_atan, atan, u35)
SK_FROM_SLEEF(sk_general_lgamma, lgamma, u10)
__attribute__((const)) vreal SK_SLEEF(pow, u10)(vreal, vreal);

/* c[0] + c[1] x + ..., as two chains in x^2 that run side by side. */
SK_INLINE vreal sk_polynomial(vreal x, const double *c, int terms)
{
    vreal square = x * x, last = sk_splat(c[terms - 1]), other = sk_splat(c[terms - 2]);
#pragma GCC unroll 16
    for (int i = terms - 3; i >= 0; i -= 2) {
        last = sk_fma(last, square, sk_splat(c[i]));
        if (i > 0)
            other = sk_fma(other, square, sk_splat(c[i - 1]));
    }
    return terms % 2 ? sk_fma(other, x, last) : sk_fma(last, x, other);
}
#define SK_POLYNOMIAL(x, c) sk_polynomial(x, c, (int)(sizeof(c) / sizeof *(c)))

/* These two give NaN where either argument is. */
SK_INLINE vreal sk_min(vreal a, vreal b)
{
    return sk_select(sk_eq(b, b), sk_clamp_upper(a, b), b);
}

SK_INLINE vreal sk_max(vreal a, vreal b)
{
    return sk_select(sk_eq(b, b), sk_clamp_lower(a, b), b);
}

SK_INLINE vreal sk_clamp(vreal x, vreal lower, vreal upper)
{
    return sk_clamp_upper(sk_clamp_lower(x, lower), upper);
}

SK_INLINE vreal sk_ceil(vreal x)
{
    return -sk_floor(-x);
}

/* Has the sign of y, as in R. */
SK_INLINE vreal sk_mod(vreal x, vreal y)
{
    vreal zero = sk_splat(0), quotient = sk_floor(x / y);
    vreal rest = sk_select(sk_eq(quotient, zero), x, sk_fma(-quotient, y, x));
    return sk_select(sk_lt(sk_flip_sign(rest, (vbits)y), zero), rest + y, rest);
}

/* exp(r) - 1 for |r| up to log(2) / 2. */
SK_INLINE vreal sk_expm1_reduced(vreal r)
{
    static const double c[] = {0.5000000000000001,     0.16666666666666669,
                               0.04166666666662413,    0.008333333333330062,
                               0.0013888888917213717,  0.00019841269863053618,
                               2.4801521295954376e-05, 2.7557268459997064e-06,
                               2.7620088445409746e-07, 2.510038549551032e-08};
    return sk_fma(r * r, SK_POLYNOMIAL(r, c), r);
}

/* x - k log(2), in two steps of which the first is exact. */
SK_INLINE vreal sk_subtract_log_2_multiple(vreal x, vreal k)
{
    return sk_fma(k, sk_splat(-0x1.a39ef35793c76p-33), sk_fma(k, sk_splat(-0x1.62e42feep-1), x));
}

/* Writes exp(x) as (1 + result) * 2^exponent. */
SK_INLINE vreal sk_exp_parts(vreal x, vreal *exponent)
{
    *exponent = sk_fma(x, sk_splat(1 / SK_LOG_2), sk_splat(0x1.8p52)) - 0x1.8p52;
    return sk_expm1_reduced(sk_subtract_log_2_multiple(x, *exponent));
}

SK_INLINE vreal sk_exp(vreal x)
{
    x = sk_clamp(x, sk_splat(-750), sk_splat(710));
#if SK_LANES == 8
    /* Two registers hold the powers 2^(i / 16), which halves the polynomial. */
    static const double powers[16] __attribute__((aligned(64))) = {1.0,
                                                                   1.0442737824274138,
                                                                   1.0905077326652577,
                                                                   1.1387886347566916,
                                                                   1.189207115002721,
                                                                   1.241857812073484,
                                                                   1.2968395546510096,
                                                                   1.3542555469368927,
                                                                   1.4142135623730951,
                                                                   1.4768261459394993,
                                                                   1.5422108254079407,
                                                                   1.6104903319492543,
                                                                   1.681792830507429,
                                                                   1.7562521603732995,
                                                                   1.8340080864093424,
                                                                   1.9152065613971474};
    static const double c[] = {0.5, 0.16666666665301144, 0.041666666664959766, 0.008333449724528355,
                               0.0013889034377693012};
    vreal sixteenths = sk_fma(x, sk_splat(1 / SK_LOG_2), sk_splat(0x1.8p48));
    vreal power = sk_lookup(powers, (vbits)sixteenths), k = sixteenths - 0x1.8p48;
    vreal r = sk_subtract_log_2_multiple(x, k);
    return sk_scale(sk_fma(sk_fma(SK_POLYNOMIAL(r, c), r, sk_splat(1)), r * power, power), k);
#else
    vreal exponent, rest = sk_exp_parts(x, &exponent);
    return sk_scale(rest + 1, exponent);
#endif
}

SK_INLINE vreal sk_expm1(vreal x)
{
    vreal exponent, rest = sk_exp_parts(sk_clamp(x, sk_splat(-40), sk_splat(710)), &exponent);
    vreal half = sk_scale(sk_splat(0.5), exponent); /* the full power could overflow too soon */
    return sk_fma(half, rest, half - 0.5) * 2;
}

/* log(1 + f) for f in [-0.25, 0.5], as 2 atanh(f / (2 + f)). */
SK_INLINE vreal sk_log1p_reduced(vreal f)
{
    static const double c[] = {0.6666666666666693,  0.3999999999934565,  0.2857142883267973,
                               0.22222183180681265, 0.18184588603804439, 0.15284232657100633,
                               0.15113680893531198};
    vreal s = f / (f + 2), z = s * s;
    return sk_fma(s, sk_fma(z, SK_POLYNOMIAL(z, c), -f), f);
}

SK_INLINE vreal sk_log(vreal x)
{
    vreal exponent, fraction = sk_split(x, &exponent);
    return sk_fma(exponent, sk_splat(SK_LOG_2), sk_log1p_reduced(fraction - 1));
}

/* For x known to be positive, finite and not subnormal. */
SK_INLINE vreal sk_log_normal(vreal x)
{
    vreal exponent, fraction = sk_split_normal(x, &exponent);
    return sk_fma(exponent, sk_splat(SK_LOG_2), sk_log1p_reduced(fraction - 1));
}

SK_INLINE vreal sk_log1p(vreal x)
{
    vreal exponent, fraction = sk_split(x + 1, &exponent);
    vreal f = sk_select(sk_eq(exponent, sk_splat(0)), x, fraction - 1);
    return sk_fma(exponent, sk_splat(SK_LOG_2), sk_log1p_reduced(f));
}

/* The rounding error of a * b. */
SK_INLINE vreal sk_product_error(vreal a, vreal b)
{
    if (SK_HAS_FMA)
        return sk_fma(a, b, -(a * b));
    vreal a_top = (vreal)((vbits)a >> 27 << 27), b_top = (vreal)((vbits)b >> 27 << 27);
    return a_top * b_top - a * b + a_top * (b - b_top) + (a - a_top) * b;
}

/* The fast path's error grows with y, and it would miss results that should be exact. */
SK_INLINE vreal sk_pow(vreal x, vreal y)
{
    vreal exponent, fraction = sk_split(x, &exponent), doublings = y * exponent;
    vreal whole = sk_round(doublings), part = doublings - whole + sk_product_error(y, exponent);
    vreal more,
        rest = sk_exp_parts(sk_fma(y, sk_log1p_reduced(fraction - 1), part * SK_LOG_2), &more);
    vreal result = sk_scale(rest + 1, whole + more);
    vmask quick = sk_and(sk_lt(sk_abs(y), sk_splat(8)), sk_ne(y + y, sk_round(y + y)));
    quick = sk_and(quick, sk_lt(sk_abs(doublings), sk_splat(2000)));
    if (sk_all(quick))
        return result;
    /* An empty compartment is common enough to justify a fast path. */
    vmask zero = sk_and(sk_eq(x, sk_splat(0)), sk_gt(y, sk_splat(0)));
    return sk_select(quick, result, sk_all(sk_or(quick, zero)) ? x : SK_SLEEF(pow, u10)(x, y));
}

/* exp(x^2) erfc(x) for x in [0, 1e150], after Shepherd and Laframboise (1981): times 1 + 2 x, it is
 * smooth in (x - 4) / (x + 4). */
SK_INLINE vreal sk_scaled_erfc(vreal x)
{
    static const double c[] = {
        1.2329951186255526,      -0.1396211168405625,    0.015379652102610162,
        0.0680970542546862,      -0.10103906603585294,   0.09373283499865172,
        -0.06633036582050367,    0.0371675155318432,     -0.01619773397992426,
        0.005031970032548695,    -0.0007577737141838885, -0.00019925700412184815,
        0.0001506231178516207,   -2.439811794207995e-05, -1.1225140354449658e-05,
        5.707239573693257e-06,   2.980596055322769e-07,  -8.218020654813044e-07,
        7.111912428010423e-08,   1.0683442926744586e-07, -1.6357383982124768e-08,
        -1.2544825403855518e-08, 1.5712153638319064e-09, 9.655408225482863e-10};
    return SK_POLYNOMIAL((x - 4) / (x + 4), c) / sk_fma(x, sk_splat(2), sk_splat(1));
}

SK_NOINLINE __attribute__((const)) vreal sk_erfc(vreal x)
{
    vreal size = sk_clamp_upper(sk_abs(x), sk_splat(28)), scaled = sk_scaled_erfc(size);
    vreal tail = sk_fma(scaled, -sk_product_error(size, size), scaled) * sk_exp(-(size * size));
    return sk_select(sk_lt(x, sk_splat(0)), 2 - tail, tail);
}

enum { SK_STIRLING_FROM = 8 };

/* lgamma(x) less (x - 1/2) log(x) - x + log(2 pi) / 2, from SK_STIRLING_FROM up. */
SK_INLINE vreal sk_stirling_error(vreal x)
{
    static const double c[] = {0.0833333333333333,    -0.002777777777606244,
                               0.0007936506649488252, -0.0005952025951802712,
                               0.0008372834512071336, -0.0016526004455595122};
    vreal inverse = 1 / x;
    return inverse * SK_POLYNOMIAL(inverse * inverse, c);
}

/* Near its zeros at 1 and 2, the error is small absolutely but not relatively. */
SK_NOINLINE __attribute__((const)) vreal sk_lgamma(vreal x)
{
    vmask small = sk_lt(x, sk_splat(SK_STIRLING_FROM));
    vreal shifted = sk_select(small, x + (double)SK_STIRLING_FROM, x);
    vreal result = sk_fma(shifted - 0.5, sk_log_normal(shifted) - 1,
                          sk_stirling_error(shifted) + (SK_HALF_LOG_2PI - 0.5));
    if (sk_any(small)) {
        vreal ends = x * (x + 7); /* x (x + 1) ... (x + 7), in pairs from the outside */
        result -= sk_or_zero(small, sk_log_normal(ends * (ends + 6) * (ends + 10) * (ends + 12)));
        result = sk_or_zero(sk_ne(sk_abs(x - 1.5), sk_splat(0.5)), result);
    }
    vmask ordinary = sk_and(sk_gt(x, sk_splat(1e-300)), sk_lt(x, sk_splat(1e300)));
    return SK_UNLIKELY(!sk_all(ordinary)) ? sk_select(ordinary, result, sk_general_lgamma(x))
                                          : result;
}

/* lgamma(a + n) - lgamma(a), without the cancellation when a is large. */
SK_NOINLINE __attribute__((const)) vreal sk_log_rising(vreal a, vreal n)
{
    vreal end = a + n, result = sk_splat(0);
    vmask large = sk_ge(sk_clamp_upper(a, end), sk_splat(SK_STIRLING_FROM));
    if (sk_any(large))
        result = sk_fma(a - 0.5, sk_log1p(n / a), n * (sk_log(end) - 1)) +
                 (sk_stirling_error(end) - sk_stirling_error(a));
    return sk_all(large) ? result : sk_select(large, result, sk_lgamma(end) - sk_lgamma(a));
}
