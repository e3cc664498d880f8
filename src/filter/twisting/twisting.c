/* Fits the twisting function by Newton's method with a backtracking line search, and applies it. */
#include "filter/twisting/twisting.h"

#include <math.h>

static const struct twisting_config {
    int max_passes;
    double backtracking_factor, min_step, untwisted_fraction;
} CONFIG = {
    .max_passes = 40,           /* over the data, in one fit */
    .backtracking_factor = 0.3, /* of the step, after a trial that does not raise the density */
    .min_step = 1e-4,           /* as a fraction of the Newton step */
    /* of the particles make an untwisted move somewhere, which bounds the weights */
    .untwisted_fraction = 0.1,
};

twisting_function twisting_create(const ssm *s)
{
    return (twisting_function){.linearization = linearization_create(s),
                               .stencils = particle_set_create(s, &s->gaussian, false)};
}

void twisting_free(twisting_function *g)
{
    linearization_free(&g->linearization);
    particle_set_free(&g->stencils);
    buffer_free(&g->memory);
}

static void reserve_arrays(buffer *b, void *owner)
{
    twisting_function *g = owner;
    const plan *data = g->linearization.particles.ssm->plan;
    size_t d = g->linearization.states, q = g->linearization.max_noise_count;
    size_t moves = data->step_count + 1, rows = data->row_count;
    g->noise = BUFFER_RESERVE(b, double, moves *q);
    g->state = BUFFER_RESERVE(b, double, moves *d);
    g->finite_difference_steps = BUFFER_RESERVE(b, double, moves *d);
    g->state_jacobian = BUFFER_RESERVE(b, double, moves *d *d);
    g->noise_jacobian = BUFFER_RESERVE(b, double, moves *d *q);
    g->gradient = BUFFER_RESERVE(b, double, rows *d);
    g->curvature = BUFFER_RESERVE(b, double, rows *d *d);
    g->row_density = BUFFER_RESERVE(b, double, rows);
    g->base_row_density = BUFFER_RESERVE(b, double, rows);
    g->reference_residual = BUFFER_RESERVE(b, double, rows *d);
    g->base_noise = BUFFER_RESERVE(b, double, moves *q);
    g->base_state = BUFFER_RESERVE(b, double, moves *d);
    g->mean = BUFFER_RESERVE(b, double, moves *q);
    g->gain = BUFFER_RESERVE(b, double, moves *q *d);
    g->cholesky_factor = BUFFER_RESERVE(b, double, moves *q *q);
    g->determinant = BUFFER_RESERVE(b, double, moves);
    g->log_twist_gradient = BUFFER_RESERVE(b, double, rows *d);
    g->log_twist_curvature = BUFFER_RESERVE(b, double, rows *d *d);
    g->log_twist_bound = BUFFER_RESERVE(b, double, rows);
    g->workspace = BUFFER_RESERVE(b, double, 4 * (d + q + 1) * (d + q + 1));
}

size_t twisting_get_bytes(const ssm *s)
{
    twisting_function g = twisting_create(s);
    return buffer_measure(reserve_arrays, &g);
}

static double evaluate_trial_path(twisting_function *g, double step)
{
    double log_density = twisting_build_trial_path(g, step);
    return isnan(log_density) ? NAN : log_density + twisting_expand_rows(g);
}

static double evaluate_initial_path(twisting_function *g, const double *reference)
{
    double trial_density = NAN;
    if (reference && twisting_build_path_from_reference(g, reference)) {
        twisting_expand_rows(g);
        if (isfinite(twisting_refit(g)))
            trial_density = evaluate_trial_path(g, 1);
    }
    return isfinite(trial_density) ? trial_density : evaluate_trial_path(g, 0);
}

/* Returns the number of passes over the data. */
static int maximize_path_density(twisting_function *g, const double *reference, double tolerance)
{
    const ssm *s = g->linearization.particles.ssm;
    double best = evaluate_initial_path(g, reference);
    int passes = reference ? 2 : 1;
    while (isfinite(best) && ssm_check_cancellation(s, NULL)) {
        double predicted_gain = twisting_refit(g), trial_density = -INFINITY, step = 1;
        g->is_fitted = isfinite(predicted_gain);
        g->log_density = best + fmin(predicted_gain, tolerance);
        if (!(predicted_gain > tolerance))
            break;
        while (!(trial_density > best) && step > CONFIG.min_step && passes++ < CONFIG.max_passes) {
            trial_density = evaluate_trial_path(g, step);
            step *= CONFIG.backtracking_factor;
        }
        best = trial_density > best ? trial_density : NAN;
    }
    return passes;
}

