#include "numeric/ess.h"

#include <gsl/gsl_fft_halfcomplex.h>
#include <gsl/gsl_fft_real.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "numeric/sample.h"

/* A chain that mixes needs a few dozen lags, which direct sums give far sooner than an FFT. */
enum { LAG_BLOCK = 8, DIRECT_LAGS = 512 };

typedef double pair __attribute__((vector_size(2 * sizeof(double))));

/* Sums over all chains of x[i] * x[i + lag], worked out as they are asked for. */
typedef struct {
    const double *x;
    size_t chains, length, known;
    double direct[DIRECT_LAGS];
    double *transformed;
    bool failed;
} lag_products;

static pair load_pair(const double *x)
{
    pair p;
    memcpy(&p, x, sizeof p);
    return p;
}

static void add_lag_block(const double *x, size_t length, size_t first_lag, double *sums)
{
    pair total[LAG_BLOCK] = {0};
    size_t i = 0;
    for (; i + first_lag + LAG_BLOCK < length; i += 2) {
        pair here = load_pair(x + i);
#pragma GCC unroll 8
        for (size_t k = 0; k < LAG_BLOCK; k++)
            total[k] += here * load_pair(x + i + first_lag + k);
    }
#pragma GCC unroll 8
    for (size_t k = 0; k < LAG_BLOCK; k++)
        sums[k] += total[k][0] + total[k][1];
    for (size_t k = 0; k < LAG_BLOCK; k++)
        for (size_t j = i; j + first_lag + k < length; j++)
            sums[k] += x[j] * x[j + first_lag + k];
}

/* The least of 2^k, 5/4 2^k and 3/2 2^k that leaves room for every lag. */
static size_t padded_length(size_t length)
{
    size_t power = 4;
    while (power < length)
        power *= 2;
    size_t need = 2 * length;
    return power / 4 * 5 >= need   ? power / 4 * 5
           : power / 2 * 3 >= need ? power / 2 * 3
                                   : 2 * power;
}

static bool transform_all_lags(lag_products *p)
{
    size_t n = padded_length(p->length);
    double *power = p->transformed = calloc(n, sizeof *power), *wave = malloc(n * sizeof *wave);
    gsl_fft_real_wavetable *forward = gsl_fft_real_wavetable_alloc(n);
    gsl_fft_halfcomplex_wavetable *backward = gsl_fft_halfcomplex_wavetable_alloc(n);
    gsl_fft_real_workspace *work = gsl_fft_real_workspace_alloc(n);
    bool ok = power && wave && forward && backward && work;
    for (size_t c = 0; ok && c < p->chains; c++) {
        memcpy(wave, p->x + c * p->length, p->length * sizeof *wave);
        memset(wave + p->length, 0, (n - p->length) * sizeof *wave);
        ok = !gsl_fft_real_transform(wave, 1, n, forward, work);
        /* Past the first, real parts are at odd places, each followed by its imaginary part. */
        power[0] += wave[0] * wave[0];
        for (size_t i = 1; i < n; i++)
            power[(i - 1) | 1] += wave[i] * wave[i];
    }
    ok = ok && !gsl_fft_halfcomplex_inverse(power, 1, n, backward, work);
    gsl_fft_real_workspace_free(work);
    gsl_fft_halfcomplex_wavetable_free(backward);
    gsl_fft_real_wavetable_free(forward);
    free(wave);
    return ok;
}

static double lag_product(lag_products *p, size_t lag)
{
    if (lag >= DIRECT_LAGS) {
        if (!p->transformed && !p->failed)
            p->failed = !transform_all_lags(p);
        return p->failed ? NAN : p->transformed[lag];
    }
    for (; p->known <= lag; p->known += LAG_BLOCK)
        for (size_t c = 0; c < p->chains; c++)
            add_lag_block(p->x + c * p->length, p->length, p->known, p->direct + p->known);
    return p->direct[lag];
}

static double autocorrelation(lag_products *p, chain_variances v, size_t lag)
{
    return 1 - (v.within - lag_product(p, lag) / (double)(p->chains * p->length)) / v.pooled;
}

/* Geyer's initial monotone sequence, with the last even lag added for antithetic chains. */
static double autocorrelation_time(lag_products *p, chain_variances v)
{
    double even = 1, odd = autocorrelation(p, v, 1), ceiling = INFINITY, sum = 0;
    size_t lag = 0;
    while (lag + 5 < p->length && even + odd > 0) {
        ceiling = fmin(ceiling, even + odd);
        sum += ceiling;
        lag += 2;
        even = autocorrelation(p, v, lag);
        odd = autocorrelation(p, v, lag + 1);
    }
    if (lag == 0) /* no pair of lags could be used: posterior's cautious answer */
        return 2;
    return -1 + 2 * sum + (even > 0 || even + odd >= 0 ? even : 0);
}

chain_variances ess_compute_variances(const double *means, size_t chains, size_t length,
                                      double squares)
{
    double between = sample_compute_moments(means, chains).sd;
    return (chain_variances){squares / (double)(chains * (length - 1)),
                             squares / (double)(chains * length) + between * between};
}

double ess_compute_rhat(chain_variances v)
{
    return sqrt(v.pooled / v.within);
}

static double centre(double *x, size_t n)
{
    double origin = x[0];
    pair sum = {0};
    for (size_t i = n % 2; i < n; i += 2)
        sum += load_pair(x + i) - origin;
    double mean = origin + (sum[0] + sum[1]) / (double)n;
    for (size_t i = 0; i < n; i++)
        x[i] -= mean;
    return mean;
}

bool ess_estimate(double *x, size_t chains, size_t length, double *ess, double *rhat)
{
    *ess = *rhat = NAN;
    if (length < 2)
        return true;
    double *means = malloc(chains * sizeof *means);
    if (!means)
        return false;
    for (size_t c = 0; c < chains; c++)
        means[c] = centre(x + c * length, length);
    lag_products products = {.x = x, .chains = chains, .length = length};
    chain_variances v = ess_compute_variances(means, chains, length, lag_product(&products, 0));
    free(means);

    *rhat = ess_compute_rhat(v);
    if (length >= 3 && v.pooled > 0 && isfinite(v.pooled)) {
        double n = (double)(chains * length);
        *ess = n / fmax(autocorrelation_time(&products, v), 1 / log10(n));
    }
    free(products.transformed);
    return !products.failed;
}
