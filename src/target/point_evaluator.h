/* Estimates the likelihood at points, in batches, and counts the cost. */
#pragma once

#include "numeric/weighted_sample.h"
#include "target/population.h"
#include "target/target.h"

/* Costs are counted and never timed, so that a seed fixes every decision. A unit is roughly a
 * nanosecond. */
typedef struct {
    size_t evaluations;
    size_t unknown_count; /* of those, the ones that met a solver's or an event limit */
    double total;
    double recent; /* the mean cost of an evaluation, over the last hundred or so */
} cost_counter;

typedef struct {
    target target;
    size_t dimension;
    population trials; /* scratch; its capacity is that of a batch */
    likelihood_request *requests;
    likelihood_estimate *estimates;
    cost_counter cost;
} point_evaluator;

void point_evaluator_init(point_evaluator *e, const target *t, size_t capacity, arena *memory);

/* The same for replicates alone, with no trials. */
MUST_CHECK bool point_evaluator_open(point_evaluator *e, const target *t, arena *memory,
                                     skua_error *err);

/* Estimates the likelihood of each of the first `count` trials that has a NaN loglik, with the
 * trial's key. Outside the prior's support it is 0, at no cost. */
MUST_CHECK bool evaluate_trials(point_evaluator *e, size_t count, filter_settings settings,
                                skua_error *err);

/* Makes `count` trials, from `first`, points spread evenly over the sample, and lists their values.
 */
void select_trials(const point_evaluator *e, const weighted_sample *sample, size_t first,
                   size_t count, const double **values);

/* Fresh estimates at one set of values or at several, which change no trial. */
typedef struct {
    const double *const *values;
    size_t count, repeats;
    filter_settings settings;
    double *logliks; /* filled: count x repeats */
    double cost;     /* filled: the mean of one estimate */
} replicate_request;

MUST_CHECK bool evaluate_replicates(point_evaluator *e, replicate_request *job, rng *r,
                                    skua_error *err);

void cost_counter_serialize(cost_counter *cost, serializer *s);
