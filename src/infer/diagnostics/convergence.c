#include "infer/diagnostics/convergence.h"

#include <gsl/gsl_math.h>

#include "numeric/mixture.h"

static const struct convergence_config {
    double stuck_iterations, stuck_fraction, recovery_exponent;
    double first_test_fraction, first_test_ess, min_first_test, max_first_test;
    double growth_at_goal, overshoot, min_growth, max_growth, cheap_test_ess, max_costly_growth;
    double separated_rhat, separated_ess, separated_run_fraction;
    size_t max_restarts;
    double restart_ess, restart_shortfall, restart_cost_factor;
    double probable_depth, probable_depth_per_sd, unvisited_fraction;
} CONFIG = {
    /* A chain is stuck if one rejection run has this many iterations, and this fraction of all. */
    .stuck_iterations = 100,
    .stuck_fraction = 0.2,
    /* After one long rejection run the ESS recovers with about the square of the length. */
    .recovery_exponent = 0.6,
    /* The first test is at this fraction of the goal or this ESS, so that poor tuning is found
     * cheaply, and between these iterations. */
    .first_test_fraction = 0.5,
    .first_test_ess = 1000,
    .min_first_test = 100,
    .max_first_test = 20000,
    /* Factors by which the run grows between tests. The gap shrinks as the goal nears, but never
     * lets tests dominate: past an ESS of 5,000 a test costs more than a small overshoot. */
    .growth_at_goal = 1.1,
    .overshoot = 1.01,
    .min_growth = 1.04,
    .max_growth = 1.5,
    .cheap_test_ess = 5000,
    .max_costly_growth = 4,
    /* Chains are separated if R-hat is this high after the iterations for this ESS, and no
     * rejection run over this fraction of them explains it. */
    .separated_rhat = 1.2,
    .separated_ess = 10000,
    .separated_run_fraction = 0.05,
    .max_restarts = 2,
    .restart_ess = 300,       /* predicted; below it the measured ESS is too uncertain */
    .restart_shortfall = 8,   /* predicted over measured ESS */
    .restart_cost_factor = 3, /* on warm-up and sampling as predicted, which were too hopeful */
    /* Nats, and multiples of sqrt(dimension), under the draws' mean log density. */
    .probable_depth = 5,
    .probable_depth_per_sd = 2,
    .unvisited_fraction = 0.02, /* of the points that warm-up found */
};

convergence measure_convergence(const draw_set *d, const sampler_summary *summaries)
{
    double goal = d->run.goal.ess;
    if (d->retained.dimension == 0) {
        /* Only the hidden path moves, and each acceptance renews it. */
        double ess = d->accepted_count / 2;
        return (convergence){.ess = ess, .rhat = 1, .goal_fraction = ess / goal};
    }
    convergence worst = {.ess = INFINITY, .goal_fraction = INFINITY};
    for (const size_t *slot = d->slots; slot < d->slots + d->retained.dimension; slot++) {
        const sampler_summary *p = &summaries[*slot];
        double ess = isnan(p->ess_bulk) ? 0 : p->ess_bulk;
        /* Draws that pile up on one value have no tail ESS, and fmin passes over its NaN. */
        double goal_fraction = fmin(ess, p->ess_tail / TAIL_ESS_FRACTION) / goal;
        double rhat = isnan(p->rhat) ? INFINITY : p->rhat;
        worst.ess = fmin(worst.ess, ess);
        if (goal_fraction < worst.goal_fraction) {
            worst.goal_fraction = goal_fraction;
            worst.ess_slot = *slot;
        }
        if (rhat > worst.rhat) {
            worst.rhat = rhat;
            worst.rhat_slot = *slot;
        }
    }
    return worst;
}

bool is_stuck(const draw_set *d)
{
    double length = (double)d->max_run_length;
    return length >= CONFIG.stuck_iterations &&
           length > CONFIG.stuck_fraction * (double)d->iterations;
}

double predict_iterations(const draw_set *d, convergence current)
{
    double iterations = (double)d->iterations;
    bool has_long_run = (double)d->max_run_length * sqrt(current.ess) > iterations / 2;
    return iterations * pow(current.goal_fraction, has_long_run ? -CONFIG.recovery_exponent : -1);
}

size_t schedule_first_test(const draw_set *d, double efficiency)
{
    double ess = fmin(CONFIG.first_test_fraction * d->run.goal.ess, CONFIG.first_test_ess);
    double iterations = ess / efficiency / (double)d->chain_count;
    return (size_t)fmin(fmax(iterations, CONFIG.min_first_test), CONFIG.max_first_test);
}

size_t schedule_next_test(const draw_set *d, convergence current)
{
    double iterations = (double)d->iterations;
    double growth = current.goal_fraction >= 1
                        ? CONFIG.growth_at_goal
                        : CONFIG.overshoot * predict_iterations(d, current) / iterations;
    double max = current.ess < CONFIG.cheap_test_ess ? CONFIG.max_growth : CONFIG.max_costly_growth;
    return (size_t)(iterations * fmin(fmax(growth, CONFIG.min_growth), max)) + 1;
}

static double predict_ess(const draw_set *d, double efficiency)
{
    return (double)(d->iterations * d->chain_count) * efficiency;
}

bool are_chains_separated(const draw_set *d, convergence current, double efficiency)
{
    return current.rhat > CONFIG.separated_rhat &&
           predict_ess(d, efficiency) > CONFIG.separated_ess &&
           (double)d->max_run_length < CONFIG.separated_run_fraction * (double)d->iterations;
}

bool should_restart(const draw_set *d, convergence current, double efficiency)
{
    double predicted = predict_ess(d, efficiency);
    double from_scratch =
        (double)d->run.warmup_iterations + d->run.goal.ess / efficiency / (double)d->chain_count;
    return d->run.restart.count < CONFIG.max_restarts && predicted >= CONFIG.restart_ess &&
           current.ess < predicted / CONFIG.restart_shortfall &&
           predict_iterations(d, current) - (double)d->iterations >
               CONFIG.restart_cost_factor * from_scratch;
}

bool find_unvisited_point(const draw_set *d, const population *known, size_t *index)
{
    size_t dimension = known->dimension;
    double min[MIXTURE_MAX_DIMENSION], max[MIXTURE_MAX_DIMENSION];
    for (size_t j = 0; j < dimension; j++) {
        min[j] = INFINITY;
        max[j] = -INFINITY;
        for (size_t i = 0; i < d->retained.count; i++) {
            min[j] = fmin(min[j], get_member(&d->retained, i)->coordinates[j]);
            max[j] = fmax(max[j], get_member(&d->retained, i)->coordinates[j]);
        }
    }
    double min_log_target = d->log_target_sum / (double)(d->iterations * d->chain_count) -
                            CONFIG.probable_depth -
                            CONFIG.probable_depth_per_sd * sqrt((double)dimension);
    double count = 0;
    for (size_t i = 0; i < known->count; i++) {
        const evaluated_point *point = get_member(known, i);
        bool is_far = false;
        for (size_t j = 0; j < dimension; j++)
            is_far |= fabs(point->coordinates[j] - (min[j] + max[j]) / 2) > max[j] - min[j];
        if (is_far && get_log_target(point) > min_log_target) {
            count++;
            *index = i;
        }
    }
    return count > CONFIG.unvisited_fraction * (double)known->count;
}
