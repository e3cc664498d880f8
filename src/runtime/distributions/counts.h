/* The binomial distribution, and the Poisson as its limit. Both are drawn by inverting the CDF.
 *
 * With a small variance, we add up the probabilities from zero. With a larger one, we follow Giles
 * (2016): an asymptotic expansion maps a normal draw to the quantile, with a known bound on its
 * error, so its integer part is the exact answer unless it is within that bound of an integer.
 * The rare lane that is gets the CDF summed. So nothing is rejected, and nothing approximate. */
#pragma once

#include "runtime/distributions/lanes.h"
#include "runtime/distributions/normal.h"

#define SK_EXPANSION_FROM 6.0 /* the variance */
enum { SK_SEARCH_STRIDE = 4, SK_SEARCH_END = 48 /* which no draw reaches */ };

/* A distribution with p at most 1/2. The Poisson has p = 0. Then
 * P(k + 1) / P(k) = (mean - k p) / ((k + 1) (1 - p)). */
typedef struct {
    double mean, p, trials;
} sk_count_distribution;

/* log(k!) less k log(k) - k. */
static inline double sk_log_factorial_rest(double k)
{
    if (k >= SK_STIRLING_FROM)
        return sk_stirling_error(sk_splat(k))[0] + 0.5 * log(k) + SK_HALF_LOG_2PI;
    static const double small[SK_STIRLING_FROM] = {0,
                                                   1,
                                                   1.3068528194400546,
                                                   1.495922603223726,
                                                   1.6328763858683832,
                                                   1.7403021806115442,
                                                   1.828694396641771,
                                                   1.9037903176782212};
    return small[(int)k];
}

/* k log(k / mean) - (k - mean), given the gap k - mean. */
static inline double sk_deviance(double k, double mean, double gap)
{
    return k > 0 ? k * log1p(gap / mean) - gap : mean;
}

/* In Loader's (2000) form, which has no large terms to cancel. */
static inline double sk_count_probability(sk_count_distribution distribution, double k)
{
    double negative_log =
        sk_deviance(k, distribution.mean, k - distribution.mean) + sk_log_factorial_rest(k);
    if (distribution.p > 0)
        negative_log +=
            sk_deviance(distribution.trials - k, distribution.trials - distribution.mean,
                        distribution.mean - k) +
            sk_log_factorial_rest(distribution.trials - k) -
            sk_log_factorial_rest(distribution.trials);
    return exp(-negative_log);
}

/* P(k + direction) / P(k), or a number below 0 past the last count. */
static inline double sk_count_ratio(sk_count_distribution distribution, double k, double direction)
{
    return direction > 0
               ? (distribution.mean - k * distribution.p) / ((k + 1) * (1 - distribution.p))
               : k * (1 - distribution.p) / (distribution.mean - (k - 1) * distribution.p);
}

/* The quantile at the normal deviate z, from a nearby guess. Works in z's own tail. */
SK_NOINLINE double sk_count_exact_quantile(sk_count_distribution distribution, double z,
                                           double guess)
{
    double outward = z > 0 ? 1 : -1, target = 0.5 * erfc(fabs(z) * SK_SQRT_HALF);
    double k = guess < 0 ? 0 : guess > distribution.trials ? distribution.trials : guess;
    double at = sk_count_probability(distribution, k), beyond = 0, term = at, j = k;
    while ((term *= sk_count_ratio(distribution, j, outward)) > beyond * 1e-16) {
        beyond += term;
        j += outward;
    }
    while (beyond > target && (term = at * sk_count_ratio(distribution, k, outward)) > 0) {
        at = term;
        beyond -= at;
        k += outward;
    }
    while (beyond + at < target && (term = at * sk_count_ratio(distribution, k, -outward)) > 0) {
        beyond += at;
        at = term;
        k -= outward;
    }
    return k;
}

/* The quantile at the normal deviate z, less the mean and before rounding down, by Cornish and
 * Fisher's expansion. tests/runtime/test_counts.c checks the bound on its error. */
