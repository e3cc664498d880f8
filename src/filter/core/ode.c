/* An explicit Runge-Kutta method, and a semi-implicit extrapolation method wherever stability
 * rather than accuracy limits the explicit one. The choice compares the step size with the spectral
 * radius of the Jacobian, and depends only on the run in progress. */
#include "filter/core/ode.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Derivative evaluations and LU factorizations in one step of each of GSL's methods. */
enum { EXPLICIT_EVALUATIONS = 13, IMPLICIT_EVALUATIONS = 140, IMPLICIT_FACTORIZATIONS = 7 };

/* The solver's own cost for each derivative evaluation. */
enum { EVALUATION_OVERHEAD = 20 * SK_COST_UNITS };

static const struct ode_config {
    int max_explicit_steps, stiffness_test_interval, power_iterations;
    double absolute_error, relative_error, implicit_tolerance_factor, stability_boundary,
        max_stiffness_ratio, divergence_factor, relative_perturbation, max_negative_rounding;
} CONFIG = {
    /* in one step of the model; an implicit step counts as its cost */
    .max_explicit_steps = 50000,
    .stiffness_test_interval = 12, /* solver steps */
    .power_iterations = 8,         /* for the spectral radius */
    /* Small enough that an initial state of 1e-6 still gives a log-likelihood accurate to 1e-6. */
    .absolute_error = 1e-12,
    .relative_error = 1e-9,
    /* Extrapolation underestimates its error on stiff components, so its tolerance is tighter. */
    .implicit_tolerance_factor = 3e-3,
    /* The explicit method is stable while step size x spectral radius is under about this. */
    .stability_boundary = 5,
    /* With step size x spectral radius near 2^53, I - hJ rounds to a singular matrix. */
    .max_stiffness_ratio = 1e13,
    /* If the step size underflows after the states grew by this factor, the solution has a pole. */
    .divergence_factor = 1e3,
    .relative_perturbation = 1.5e-8, /* about sqrt(DBL_EPSILON), for forward differences */
    .max_negative_rounding = 1e-9,   /* in units of the state */
};

typedef enum { SOLVE_DONE, SOLVE_INVALID, SOLVE_DIVERGED, SOLVE_OVER_LIMIT } solve_status;

struct ode {
    size_t states;
    sk_function *derivative;
    gsl_odeiv2_step *explicit_method, *implicit_method;
    gsl_odeiv2_control *explicit_control, *implicit_control;
    gsl_odeiv2_evolve *evolve;
    double *point, *perturbed_point, *rates, *perturbed_rates, *direction; /* one allocation */
    bool is_stiff;
    double spectral_radius; /* at the last stiffness test */
    sk_call call;           /* on the block's first lane, with faults of its own */
};

ode *ode_new(size_t states, sk_function *derivative)
{
    ode *solver = aligned_alloc(_Alignof(ode), sizeof *solver);
    if (!solver)
        return NULL;
    *solver = (ode){
        .states = states,
        .derivative = derivative,
        .explicit_method = gsl_odeiv2_step_alloc(gsl_odeiv2_step_rk8pd, states),
        .explicit_control = gsl_odeiv2_control_y_new(CONFIG.absolute_error, CONFIG.relative_error),
        .implicit_control = gsl_odeiv2_control_y_new(
            CONFIG.absolute_error, CONFIG.implicit_tolerance_factor * CONFIG.relative_error),
        .evolve = gsl_odeiv2_evolve_alloc(states),
        .point = calloc(5 * states, sizeof(double))};
    if (!solver->explicit_method || !solver->explicit_control || !solver->implicit_control ||
        !solver->evolve || !solver->point) {
        ode_free(solver);
        return NULL;
    }
    solver->perturbed_point = solver->point + states;
    solver->rates = solver->point + 2 * states;
    solver->perturbed_rates = solver->point + 3 * states;
    solver->direction = solver->point + 4 * states;
    return solver;
}

void ode_free(ode *solver)
{
    if (!solver)
        return;
    gsl_odeiv2_step_free(solver->explicit_method);
    gsl_odeiv2_step_free(solver->implicit_method);
    gsl_odeiv2_control_free(solver->explicit_control);
    gsl_odeiv2_control_free(solver->implicit_control);
    gsl_odeiv2_evolve_free(solver->evolve);
    free(solver->point);
    free(solver);
}

void ode_reset(ode *solver)
{
    solver->is_stiff = false;
}

