#include "numeric/cholesky.h"

#include <gsl/gsl_linalg.h>
#include <math.h>

bool cholesky_decompose(double *matrix, size_t n)
{
    if (n == 0)
        return true;
    gsl_matrix_view view = gsl_matrix_view_array(matrix, n, n);
    return gsl_linalg_cholesky_decomp1(&view.matrix) == GSL_SUCCESS &&
           isfinite(cholesky_log_determinant(matrix, n));
}

double cholesky_log_determinant(const double *factor, size_t n)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += log(factor[i * n + i]);
    return sum;
}

void cholesky_update(double *factor, size_t n, double *image, double amount)
{
    for (size_t j = 0; j < n; j++) {
        double ratio = image[j] / factor[j * n + j];
        double growth = 1 + amount * ratio * ratio;
        double root = sqrt(growth);
        factor[j * n + j] *= root;
        for (size_t i = j + 1; i < n; i++) {
            image[i] -= ratio * factor[i * n + j];
            factor[i * n + j] = root * factor[i * n + j] + amount * ratio / root * image[i];
        }
        amount /= growth;
    }
}
