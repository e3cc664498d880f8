/* The backward recursion of linear-quadratic control, with the noise as the control. */
#include <math.h>
#include <string.h>

#include "filter/gaussian/factored.h"
#include "filter/twisting/twisting.h"

/* The log-likelihood of the later rows is about gradient'e - e' curvature e / 2, at e from the
 * path. */
typedef struct {
    double *gradient, *curvature;
} value_function;

/* out (rows x columns) = a' b, for a (inner x rows) and b (inner x columns). */
ALWAYS_INLINE void multiply_transposed(size_t inner, size_t rows, size_t columns, const double *a,
                                       const double *b, double *out)
{
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            double sum = inner ? a[i] * b[j] : 0;
            for (size_t k = 1; k < inner; k++)
                sum += a[k * rows + i] * b[k * columns + j];
            out[i * columns + j] = sum;
        }
    }
}

/* Overwrites m with L, for 1 + m = L D L', and sets `inverse` to 1 / D. As m is positive
 * semidefinite, no pivot is under 1 but by rounding. */
ALWAYS_INLINE void factorize_ldl(size_t q, double *m, double *inverse)
{
    for (size_t j = 0; j < q; j++) {
        double pivot = 1 + m[j * q + j];
        m[j * q + j] = pivot = pivot < 1 ? 1 : pivot;
        inverse[j] = 1 / pivot;
        for (size_t i = q; --i > j;) {
            double factor = m[i * q + j] * inverse[j];
            for (size_t k = j + 1; k <= i; k++)
                m[i * q + k] -= factor * m[k * q + j];
            m[i * q + j] = factor;
        }
    }
}

/* out = sign (L D L')^-1 b, for b (q x columns). */
ALWAYS_INLINE void solve_ldl(size_t q, size_t columns, const double *l, const double *inverse,
                             const double *b, double sign, double *out)
{
    for (size_t c = 0; c < columns; c++) {
        for (size_t i = 0; i < q; i++) {
            out[i * columns + c] = sign * b[i * columns + c];
            for (size_t k = 0; k < i; k++)
                out[i * columns + c] -= l[i * q + k] * out[k * columns + c];
        }
        for (size_t i = q; i-- > 0;) {
            out[i * columns + c] *= inverse[i];
            for (size_t k = i + 1; k < q; k++)
                out[i * columns + c] -= l[k * q + i] * out[k * columns + c];
        }
    }
}

/* Turns L and D into L sqrt(D), and returns its determinant. */
ALWAYS_INLINE double convert_to_cholesky(size_t q, double *l)
{
    double determinant = 1;
    for (size_t j = 0; j < q; j++) {
        double root = l[j * q + j] = sqrt(l[j * q + j]);
        for (size_t i = j + 1; i < q; i++)
            l[i * q + j] *= root;
        determinant *= root;
    }
    return determinant;
}

/* Fits the distribution of one move's noise, and propagates the value function to before it.
 * Returns the move's predicted gain, or NaN. */
ALWAYS_INLINE double backpropagate_move(twisting_function *g, size_t d, size_t q, size_t move,
                                        value_function value, double *workspace)
{
    size_t max_noises = g->linearization.max_noise_count;
    const double *a = g->state_jacobian + move * d * d,
                 *noise_jacobian = g->noise_jacobian + move * d * max_noises;
    const double *noise = g->noise + move * max_noises;
    double *mean = g->mean + move * max_noises, *gain = g->gain + move * max_noises * d;
    double *root = g->cholesky_factor + move * max_noises * max_noises;
    double *curved_noise = workspace, *coupling = curved_noise + d * q,
           *noise_gradient = coupling + d * q;
    double *inverse = noise_gradient + q, *term = inverse + q, *other = term + d * d;

    multiply_transposed(d, d, q, value.curvature, noise_jacobian, curved_noise);
    multiply_transposed(d, q, q, noise_jacobian, curved_noise, root);
    multiply_transposed(d, q, d, curved_noise, a, coupling);
    multiply_transposed(d, q, 1, noise_jacobian, value.gradient, noise_gradient);
    for (size_t k = 0; k < q; k++)
        noise_gradient[k] -= noise[k];
    factorize_ldl(q, root, inverse);
    solve_ldl(q, 1, root, inverse, noise_gradient, 1, mean);
    solve_ldl(q, d, root, inverse, coupling, -1, gain);
    double predicted_gain = 0.5 * compute_dot_product(q, noise_gradient, mean),
           finiteness_sum = g->determinant[move] = convert_to_cholesky(q, root);
    for (size_t k = 0; k < q; k++)
        mean[k] += noise[k];

    multiply_transposed(d, d, 1, a, value.gradient, term);
    multiply_transposed(q, d, 1, gain, noise_gradient, other);
    for (size_t i = 0; i < d; i++)
        finiteness_sum += value.gradient[i] = term[i] + other[i];
    multiply_transposed(d, d, d, value.curvature, a, other);
    multiply_transposed(d, d, d, a, other, term);
    multiply_transposed(q, d, d, coupling, gain, other);
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++)
            value.curvature[i * d + j] = value.curvature[j * d + i] =
                term[i * d + j] + other[i * d + j];
    return isfinite(finiteness_sum) ? predicted_gain : NAN;
}

ALWAYS_INLINE double run_backward_pass(twisting_function *g, size_t d, size_t q,
                                       value_function value, double *workspace)
{
    const plan *data = g->linearization.particles.ssm->plan;
    double predicted_gain = 0;
    for (size_t row = data->row_count; row-- > 0;) {
        for (size_t i = 0; i < d; i++) {
            g->log_twist_gradient[row * d + i] = value.gradient[i];
            value.gradient[i] += g->gradient[row * d + i];
        }
        for (size_t i = 0; i < d * d; i++) {
            g->log_twist_curvature[row * d * d + i] = value.curvature[i];
            value.curvature[i] += g->curvature[row * d * d + i];
        }
        for (size_t i = 0; g->follows_reference && i < d; i++)
            value.gradient[i] -=
                compute_dot_product(d, value.curvature + i * d, g->reference_residual + row * d);
        for (size_t move = data->rows[row].end_step; move > data->rows[row].first_step; move--)
            predicted_gain += backpropagate_move(g, d, q, move, value, workspace);
    }
    return predicted_gain + backpropagate_move(g, d,
                                               linearization_get_noise_count(&g->linearization, 0),
                                               0, value, g->workspace + d * (d + 1));
}

double twisting_refit(twisting_function *g)
{
    size_t d = g->linearization.states, q = linearization_get_noise_count(&g->linearization, 1);
    size_t moves = g->linearization.particles.ssm->plan->step_count + 1;
    memcpy(g->base_noise, g->noise, moves * g->linearization.max_noise_count * sizeof(double));
    memcpy(g->base_state, g->state, moves * d * sizeof(double));
    memcpy(g->base_row_density, g->row_density,
           g->linearization.particles.ssm->plan->row_count * sizeof(double));
    /* The same arithmetic, in registers. */
    if (d == 1 && q == 1)
        return run_backward_pass(g, 1, 1, (value_function){&(double){0}, &(double){0}},
                                 (double[6]){0});
    memset(g->workspace, 0, d * (d + 1) * sizeof(double));
    return run_backward_pass(g, d, q, (value_function){g->workspace, g->workspace + d},
                             g->workspace + d * (d + 1));
}
