/* Finds modes by Nelder and Mead's method from several starting points. */
#include "analysis/modes.h"

#include <gsl/gsl_multimin.h>
#include <math.h>
#include <string.h>

#include "base/advice.h"

static const struct modes_config {
    int many_draws, few_draws, max_draws, max_iterations, max_stalled_iterations,
        max_scale_iterations;
    double min_gain, initial_step, min_step_factor, max_step_factor, scale_tolerance;
} CONFIG = {
    .many_draws = 32,       /* from the prior, of which an even-numbered start takes the best */
    .few_draws = 2,         /* the same for an odd-numbered start */
    .max_draws = 256,       /* while every draw has density 0 */
    .max_iterations = 1500, /* of the simplex, from one start */
    .max_stalled_iterations = 20, /* without min_gain, before a restart */
    .min_gain = 0.01,             /* in log density */
    .initial_step = 0.1,          /* as a fraction of the coordinate's magnitude, or of 1 */
    .max_scale_iterations = 40,
    .min_step_factor = 0.1, /* by which one iteration changes the step */
    .max_step_factor = 3,
    .scale_tolerance = 0.1, /* the relative change at which the scale has converged */
};

bool modes_evaluate_trials(point_evaluator *e, size_t count, skua_error *err)
{
    for (size_t i = 0; i < count; i++) {
        evaluated_point *trial = get_member(&e->trials, i);
        *trial = (evaluated_point){.loglik = NAN};
        population_evaluate_prior(&e->trials, i);
        if (!isfinite(trial->prior.declared))
            trial->prior = (prior_density){.declared = -INFINITY};
    }
    return evaluate_trials(e, count, e->target.estimators.items[0].settings, err);
}

typedef struct {
    point_evaluator *evaluator;
    size_t dimension;
    skua_error *err;
    bool failed;
} mode_objective;

static double evaluate_log_density(mode_objective *s, const double *point)
{
    evaluated_point *trial = get_member(&s->evaluator->trials, 0);
    memcpy(trial->coordinates, point, s->dimension * sizeof *point);
    s->failed = s->failed || !modes_evaluate_trials(s->evaluator, 1, s->err);
    return s->failed ? -INFINITY : get_log_target(trial);
}

/* GSL's simplex takes only finite values. */
static double evaluate_objective(const gsl_vector *point, void *context)
{
    return fmin(-evaluate_log_density(context, point->data), 1e300);
}

/* The step along an axis over which the log density falls by a half, on its finite side if the
 * other is outside the support. */
static double estimate_axis_scale(mode_objective *s, const double *point, size_t axis)
{
    double center_density = evaluate_log_density(s, point),
           step = CONFIG.initial_step * fmax(1, fabs(point[axis]));
    for (int iteration = 0; iteration < CONFIG.max_scale_iterations; iteration++) {
        double moved[GRID_MAX_DIMENSION], decreases[2];
        memcpy(moved, point, sizeof moved);
        for (int side = 0; side < 2; side++) {
            moved[axis] = point[axis] + (side ? step : -step);
            decreases[side] = center_density - evaluate_log_density(s, moved);
        }
        double decrease = isfinite(decreases[0] + decreases[1]) ? (decreases[0] + decreases[1]) / 2
                                                                : fmin(decreases[0], decreases[1]);
        double factor = fmin(fmax(sqrt(0.5 / fmax(decrease, 0)), CONFIG.min_step_factor),
                             CONFIG.max_step_factor);
        step *= factor;
        if (fabs(factor - 1) < CONFIG.scale_tolerance)
            break;
    }
    return step;
}

