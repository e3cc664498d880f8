/* One window of adaptation: where the chains went, what they proposed, and how fast they moved. */
#pragma once

#include "infer/moves/metropolis.h"

typedef struct {
    size_t chain_count, dimension;
    size_t length, iterations, rounds; /* for each chain */
    double accepted_count, log_target_sum;
    weighted_sample proposed; /* the independence proposals, weighted by importance */
    double max_log_weight;    /* the log of a weight of 1 in `proposed` */
    weighted_sample visited;
    double *pending_iterations; /* for each chain, those at its point that `visited` lacks */
    /* For each chain and coordinate: its first value, then sums of the offset from that, and of
     * its square. */
    double *moments;
    double *squared_jumps; /* for each coordinate: sums for the walk, and for independence moves */
} adaptation_window;

/* Efficiencies are effective draws for each move. */
typedef struct {
    double mean_log_target, acceptance;
    double walk_efficiency, independence_efficiency;
    double chain_ess, importance_ess; /* of `visited`, and of `proposed` or 0 if that is erratic */
} window_statistics;

void window_init(adaptation_window *w, size_t chain_count, size_t dimension, arena *memory);
void window_open(adaptation_window *w, const population *chains, size_t length);
void window_record_round(adaptation_window *w, const metropolis_round *round,
                         const population *trials);
window_statistics window_close(adaptation_window *w, const population *chains);

/* Adds a closed window's points to a sample whose weights count independent points. */
void window_merge(const adaptation_window *w, const window_statistics *statistics,
                  weighted_sample *posterior);

void window_serialize(adaptation_window *w, serializer *s);
