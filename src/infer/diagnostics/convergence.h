/* How near the draws are to their goal, and when to test them again. */
#pragma once

#include "infer/diagnostics/draw_set.h"

/* From Vehtari et al. (2021): R-hat, and the tail ESS as a fraction of the bulk ESS's goal. */
static const double MAX_RHAT = 1.01, TAIL_ESS_FRACTION = 0.4;

/* The worst over the free parameters. A diagnostic that is not defined counts as worst of all. */
typedef struct {
    double ess, rhat;
    double goal_fraction; /* of the bulk or tail ESS; 1 attains the goal */
    size_t ess_slot, rhat_slot;
} convergence;

convergence measure_convergence(const draw_set *d, const sampler_summary *summaries);

bool is_stuck(const draw_set *d);

static inline size_t get_iteration_limit(sampling_goal goal)
{
    return goal.iterations ? goal.iterations : goal.max_iterations;
}

/* The iterations at which the goal might be met. */
double predict_iterations(const draw_set *d, convergence current);

/* `efficiency` is warm-up's prediction of the effective draws for each iteration of one chain. */
size_t schedule_first_test(const draw_set *d, double efficiency);
size_t schedule_next_test(const draw_set *d, convergence current);
bool are_chains_separated(const draw_set *d, convergence current, double efficiency);

/* Whether the chains do so much worse than predicted that warming up again is cheaper. */
bool should_restart(const draw_set *d, convergence current, double efficiency);

/* Finds a probable member of `known` that is far from all the draws, if over a small fraction of
 * them are. */
bool find_unvisited_point(const draw_set *d, const population *known, size_t *index);