/* Nelder and Mead's method, in units of the local scale, restarted until it stops improving. */
static void maximize_locally(mode_objective *s, gsl_multimin_fminimizer *simplex, double *point)
{
    double steps[GRID_MAX_DIMENSION], previous_density = -INFINITY;
    gsl_vector_view x = gsl_vector_view_array(point, s->dimension);
    gsl_vector_view step = gsl_vector_view_array(steps, s->dimension);
    gsl_multimin_function f = {evaluate_objective, s->dimension, s};
    for (int remaining_iterations = CONFIG.max_iterations;
         remaining_iterations > 0 &&
         evaluate_log_density(s, point) > previous_density + CONFIG.min_gain;) {
        previous_density = evaluate_log_density(s, point);
        for (size_t j = 0; j < s->dimension; j++)
            steps[j] = estimate_axis_scale(s, point, j);
        if (gsl_multimin_fminimizer_set(simplex, &f, &x.vector, &step.vector))
            return;
        double best = -previous_density;
        for (int stalled_count = 0; stalled_count < CONFIG.max_stalled_iterations &&
                                    remaining_iterations-- > 0 &&
                                    !gsl_multimin_fminimizer_iterate(simplex);) {
            stalled_count = simplex->fval < best - CONFIG.min_gain ? 0 : stalled_count + 1;
            best = stalled_count ? best : simplex->fval;
            gsl_vector_memcpy(&x.vector, simplex->x);
        }
    }
}

/* One of the caller's starts, or the best of a few draws from the prior. Each is chosen
 * independently, so that they are not all in the basin of one mode. */
static void choose_start(mode_objective *s, const grid_options *options, size_t index,
                         double *point)
{
    const prior *pr = s->evaluator->target.prior;
    double *values = get_member_values(&s->evaluator->trials, 0);
    if (options->start_count) {
        prior_at_params(pr, options->starts[index], point, values);
        return;
    }
    rng r;
    rng_start(&r, sk_key_child(options->key, 0, index));
    double best = -INFINITY;
    for (int i = 0; i < (index % 2 ? CONFIG.few_draws : CONFIG.many_draws) ||
                    (isinf(best) && i < CONFIG.max_draws);
         i++) {
        double drawn[GRID_MAX_DIMENSION] = {0};
        prior_draw(pr, &r, NULL, drawn, values);
        double log_density = evaluate_log_density(s, drawn);
        if (log_density >= best) {
            best = log_density;
            memcpy(point, drawn, sizeof drawn);
        }
    }
}

static bool search_modes(mode_objective *s, gsl_multimin_fminimizer *simplex,
                         const grid_options *options, double max_log_drop, grid_modes *found)
{
    size_t starts =
        options->start_count && options->start_count < MODES_MAX ? options->start_count : MODES_MAX;
    double points[MODES_MAX][GRID_MAX_DIMENSION] = {0}, log_densities[MODES_MAX] = {0};
    size_t best = 0;
    for (size_t i = 0; i < starts; i++) {
        choose_start(s, options, i, points[i]);
        maximize_locally(s, simplex, points[i]);
        log_densities[i] = evaluate_log_density(s, points[i]);
        best = log_densities[i] > log_densities[best] ? i : best;
    }
    if (!s->failed && isinf(log_densities[best]))
        return error_set(s->err, SKUA_ERR_FAILED,
                         "the likelihood is 0 at every point tried from the prior; " COMMAND(
                             "loglik") " at a plausible point will say why");
    *found = (grid_modes){.scale = {INFINITY, INFINITY, INFINITY}};
    for (size_t k = 0; k < starts; k++) {
        size_t i = (best + k) % starts;
        if (log_densities[i] < log_densities[best] - max_log_drop)
            continue;
        memcpy(found->point[found->count++], points[i], sizeof points[i]);
        for (size_t j = 0; j < s->dimension; j++)
            found->scale[j] = fmin(found->scale[j], estimate_axis_scale(s, points[i], j));
    }
    return !s->failed;
}

bool modes_find(point_evaluator *e, const grid_options *options, double max_log_drop,
                grid_modes *found, skua_error *err)
{
    mode_objective s = {e, e->dimension, err, false};
    gsl_multimin_fminimizer *simplex =
        gsl_multimin_fminimizer_alloc(gsl_multimin_fminimizer_nmsimplex2, s.dimension);
    bool ok = simplex ? search_modes(&s, simplex, options, max_log_drop, found)
                      : error_out_of_memory(err);
    gsl_multimin_fminimizer_free(simplex);

    return ok;
}
