/* Pilot runs, which choose the estimator and the particle count by the predicted cost of an
 * effective draw (Pitt, Silva, Giordani and Kohn 2012; Sherlock et al. 2015). */
#pragma once

#include "target/point_evaluator.h"

/* An estimator, with what was measured or predicted of it. */
typedef struct {
    size_t index, particles;
    double noise_level, log_cost;
} estimator_option;

/* What the estimator is needed for. */
typedef struct {
    double noise_weight; /* its noise counts this many times */
    bool is_random_walk;
    size_t min_particles;
    bool may_switch; /* to the other candidate */
} pilot_goal;

typedef struct {
    pilot_goal goal;
    bool is_running;
    size_t trial_count; /* of this estimator so far */
    estimator_option next, previous, best;
} pilot;

estimator_option get_initial_option(const estimator_set *set, size_t index);
filter_settings get_option_settings(const estimator_set *set, estimator_option option);

/* The largest count that tuning may choose, given the option's cost. */
size_t get_max_particles(const estimator_set *set, estimator_option option, double cost);

pilot pilot_start(estimator_option current, pilot_goal goal);

/* Measures one option at points of the sample. When it stops running, `best` is the choice. */
MUST_CHECK bool pilot_step(pilot *p, point_evaluator *e, const weighted_sample *posterior, rng *r,
                           skua_error *err);

void estimator_option_serialize(estimator_option *option, const estimator_set *set,
                                const char *name, serializer *s);
void pilot_serialize(pilot *p, const estimator_set *set, serializer *s);
