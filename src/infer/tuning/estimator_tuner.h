/* The estimator in use, and the ways in which warm-up may change it. */
#pragma once

#include "infer/tuning/pilot.h"

typedef struct {
    point_evaluator *evaluator;
    estimator_option current;
    bool has_changed;     /* since the current points were estimated; their owner clears it */
    bool is_on_reference; /* the other estimator failed its validation */
    size_t min_particles; /* above 0 after a return to warm-up, which also fixes the estimator */
    size_t checked_particles; /* the count at the last check of feasibility */
    pilot pilot;
} estimator_tuner;

estimator_tuner tuner_new(point_evaluator *e);

const estimator *tuner_get_estimator(const estimator_tuner *t);
filter_settings tuner_get_settings(const estimator_tuner *t);
bool tuner_can_add_particles(const estimator_tuner *t);

/* As far as the limits allow. */
void tuner_multiply_particles(estimator_tuner *t, size_t factor);

/* Starts afresh with the reference estimator, for good. False if that is not allowed, or has been
 * done. */
bool tuner_fall_back(estimator_tuner *t);

/* While the pilot is running, tuner_step comes before any other work. */
void tuner_start_pilot(estimator_tuner *t, double noise_weight, bool is_random_walk);
MUST_CHECK bool tuner_step(estimator_tuner *t, const weighted_sample *posterior, rng *r,
                           skua_error *err);

/* Whether the count has grown so far that tuner_check_feasibility should come next. */
bool tuner_needs_feasibility_check(const estimator_tuner *t);

/* Measures the noise at the best values known. The fit is infeasible if even there, and even if
 * the variance falls as 1 / particles, no count within the limits would do. */
MUST_CHECK bool tuner_check_feasibility(estimator_tuner *t, const double *values, rng *r,
                                        bool *is_feasible, skua_error *err);

void tuner_serialize(estimator_tuner *t, serializer *s);