SK_INLINE vreal sk_count_expansion(vreal variance, vreal p, vreal z, vreal *error)
{
    vreal inverse = sk_inverse_sqrt(variance), sd = variance * inverse, square = z * z;
    vreal skew = sk_fma(p, sk_splat(-2), sk_splat(1)), pq = sk_fma(-p, p, p);
    vreal first =
        sk_fma(skew, sk_fma(square, sk_splat(1.0 / 6), sk_splat(-1.0 / 6)), sk_splat(0.5));
    vreal second = z * sk_fma(square, sk_fma(pq, sk_splat(-2.0 / 72), sk_splat(-1.0 / 72)),
                              sk_fma(pq, sk_splat(14.0 / 72), sk_splat(-2.0 / 72)));
    vreal third = sk_fma(square, sk_fma(square, sk_splat(3.0 / 1620), sk_splat(7.0 / 1620)),
                         sk_splat(-16.0 / 1620)) *
                  (skew * (pq + 2));
    *error =
        sk_fma(square * square, square * 0.0012, sk_splat(0.03)) * (inverse * inverse * inverse);
    return sk_fma(sd, z, sk_fma(sk_fma(third, inverse, second), inverse, first));
}

/* Sets `ambiguous` where the result may not be the exact quantile. */
SK_INLINE vreal sk_count_quantile(vreal mean, vreal p, vreal z, vmask *ambiguous)
{
    vreal error,
        integer_part = sk_floor(mean); /* kept apart, or a huge mean would swamp the fraction */
    vreal rest = sk_count_expansion(sk_fma(-mean, p, mean), p, z, &error) + (mean - integer_part);
    *ambiguous = sk_lt(sk_abs(rest - sk_round(rest)), error);
    return integer_part + sk_floor(rest);
}

SK_INLINE vmask sk_count_is_wide(vreal mean, vreal p)
{
    return sk_ge(sk_fma(-mean, p, mean), sk_splat(SK_EXPANSION_FROM));
}

/* A vector's search: P(k) is P(k - 1) (first / k - odds), and `left` is what the probabilities so
 * far leave of a uniform draw. */
typedef struct {
    vreal left, probability, first, odds;
} sk_count_search;

/* Takes the next few steps, from k. */
SK_INLINE vreal sk_count_advance(sk_count_search *search, int k, vreal count)
{
#define SK_INVERSES(k) 1.0 / ((k) + 1), 1.0 / ((k) + 2), 1.0 / ((k) + 3), 1.0 / ((k) + 4)
    static const double inverse[SK_SEARCH_END] = {
        SK_INVERSES(0),  SK_INVERSES(4),  SK_INVERSES(8),  SK_INVERSES(12),
        SK_INVERSES(16), SK_INVERSES(20), SK_INVERSES(24), SK_INVERSES(28),
        SK_INVERSES(32), SK_INVERSES(36), SK_INVERSES(40), SK_INVERSES(44)};
#pragma GCC unroll 4
    for (int i = 0; i < SK_SEARCH_STRIDE; i++) {
        count = sk_add_where(sk_gt(search->left, sk_splat(0)), count, sk_splat(1));
        search->probability *= sk_fma(search->first, sk_splat(inverse[k + i]), -search->odds);
        search->left -= search->probability;
    }
    return count;
}

/* Adds to the narrow lanes their draws. Each pass runs over a list of the vectors that
 * still need it, so that their work overlaps and no branch depends on a draw. */
SK_INLINE void sk_search_counts(sk_rng *restrict generator, int vectors, vreal *restrict out,
                                const vreal *mean, const vreal *p, const vreal *trials,
                                bool binomial)
{
    sk_count_search search[SK_BLOCK / SK_LANES];
    int pending[SK_BLOCK / SK_LANES], count = 0;
    for (int v = 0; v < vectors; v++) {
        /* Just short of uniform, so that rounding in the sum cannot leave it above them all. */
        vreal u = sk_uniform(generator) * (1 - 0x1p-46), zero = sk_splat(0);
        vmask narrow = sk_not(sk_count_is_wide(mean[v], binomial ? p[v] : zero));
        search[v].left = sk_or_zero(narrow, u);
        pending[count] = v;
        count += sk_any(sk_and(narrow, sk_gt(u, 1 - mean[v]))); /* P(0) is at least 1 - mean */
    }
    for (int i = 0; i < count; i++) {
        int v = pending[i];
        vreal scale = binomial ? 1 / (1 - p[v]) : sk_splat(1);
        search[v].odds = binomial ? p[v] * scale : sk_splat(0);
        search[v].first = sk_fma(mean[v], scale, search[v].odds);
        search[v].probability = binomial ? trials[v] * sk_log1p(-p[v]) : -mean[v];
    }
    for (int i = 0; i < count; i++) {
        sk_count_search *s = &search[pending[i]];
        s->probability = sk_or_zero(sk_gt(s->left, sk_splat(0)),
                                    sk_exp(sk_clamp_lower(s->probability, sk_splat(-40))));
        s->left -= s->probability;
    }
    for (int k = 0; count && k < SK_SEARCH_END; k += SK_SEARCH_STRIDE) {
        int retained = 0;
        for (int i = 0; i < count; i++) {
            int v = pending[retained] = pending[i];
            out[v] = sk_count_advance(&search[v], k, out[v]);
            retained += sk_any(sk_gt(search[v].left, sk_splat(0)));
        }
        count = retained;
    }
}