/* An invalid rate at a trial point makes GSL retry with a shorter step. */
static int evaluate_rates(double time, const double *point, double *rates, void *context)
{
    (void)time;
    ode *solver = context;
    sk_call *call = &solver->call;
    for (size_t i = 0; i < solver->states; i++)
        call->state[i * call->stride] = point[i];
    call->any_failed = false;
    call->cost += EVALUATION_OVERHEAD;
    solver->derivative(call);
    for (size_t i = 0; i < solver->states; i++)
        rates[i] = call->output[i * call->stride];
    return call->any_failed ? GSL_EDOM : GSL_SUCCESS;
}

static double get_perturbation(double state)
{
    return CONFIG.relative_perturbation *
           (fabs(state) + CONFIG.absolute_error / CONFIG.relative_error);
}

/* By forward differences. The method keeps its order with any matrix, so a column whose rates are
 * invalid on both sides is left at 0. */
static int evaluate_jacobian(double time, const double *point, double *jacobian,
                             double *time_derivatives, void *context)
{
    ode *solver = context;
    size_t n = solver->states;
    double *perturbed = memcpy(solver->perturbed_point, point, n * sizeof(double));
    if (evaluate_rates(time, point, solver->rates, solver) != GSL_SUCCESS)
        return GSL_EDOM;
    for (size_t j = 0; j < n; j++) {
        double difference = 0;
        for (int sign = 1; difference == 0 && sign >= -1; sign -= 2) {
            perturbed[j] = point[j] + sign * get_perturbation(point[j]);
            if (evaluate_rates(time, perturbed, solver->perturbed_rates, solver) == GSL_SUCCESS)
                difference = perturbed[j] - point[j];
        }
        for (size_t i = 0; i < n; i++)
            jacobian[i * n + j] =
                difference == 0 ? 0 : (solver->perturbed_rates[i] - solver->rates[i]) / difference;
        perturbed[j] = point[j];
        time_derivatives[j] = 0;
    }
    return GSL_SUCCESS;
}

/* Power iteration on directional differences, in units of each state's perturbation. The base point
 * is offset upwards so that no trial state is below 0. Returns 0 if a rate is invalid. */
static double estimate_spectral_radius(ode *solver)
{
    size_t n = solver->states;
    double *direction = solver->direction, growth = 1;
    for (size_t i = 0; i < n; i++)
        direction[i] = 0;
    for (int iteration = 0; iteration <= CONFIG.power_iterations; iteration++) {
        for (size_t i = 0; i < n; i++)
            solver->perturbed_point[i] =
                solver->point[i] + (2 + direction[i]) * get_perturbation(solver->point[i]);
        double *rates = iteration ? solver->perturbed_rates : solver->rates, norm = 0;
        if (evaluate_rates(0, solver->perturbed_point, rates, solver) != GSL_SUCCESS)
            return 0;
        for (size_t i = 0; i < n; i++) {
            direction[i] = iteration
                               ? (rates[i] - solver->rates[i]) / get_perturbation(solver->point[i])
                               : fmod(0.618034 * (double)(i + 1), 1) - 0.5;
            norm = fmax(norm, fabs(direction[i]));
        }
        if (!(norm > 0 && norm < INFINITY))
            return 0;
        for (size_t i = 0; i < n; i++)
            direction[i] /= norm;
        /* A complex pair makes the norm oscillate, so the last two are averaged. */
        if (iteration > CONFIG.power_iterations - 2)
            growth *= sqrt(norm);
    }
    return growth;
}

/* The linear algebra of one implicit step, in cost units. */
static double get_factorization_cost(const ode *solver)
{
    double n = (double)solver->states;
    return SK_COST_UNITS *
           (IMPLICIT_FACTORIZATIONS * (200 + n * n * n / 3) + IMPLICIT_EVALUATIONS * (60 + n * n));
}

/* The cost of an implicit step, in explicit steps. */
static double get_cost_ratio(const ode *solver)
{
    double evaluations = IMPLICIT_EVALUATIONS + (double)solver->states;
    return (evaluations + get_factorization_cost(solver) / (2 * EVALUATION_OVERHEAD)) /
           EXPLICIT_EVALUATIONS;
}

