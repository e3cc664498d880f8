/* Goodness of fit, for testing samplers. */
#pragma once

#include "unit.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>

#include "runtime/distributions.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { VECTORS = SK_BLOCK / SK_LANES, BINS = 64 };

/* Thousands of fits are tested, and together they should fail by chance less than once in 1,000. */
static const double significance = 1e-7;

static inline sk_rng create_rng(uint64_t seed)
{
    sk_rng rng;
    sk_rng_seed(&rng, sk_key_from_seed(seed), 0);
    return rng;
}

typedef struct {
    double count[BINS], total;
} histogram;

/* Equal on the logistic scale, so that the tails get bins of their own. */
static inline double get_bin_edge(int bin)
{
    return bin == 0 ? 0 : bin == BINS ? 1 : 1 / (1 + exp(14.0 * (0.5 - (double)bin / BINS)));
}

/* Adds a value that should be uniform: a draw's CDF. */
static inline void histogram_add(histogram *h, double u)
{
    assert_true(u >= -1e-9 && u <= 1 + 1e-9);
    double place = u <= 0 ? 0 : u >= 1 ? BINS : BINS * (0.5 + log(u / (1 - u)) / 14);
    h->count[(int)fmin(fmax(place, 0), BINS - 1)]++;
    h->total++;
}

/* Pearson's test, with neighbours merged until they expect enough. */
static inline double p_value(const double *observed, const double *expected, int cells)
{
    double statistic = 0, seen = 0, due = 0, left = 0;
    int groups = 0;
    for (int i = 0; i < cells; i++)
        left += expected[i];
    for (int i = 0; i < cells; i++) {
        seen += observed[i];
        due += expected[i];
        left -= expected[i];
        if ((due >= 30 && left >= 30) || i == cells - 1) {
            statistic += (seen - due) * (seen - due) / due;
            groups++;
            seen = due = 0;
        }
    }
    return groups > 1 ? gsl_cdf_chisq_Q(statistic, groups - 1) : 1;
}

static inline double histogram_p_value(const histogram *h)
{
    double expected[BINS];
    for (int bin = 0; bin < BINS; bin++)
        expected[bin] = h->total * (get_bin_edge(bin + 1) - get_bin_edge(bin));
    return p_value(h->count, expected, BINS);
}

static inline void fill(vreal *block, double x)
{
    for (int v = 0; v < VECTORS; v++)
        block[v] = sk_splat(x);
}

/* Block lengths in turn: odd ones and single vectors take paths of their own. */
static inline int vectors_in_round(int round)
{
    static const int lengths[] = {VECTORS, 1, VECTORS - 1, 2, 3, VECTORS};
    return lengths[round % COUNT(lengths)];
}

static const double extreme_values[] = {
    NAN, -INFINITY, INFINITY, -1e300, -3, -0.5, 0, 5e-324, 1e-300, 0.5, 1, 2.5, 40.5, 1e15, 1e300};
