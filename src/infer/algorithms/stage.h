/* What the stages of PMMH hand to each other. Each keeps the rest of its state to itself.
 *
 * A step evaluates first and changes state only afterwards, so that a failed one leaves no trace.
 * Its random numbers come from the key of its own number. */
#pragma once

#include "infer/algorithms/algorithm.h"
#include "infer/moves/chain_kernel.h"
#include "infer/tuning/estimator_tuner.h"

enum { MAX_REFERENCE_POINTS = 512 };

typedef struct {
    sampler_options options;
    point_evaluator evaluator;
    metropolis_round round; /* scratch */
    estimator_tuner tuner;
    chain_kernel kernel;
    population chains;
    weighted_sample posterior;   /* all that is known of it; the weights count independent points */
    population reference_points; /* from every mode that warm-up found, in proportion to its mass */
    double min_ess;              /* for the chains to visit the lightest mode that matters */
    draw_set *draws;
} pmmh_context;

/* The result of a step, from which the next stage is chosen. */
typedef enum {
    OUTCOME_FAILED, /* with an error */
    OUTCOME_CONTINUE,
    OUTCOME_COMPLETE,
    OUTCOME_START_AGAIN, /* all that was learnt came from the wrong likelihood */
    OUTCOME_ADAPT_AGAIN,
    OUTCOME_SAMPLE_MORE,
    OUTCOME_GIVE_UP
} stage_outcome;

static inline stage_outcome continue_if(bool has_succeeded)
{
    return has_succeeded ? OUTCOME_CONTINUE : OUTCOME_FAILED;
}

static inline bool is_noisy(const pmmh_context *c)
{
    return !tuner_get_estimator(&c->tuner)->is_exact;
}

static inline bool uses_independence_moves(const pmmh_context *c)
{
    return c->options.proposal == PROPOSAL_AUTO && !c->options.inexact_refresh;
}

/* The ESS that sampling is expected to end with. */
double get_goal_ess(const pmmh_context *c);

/* The proposals that it will take, over all the chains. */
double predict_proposal_count(const pmmh_context *c);

/* Fits the kernel's approximation to `posterior`. */
MUST_CHECK bool fit_kernel(pmmh_context *c, skua_error *err);

/* One round of the chains, of at most `max_length` iterations. */
MUST_CHECK bool advance_chains(pmmh_context *c, size_t lookahead, size_t max_length, sk_key key,
                               transition *used, skua_error *err);

/* The lookahead that fits in a batch. */
size_t limit_lookahead(const pmmh_context *c, size_t lookahead);