/* Selects the cheaper method for the `remaining` time, and adjusts `step_size` to it. */
static void select_method(ode *solver, double remaining, double *step_size)
{
    double radius = solver->spectral_radius = estimate_spectral_radius(solver);
    double break_even_step = get_cost_ratio(solver) * CONFIG.stability_boundary / radius;
    if (solver->is_stiff) {
        solver->is_stiff = *step_size > break_even_step;
        return;
    }
    if (*step_size * radius < CONFIG.stability_boundary / 4 || remaining < 2 * break_even_step)
        return;
    /* Its matrices are quadratic in the states, so only a stiff model allocates them. */
    if (!solver->implicit_method)
        solver->implicit_method = gsl_odeiv2_step_alloc(gsl_odeiv2_step_bsimp, solver->states);
    solver->is_stiff = solver->implicit_method;
    *step_size = remaining;
}

static double get_max_magnitude(const ode *solver)
{
    double magnitude = 0;
    for (size_t i = 0; i < solver->states; i++)
        magnitude = fmax(magnitude, fabs(solver->point[i]));
    return magnitude;
}

static solve_status solve_interval(ode *solver, double length)
{
    gsl_odeiv2_system system = {evaluate_rates, evaluate_jacobian, solver->states, solver};
    gsl_odeiv2_evolve_reset(solver->evolve);
    double time = 0, step_size = length, cost = 0, initial_magnitude = get_max_magnitude(solver);
    for (int step_count = 0; time < length; step_count++) {
        if (cost >= CONFIG.max_explicit_steps)
            return SOLVE_OVER_LIMIT;
        if (step_count % CONFIG.stiffness_test_interval == 0 && (step_count || solver->is_stiff))
            select_method(solver, length - time, &step_size);
        if (solver->is_stiff) {
            step_size = fmin(step_size, CONFIG.max_stiffness_ratio / solver->spectral_radius);
            solver->call.cost += (long)get_factorization_cost(solver);
        }
        cost += solver->is_stiff ? IMPLICIT_EVALUATIONS / (double)EXPLICIT_EVALUATIONS : 1;
        if (!solver->call.bad_index)
            solver->call.fault.check_id = 0;
        gsl_odeiv2_step *method =
            solver->is_stiff ? solver->implicit_method : solver->explicit_method;
        gsl_odeiv2_control *control =
            solver->is_stiff ? solver->implicit_control : solver->explicit_control;
        if (gsl_odeiv2_evolve_apply(solver->evolve, control, method, &system, &time, length,
                                    &step_size, solver->point) == GSL_SUCCESS)
            continue;
        if (solver->call.any_failed)
            return SOLVE_INVALID;
        return get_max_magnitude(solver) > CONFIG.divergence_factor * (initial_magnitude + 1)
                   ? SOLVE_DIVERGED
                   : SOLVE_OVER_LIMIT;
    }
    return SOLVE_DONE;
}

static void fail_block(sk_call *block, solve_status status, sk_fault invalid_rate)
{
    size_t mask_bytes = ((size_t)block->count + 7) / 8;
    memset(block->failed, UINT8_MAX, mask_bytes);
    block->any_failed = true;
    if (status == SOLVE_OVER_LIMIT) {
        memset(block->over_limit, UINT8_MAX, mask_bytes);
        block->limit_fault = (sk_fault){.check_id = SK_CHECK_ODE_LIMIT, .time = block->time};
    } else if (!block->fault.check_id) {
        block->fault = status == SOLVE_INVALID
                           ? invalid_rate
                           : (sk_fault){.check_id = SK_CHECK_ODE_DIVERGED, .time = block->time};
    }
}

/* Without noise, all of a block's particles are the same. */
void ode_step(ode *solver, sk_call *block, sk_function *statements)
{
    for (size_t i = 0; i < solver->states; i++)
        block->input[i * block->stride] = block->state[i * block->stride];
    statements(block);
    if (block->any_failed)
        return;
    for (size_t i = 0; i < solver->states; i++)
        solver->point[i] = block->state[i * block->stride];

    uint8_t failed = 0;
    solver->call = *block;
    solver->call.count = 1;
    solver->call.failed = &failed;
    solve_status status = solve_interval(solver, block->dt);
    solver->call.failed = NULL;
    block->cost = solver->call.cost;
    if (solver->call.bad_index) {
        block->bad_index = true;
        block->fault = solver->call.fault;
    }
    if (status != SOLVE_DONE)
        fail_block(block, status, solver->call.fault);
    for (size_t i = 0; i < solver->states; i++) {
        /* A state that empties can end a rounding error below 0. */
        double value = solver->point[i] < 0 && solver->point[i] > -CONFIG.max_negative_rounding
                           ? 0
                           : solver->point[i];
        for (int lane = 0; lane < block->count; lane++)
            block->state[i * block->stride + (size_t)lane] = value;
    }
}
