/* Proposes from a fitted approximation of the posterior, whatever the current point. */
#pragma once

#include "infer/moves/move.h"
#include "target/approximation.h"

enum { MAX_MODES = 16 };

typedef struct {
    move base;
    approximation *fitted;
    double prior_fraction; /* of the proposals, which bounds the weights */
    /* A frozen approximation of each separate mode, so that refitting cannot lose a light one. */
    size_t mode_count;
    approximation *modes[MAX_MODES];
    double mode_fractions[MAX_MODES];
    double acceptance_sum, proposal_count; /* as the first move of a round, since it was cleared */
} independence_move;

MUST_CHECK bool independence_init(independence_move *m, const prior *p, double prior_fraction,
                                  skua_error *err);
void independence_free(independence_move *m);

/* Takes ownership of the approximation. */
void independence_add_mode(independence_move *m, approximation *mode, double fraction);
void independence_clear_modes(independence_move *m);

void independence_draw(const independence_move *m, rng *r, evaluated_point *trial, double *values);

/* Overwrites `values` with the point's. */
double independence_log_density(const independence_move *m, const evaluated_point *point,
                                double *values);
