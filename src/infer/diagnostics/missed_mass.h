/* Estimates the posterior mass that the chains miss because the likelihood is noisy there.
 *
 * A chain at equilibrium holds estimates that are too high by about the noise's variance. Where
 * the noise is large, so high an estimate never comes up, the chains never enter, and no
 * diagnostic of their draws can tell.
 *
 * 1. Draw overdispersed points, weigh them by importance, and measure the noise at each.
 * 2. A point whose noise is well above the typical level is uncertain. It is taken to weigh the
 *    most that it plausibly could, which is its envelope.
 * 3. Move an uncertain point whose estimates are far too low towards the posterior, to where they
 *    begin to fall.
 * 4. Estimate uncertain points again with ever more particles, until those left cannot matter.
 *
 * The check passes if the missed mass is then within the tolerance. It fails if points whose
 * likelihood was resolved exceed the tolerance by themselves. Otherwise it is inconclusive. */
#pragma once

#include "target/approximation.h"
#include "target/point_evaluator.h"

typedef enum { CHECK_PASSED, CHECK_FAILED, CHECK_INCONCLUSIVE } check_outcome;

typedef struct {
    check_outcome outcome;
    double fraction;            /* of the posterior; an upper bound unless the check failed */
    double tolerance;           /* 0 before the check */
    double sd;                  /* of the log-likelihood where most is missed */
    size_t particle_multiplier; /* that would help, or 0 */
} missed_mass_finding;

typedef struct {
    const approximation *fitted;      /* to `posterior` */
    const weighted_sample *posterior; /* as the chains have seen it */
    size_t estimator_index, particles;
    double proposal_count; /* that the chains will make in all */
    double tolerance;      /* the fraction that may be missed */
    double *worst_values;  /* filled unless it passes: where most is missed */
} missed_mass_query;

MUST_CHECK bool find_missed_mass(const missed_mass_query *query, point_evaluator *e, rng *r,
                                 missed_mass_finding *finding, skua_error *err);

/* By how much to inflate an approximation so that its draws are overdispersed. */
double get_overdispersion(size_t dimension);

/* Draws `count` such trials, and lists the values of those inside the prior's support. Returns
 * their number. */
size_t draw_overdispersed_trials(const point_evaluator *e, const approximation *fitted,
                                 size_t count, rng *r, const double **values);
