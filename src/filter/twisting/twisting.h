/* The twisting function: a normal approximation of each move's noise given all the data, and a
 * quadratic one of the log-likelihood of the later rows. Both come from Newton's method on the
 * noise, and depend only on the parameters and the data. */
#pragma once

#include "filter/gaussian/linearization.h"

/* The states, and the draws in a step. The approximation costs the cube of this at each step. */
enum { TWISTING_MAX_SIZE = 40 };

/* Each array has one entry, of the size shown, for each move or row; d counts the live states and q
 * the noises of a move. */
typedef struct {
    linearization linearization;
    particle_set stencils;
    buffer memory;
    bool is_fitted;

    /* A trial path, and the model's expansion about it. */
    double *noise, *state;                   /* by move: q, and d after it */
    double *finite_difference_steps;         /* by move: d steps, scaled to that state */
    double *state_jacobian, *noise_jacobian; /* by move: d x d, d x q */
    double *gradient, *curvature;            /* by row, of its log density: d, d x d */

    double *row_density; /* by row: its log density */

    double *reference_residual; /* by row: d, from the reference state to the move's result */
    bool follows_reference;

    /* The approximation, about the last path that was accepted. */
    double *base_noise, *base_state;                     /* by move: q, and d after it */
    double *mean, *gain, *cholesky_factor, *determinant; /* by move: q, q x d, q x q, 1 */
    double *log_twist_gradient, *log_twist_curvature;    /* by row: d, d x d */
    double *log_twist_bound, *base_row_density;          /* by row */
    double log_density; /* of the noise and the data at the mode, less a constant */
    double *workspace;
} twisting_function;

twisting_function twisting_create(const ssm *s);
void twisting_free(twisting_function *g);
size_t twisting_get_bytes(const ssm *s);

/* Sets `is_fitted`, and adds to `cost`. The search starts near `reference` (rows x the model's
 * states) or, if that is NULL, from the path without noise. It ends once a Newton step predicts a
 * gain in log density under `tolerance`. */
MUST_CHECK bool twisting_fit(twisting_function *g, const double *values, const double *reference,
                             double tolerance, double *cost, skua_error *err);

/* The squared Mahalanobis distance of one move's noise from the approximation's mean, given the
 * state before the move. It is never NaN or infinite. */
double twisting_get_distance(const twisting_function *g, size_t move, const double *state,
                             const double *noise);

void twisting_draw_noise(const twisting_function *g, sk_call *block, size_t move);
void twisting_compute_log_twist(const twisting_function *g, const sk_call *block, size_t row,
                                double *out);

/* path.c: makes the trial path by following the approximation, with its Newton step scaled
 * by `step`. Returns the log density of its noise, or NaN. */
double twisting_build_trial_path(twisting_function *g, double step);

/* Makes a trial path that is reset to the reference trajectory at each row. False if an argument
 * was invalid. */
bool twisting_build_path_from_reference(twisting_function *g, const double *reference);

/* rows.c: expands the rows about the trial path, and returns their log density on it. */
double twisting_expand_rows(twisting_function *g);
size_t twisting_get_stencil_lanes(size_t states);

/* newton.c: accepts the trial path and fits the approximation about it. Returns the gain
 * in log density that a full step predicts. */
double twisting_refit(twisting_function *g);

/* bounds.c: sets `log_twist_bound`, once the approximation is fitted. */
void twisting_set_bounds(twisting_function *g);
