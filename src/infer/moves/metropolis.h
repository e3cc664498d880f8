/* The Metropolis-Hastings transition, for a population at an inverse temperature.
 *
 * In a round each member makes one move, chosen with fixed probabilities, and then `lookahead`
 * independence moves. No proposal depends on the outcome of another, so all are evaluated in one
 * batch. Each move leaves the tempered posterior invariant, and so does a fixed cycle of them. */
#pragma once

#include "infer/moves/independence.h"
#include "target/point_evaluator.h"

enum { MAX_MOVE_TYPES = 2, MAX_LOOKAHEAD = 255 };

typedef struct {
    move *moves[MAX_MOVE_TYPES];
    double probabilities[MAX_MOVE_TYPES];
    const independence_move *independence; /* may be NULL without lookahead */
    size_t lookahead;
    double inverse_temperature;
    bool refreshes; /* the inexact sampler, which estimates the current likelihood again */
    filter_settings settings;
} transition;

typedef struct {
    double log_uniform;
    double log_hastings; /* of a member's first proposal */
    double log_proposal; /* the density under the independence move; set only with lookahead */
} trial_terms;

/* What the last round did. Member i's trials start at i * (length + 1): its point before the
 * round, then its proposals. */
typedef struct {
    size_t length;
    trial_terms *terms;   /* by trial */
    size_t *visited;      /* members x length: the trial that each was at after each move */
    size_t *move_indices; /* by member, like the next */
    double *acceptance_probabilities;
} metropolis_round;

void metropolis_round_init(metropolis_round *round, size_t capacity, arena *memory);

/* The largest lookahead with which that many members fit in one batch. */
size_t get_max_lookahead(const point_evaluator *e, size_t member_count);

/* A failure leaves the members as they were. */
MUST_CHECK bool apply_transition(const transition *t, population *members, point_evaluator *e,
                                 sk_key key, metropolis_round *round, skua_error *err);

/* Lets each move learn from the round. */
void adapt_transition(const transition *t, const metropolis_round *round, size_t member_count);

/* Estimates each member's likelihood again, after a change of estimator. A member whose new
 * estimate is 0 keeps its old one. */
MUST_CHECK bool refresh_estimates(population *members, point_evaluator *e, filter_settings settings,
                                  rng *r, skua_error *err);

/* The same for chains, whose estimates must all come from the new estimator and be above 0. */
MUST_CHECK bool restart_chains(population *chains, point_evaluator *e, filter_settings settings,
                               rng *r, skua_error *err);
