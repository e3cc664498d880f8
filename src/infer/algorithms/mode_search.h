/* The stage that looks for modes which the chains have not seen.
 *
 * Independent searches take turns: a tempered population from the prior, and a hill climb. A point
 * that they end at, with more density than the known modes account for, is grown into a local
 * population, which measures a new mode. The searches have a budget, which grows while they
 * disagree. If they still do when it is spent, the run is not trusted. */
#pragma once

#include "infer/algorithms/mode_set.h"
#include "infer/algorithms/tempered_smc.h"

typedef enum {
    SEARCH_NOT_STARTED,
    SEARCH_CHOOSING, /* what to do next */
    SEARCH_TEMPERING,
    SEARCH_CLIMBING,
    SEARCH_GROWING, /* a local population from a candidate */
    SEARCH_FINISHED
} mode_search_phase;

typedef struct {
    mode_search_phase phase;
    mode_set modes;
    tempered_smc smc; /* its members are the climbers too */
    population candidates, scratch;
    size_t search_count, round;
    double start_cost, budget;
    double tempering_cost, climbing_cost; /* so far */
    double evaluations_per_member;        /* that tempering takes */
    double max_log_evidence;              /* among the populations */
} mode_search;

/* Free it even on failure. */
MUST_CHECK bool mode_search_init(mode_search *stage, const prior *p, arena *memory,
                                 skua_error *err);
void mode_search_free(mode_search *stage);

/* `evaluations_per_member` is what the first tempered population took. */
void mode_search_reset(mode_search *stage, double evaluations_per_member);
MUST_CHECK stage_outcome mode_search_step(mode_search *stage, pmmh_context *c, rng *r,
                                          skua_error *err);
double mode_search_predict_cost(const mode_search *stage, const pmmh_context *c);
void mode_search_serialize(mode_search *stage, serializer *s);
