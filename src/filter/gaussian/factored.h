/* A normal distribution whose covariance is stored as U D U', with U unit upper triangular. Nothing
 * is ever subtracted from a variance, so a nearly diffuse start and a state without noise are both
 * safe. The functions are inlined so that a caller with one state gets code for one state. */
#pragma once

#include <stddef.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef struct {
    double *mean, *u, *d;
} factored_normal;

/* Sets `projected` to U'h, and returns h'Ph. */
ALWAYS_INLINE double factored_project(const factored_normal *x, size_t n, const double *h,
                                      double *projected)
{
    double variance = 0;
    for (size_t j = 0; j < n; j++) {
        double sum = h[j];
        for (size_t i = 0; i < j; i++)
            sum += x->u[i * n + j] * h[i];
        projected[j] = sum;
        variance += x->d[j] * (sum * sum);
    }
    return variance;
}

/* The covariance after observing h'x with noise of the given variance (Bierman 1977). Sets `gain`
 * to Ph, and returns the variance of the observation. */
ALWAYS_INLINE double factored_observe(const factored_normal *x, size_t n, const double *h,
                                      double variance, double *gain)
{
    factored_project(x, n, h, gain);
    for (size_t j = 0; j < n; j++) {
        double projected = gain[j], scaled = x->d[j] * projected;
        double total = variance + x->d[j] * (projected * projected);
        double correction = j > 0 && variance > 0 ? -projected / variance : 0;
        for (size_t i = 0; i < j; i++) {
            double u = x->u[i * n + j];
            x->u[i * n + j] = u + gain[i] * correction;
            gain[i] += u * scaled;
        }
        if (total > 0)
            x->d[j] *= variance / total;
        gain[j] = scaled;
        variance = total;
    }
    return variance;
}

/* The covariance of A x + G z for q standard normals z (Thornton and Bierman 1975). `workspace`
 * holds (n + 1) (n + q) numbers. */
ALWAYS_INLINE void factored_predict(const factored_normal *x, size_t n, size_t q, const double *a,
                                    const double *g, double *workspace)
{
    size_t width = n + q;
    double *weights = workspace + n * width;
    for (size_t i = 0; i < n; i++) {
        factored_project(x, n, a + i * n, workspace + i * width);
        for (size_t k = 0; k < q; k++)
            workspace[i * width + n + k] = g[i * q + k];
    }
    for (size_t k = 0; k < width; k++)
        weights[k] = k < n ? x->d[k] : 1;
    for (size_t j = n; j-- > 0;) {
        const double *pivot = workspace + j * width;
        double variance = 0;
        for (size_t k = width; k-- > 0;)
            variance += weights[k] * (pivot[k] * pivot[k]);
        x->d[j] = variance;
        for (size_t i = 0; i < j; i++) {
            double *row = workspace + i * width, covariance = 0;
            for (size_t k = 0; k < width; k++)
                covariance += weights[k] * row[k] * pivot[k];
            double u = x->u[i * n + j] = variance > 0 ? covariance / variance : 0;
            for (size_t k = 0; k < width; k++)
                row[k] -= u * pivot[k];
        }
    }
}

ALWAYS_INLINE double compute_dot_product(size_t n, const double *a, const double *b)
{
    double sum = n ? a[0] * b[0] : 0;
    for (size_t i = 1; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}