bool twisting_fit(twisting_function *g, const double *values, const double *reference,
                  double tolerance, double *cost, skua_error *err)
{
    const particle_set *c = &g->linearization.particles;
    if (!g->memory.bytes && !buffer_allocate(&g->memory, reserve_arrays, g))
        return error_out_of_memory(err);
    sk_key unused_draws = sk_key_from_seed(0);
    if (!linearization_start(&g->linearization, values, &unused_draws, err) ||
        !particle_set_start(&g->stencils, twisting_get_stencil_lanes(g->linearization.states),
                            values, NULL, err))
        return false;
    g->is_fitted = false;
    double passes = maximize_path_density(g, reference, tolerance),
           size = (double)(g->linearization.states + g->linearization.max_noise_count);
    if (g->is_fitted)
        twisting_set_bounds(g);
    *cost += particle_set_get_cost(c) + particle_set_get_cost(&g->stencils) +
             passes * (double)(c->ssm->plan->step_count + 1) * (15 + 0.5 * size * size * size);
    return ssm_check_cancellation(c->ssm, err);
}

/* Finite even when summed over the moves. */
static const double MAX_DISTANCE = 1e100;

double twisting_get_distance(const twisting_function *g, size_t move, const double *state,
                             const double *noise)
{
    size_t d = g->linearization.states, max_noises = g->linearization.max_noise_count;
    size_t q = linearization_get_noise_count(&g->linearization, move);
    const double *gain = g->gain + move * max_noises * d;
    const double *cholesky_factor = g->cholesky_factor + move * max_noises * max_noises;
    /* `initial` may have over TWISTING_MAX_SIZE draws. Leaving them out biases no estimate. */
    size_t used = q < TWISTING_MAX_SIZE ? q : TWISTING_MAX_SIZE;
    double deviation[TWISTING_MAX_SIZE], distance = 0;
    for (size_t k = used; k-- > 0;) {
        deviation[k] = noise[k] - g->mean[move * max_noises + k];
        for (size_t i = 0; move && i < d; i++)
            deviation[k] -= gain[k * d + i] * (state[i] - g->base_state[(move - 1) * d + i]);
        double whitened = 0;
        for (size_t j = k; j < used; j++)
            whitened += cholesky_factor[j * q + k] * deviation[j];
        distance += whitened * whitened;
    }
    return distance < MAX_DISTANCE ? distance : MAX_DISTANCE;
}

void twisting_draw_noise(const twisting_function *g, sk_call *block, size_t move)
{
    const particle_set *c = &g->linearization.particles;
    size_t d = g->linearization.states, q = g->linearization.max_noise_count;

    double untwisted_weight = CONFIG.untwisted_fraction / (double)(c->ssm->plan->step_count + 2);
    sk_twist proposal = {.states = move ? d : 0,
                         .noises = linearization_get_noise_count(&g->linearization, move),
                         .slots = c->bound->slots,
                         .centre = g->base_state + (move ? move - 1 : 0) * d,
                         .mean = g->mean + move * q,
                         .gain = g->gain + move * q * d,
                         .cholesky_factor = g->cholesky_factor + move * q * q,
                         .determinant = g->determinant[move],
                         .untwisted_weight = untwisted_weight};
    c->run->twist(block, &proposal);
    size_t vectors = ((size_t)block->count + 7) / 8;
    block->cost += SK_COST_UNITS * (long)(15 + vectors * (6 + proposal.noises * (4 + d / 2)));
}

void twisting_compute_log_twist(const twisting_function *g, const sk_call *block, size_t row,
                                double *out)
{
    const particle_set *c = &g->linearization.particles;
    size_t d = g->linearization.states;
    sk_quadratic log_twist = {.states = d,
                              .slots = c->bound->slots,
                              .centre = g->base_state + c->ssm->plan->rows[row].end_step * d,
                              .gradient = g->log_twist_gradient + row * d,
                              .curvature = g->log_twist_curvature + row * d * d};
    c->run->compute_log_twist(block, &log_twist, g->log_twist_bound[row], out);
}
