/* The log twist is clamped, which keeps weights finite where its quadratic is wrong. Where the
 * data conflict with the dynamics it is steep, and typical particles span more than a fixed range:
 * clamping those would overweight the worst of them. So the bound grows with its sd. */
#include <math.h>
#include <string.h>

#include "filter/gaussian/factored.h"
#include "filter/twisting/twisting.h"

static const struct twist_bound_config {
    double base_bound, bound_per_state, sd_threshold, bound_per_sd;
} CONFIG = {
    .base_bound = 8,      /* log units */
    .bound_per_state = 2, /* log units for each live state */
    .sd_threshold = 3,    /* the sd of the log twist above which the bound grows */
    .bound_per_sd = 30,   /* log units for each unit of sd above the threshold */
};

/* Carries the state's covariance under the approximation through one move. `workspace` holds
 * 2 d^2 + d q numbers. */
ALWAYS_INLINE void propagate_covariance(const twisting_function *g, size_t d, size_t q, size_t move,
                                        double *covariance, double *workspace)
{
    size_t max_noises = g->linearization.max_noise_count;
    const double *noise_jacobian = g->noise_jacobian + move * d * max_noises;
    const double *gain = g->gain + move * max_noises * d;
    const double *cholesky_factor = g->cholesky_factor + move * max_noises * max_noises;
    double *transition = workspace, *product = workspace + d * d, *loading = product + d * d;
    for (size_t i = 0; i < d; i++) {
        for (size_t j = 0; j < d; j++) {
            double sum = g->state_jacobian[(move * d + i) * d + j];
            for (size_t k = 0; k < q; k++)
                sum += noise_jacobian[i * q + k] * gain[k * d + j];
            transition[i * d + j] = move ? sum : 0;
        }
        for (size_t j = 0; j < d; j++)
            product[i * d + j] = compute_dot_product(d, transition + i * d, covariance + j * d);
        for (size_t k = 0; k < q; k++)
            loading[i * q + k] =
                (noise_jacobian[i * q + k] -
                 compute_dot_product(k, cholesky_factor + k * q, loading + i * q)) /
                cholesky_factor[k * q + k];
    }
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++)
            covariance[i * d + j] = covariance[j * d + i] =
                compute_dot_product(d, product + i * d, transition + j * d) +
                compute_dot_product(q, loading + i * q, loading + j * q);
}

ALWAYS_INLINE void set_bounds(twisting_function *g, size_t d, size_t q, double *covariance,
                              double *workspace)
{
    const plan *data = g->linearization.particles.ssm->plan;
    memset(covariance, 0, d * d * sizeof(double));
    propagate_covariance(g, d, linearization_get_noise_count(&g->linearization, 0), 0, covariance,
                         g->workspace + d * d);
    for (size_t row = 0, move = 1; row < data->row_count; row++) {
        for (; move <= data->rows[row].end_step; move++)
            propagate_covariance(g, d, q, move, covariance, workspace);
        const double *gradient = g->log_twist_gradient + row * d;
        double variance = 0;
        for (size_t i = 0; i < d; i++)
            variance += gradient[i] * compute_dot_product(d, covariance + i * d, gradient);
        g->log_twist_bound[row] = CONFIG.base_bound + CONFIG.bound_per_state * (double)d;
        if (variance > CONFIG.sd_threshold * CONFIG.sd_threshold && variance < INFINITY)
            g->log_twist_bound[row] += CONFIG.bound_per_sd * (sqrt(variance) - CONFIG.sd_threshold);
    }
}

void twisting_set_bounds(twisting_function *g)
{
    size_t d = g->linearization.states, q = linearization_get_noise_count(&g->linearization, 1);
    if (d == 1 && q == 1)
        set_bounds(g, 1, 1, &(double){0}, (double[3]){0});
    else
        set_bounds(g, d, q, g->workspace, g->workspace + d * d);
}
