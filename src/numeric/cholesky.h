/* Lower Cholesky factors, stored as square matrices by rows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Factors a symmetric matrix in place, from its lower triangle. False unless positive definite. */
bool cholesky_decompose(double *matrix, size_t n);

double cholesky_log_determinant(const double *factor, size_t n);

/* Makes L the factor of L (I + amount u u') L', for a unit vector u and an amount above -1.
 * `image` holds L u, and is overwritten. */
void cholesky_update(double *factor, size_t n, double *image, double amount);

/* x = L x, in place. */
static inline void cholesky_multiply(const double *factor, size_t n, double *x)
{
    for (size_t i = n; i-- > 0;) {
        double sum = 0;
        for (size_t j = 0; j <= i; j++)
            sum += factor[i * n + j] * x[j];
        x[i] = sum;
    }
}

/* Solves L z = x - center, and returns the squared length of z. */
static inline double cholesky_whiten(const double *factor, size_t n, const double *x,
                                     const double *center, double *z)
{
    double squares = 0;
    for (size_t i = 0; i < n; i++) {
        double residual = x[i] - center[i];
        for (size_t j = 0; j < i; j++)
            residual -= factor[i * n + j] * z[j];
        z[i] = residual / factor[i * n + i];
        squares += z[i] * z[i];
    }
    return squares;
}