/* Draws the wide lanes, and leaves the others. */
SK_INLINE void sk_expand_counts(sk_rng *restrict generator, int vectors, vreal *restrict out,
                                const vreal *mean, const vreal *p, const vreal *trials,
                                bool binomial)
{
    vreal z[SK_BLOCK / SK_LANES];
    sk_lane_set ambiguous;
    ambiguous.count = 0;
    sk_draw_normal(generator, vectors, z);
    for (int v = 0; v < vectors; v++) {
        vreal lane_p = binomial ? p[v] : sk_splat(0);
        vmask close, wide = sk_count_is_wide(mean[v], lane_p);
        out[v] = sk_select(wide, sk_count_quantile(mean[v], lane_p, z[v], &close), out[v]);
        sk_lanes_add(&ambiguous, v, sk_and(close, wide));
    }
    while (ambiguous.count) {
        int index = sk_lanes_take(&ambiguous), v = index / SK_LANES, lane = index % SK_LANES;
        sk_count_distribution distribution = {mean[v][lane], binomial ? p[v][lane] : 0,
                                              binomial ? trials[v][lane] : SK_INFINITY};
        if (distribution.mean < 0x1p52 && distribution.p >= 0)
            out[v][lane] = sk_count_exact_quantile(distribution, z[v][lane], out[v][lane]);
    }
}

SK_NOINLINE void sk_draw_poisson(sk_rng *restrict generator, int vectors, vreal *restrict out,
                                 const vreal *mean)
{
    vmask some_wide = sk_mask_splat(false), all_wide = sk_mask_splat(true);
    for (int v = 0; v < vectors; v++) {
        vmask wide = sk_count_is_wide(mean[v], sk_splat(0));
        some_wide = sk_or(some_wide, wide);
        all_wide = sk_and(all_wide, wide);
        out[v] = sk_splat(0);
    }
    if (!sk_all(all_wide))
        sk_search_counts(generator, vectors, out, mean, NULL, NULL, false);
    if (sk_any(some_wide))
        sk_expand_counts(generator, vectors, out, mean, NULL, NULL, false);
}

/* Counts the rarer of successes and failures. */
SK_NOINLINE void sk_draw_binomial(sk_rng *restrict generator, int vectors, vreal *restrict out,
                                  const vreal *trials, const vreal *probability)
{
    vreal mean[SK_BLOCK / SK_LANES], p[SK_BLOCK / SK_LANES], max_probability = sk_splat(0);
    vmask some_wide = sk_mask_splat(false), all_wide = sk_mask_splat(true);
    for (int v = 0; v < vectors; v++) {
        max_probability = sk_clamp_lower(max_probability, probability[v]);
        p[v] = sk_clamp_upper(probability[v], 1 - probability[v]);
        mean[v] = trials[v] * p[v];
        vmask wide = sk_count_is_wide(mean[v], p[v]);
        some_wide = sk_or(some_wide, wide);
        all_wide = sk_and(all_wide, wide);
        out[v] = sk_splat(0);
    }
    if (!sk_all(all_wide))
        sk_search_counts(generator, vectors, out, mean, p, trials, true);
    if (sk_any(some_wide))
        sk_expand_counts(generator, vectors, out, mean, p, trials, true);
    if (sk_any(sk_gt(max_probability, sk_splat(0.5))))
        for (int v = 0; v < vectors; v++)
            out[v] = sk_select(sk_gt(probability[v], sk_splat(0.5)), trials[v] - out[v], out[v]);
}
