/* The forward pass: builds a trial path and linearizes each move along it. */
#include <math.h>

#include "filter/gaussian/factored.h"
#include "filter/twisting/twisting.h"

static const struct trial_path_config {
    double relative_step, absolute_step;
} CONFIG = {
    .relative_step = 1e-4, /* for finite differences, of the state's magnitude plus its noise */
    .absolute_step = 1e-7, /* in units of the state */
};

/* Makes the move, and scales the finite-difference steps to the state after it. Returns the log
 * density of its noise, or NaN. */
ALWAYS_INLINE double make_move(twisting_function *g, size_t d, size_t q, size_t move, double step)
{
    linearization *p = &g->linearization;
    double *noise = g->noise + move * p->max_noise_count, *state = g->state + move * d;
    double *state_steps = g->finite_difference_steps + move * d;
    const double *previous_state = move ? state - d : NULL,
                 *gain = g->gain + move * p->max_noise_count * d;
    for (size_t k = 0; k < q; k++) {
        double base = g->base_noise[move * p->max_noise_count + k];
        double z = base + step * (g->mean[move * p->max_noise_count + k] - base);
        for (size_t i = 0; move && i < d; i++)
            z += gain[k * d + i] * (previous_state[i] - g->base_state[(move - 1) * d + i]);
        noise[k] = step > 0 ? z : 0;
    }
    bool is_linear = p->particles.bound->kernel.program->linear_dynamics;
    if (!(is_linear ? linearization_compute_exact(p, move)
                    : linearization_compute_at(p, move, previous_state, noise,
                                               move ? state_steps - d : NULL)))
        return NAN;
    for (size_t i = 0; i < d; i++) {
        const double *state_jacobian = p->state_jacobian + i * d,
                     *noise_jacobian = p->noise_jacobian + i * q;
        double next = p->next[i], noise_scale = 0;
        if (is_linear)
            next += compute_dot_product(q, noise_jacobian, noise) +
                    (move ? compute_dot_product(d, state_jacobian, previous_state) : 0);
        for (size_t j = 0; j < d; j++)
            g->state_jacobian[(move * d + i) * d + j] = state_jacobian[j];
        for (size_t k = 0; k < q; k++)
            noise_scale += fabs(g->noise_jacobian[move * d * p->max_noise_count + i * q + k] =
                                    noise_jacobian[k]);
        state[i] = next;
        state_steps[i] = CONFIG.relative_step * (fabs(next) + noise_scale) + CONFIG.absolute_step;
    }
    return -0.5 * compute_dot_product(q, noise, noise);
}

ALWAYS_INLINE double run_forward_pass(twisting_function *g, size_t d, size_t q, double step)
{
    size_t steps = g->linearization.particles.ssm->plan->step_count;
    double total = make_move(g, d, linearization_get_noise_count(&g->linearization, 0), 0, step);
    for (size_t move = 1; move <= steps && !isnan(total); move++)
        total += make_move(g, d, q, move, step);
    return total;
}

/* A step of 0 is the path without noise, whatever an earlier fit left. */
double twisting_build_trial_path(twisting_function *g, double step)
{
    particle_set_clear_failures(&g->linearization.particles);
    g->follows_reference = false;
    size_t d = g->linearization.states, q = linearization_get_noise_count(&g->linearization, 1);
    return d == 1 && q == 1 ? run_forward_pass(g, 1, 1, step) : run_forward_pass(g, d, q, step);
}

bool twisting_build_path_from_reference(twisting_function *g, const double *reference)
{
    const particle_set *c = &g->linearization.particles;
    size_t d = g->linearization.states, move = 0;
    g->follows_reference = true;
    for (size_t row = 0; row < c->ssm->plan->row_count; row++) {
        for (; move <= c->ssm->plan->rows[row].end_step; move++)
            if (isnan(make_move(g, d, linearization_get_noise_count(&g->linearization, move), move,
                                0)))
                return false;
        double *state = g->state + (move - 1) * d;
        for (size_t i = 0; i < d; i++) {
            double reference_state =
                reference[row * c->ssm->model->state_count + c->bound->slots[i]];
            g->reference_residual[row * d + i] = state[i] - reference_state;
            state[i] = reference_state;
        }
    }
    return true;
}
