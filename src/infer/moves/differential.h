/* A step along the difference of two members, which suits any number of modes (ter Braak 2006), or
 * from a fitted covariance, which suits a population that has lost its variety. As it reads the
 * whole population, it is for warm-up only. */
#pragma once

#include "infer/moves/move.h"
#include "target/approximation.h"

typedef struct {
    move base;
    const approximation *frame;
    double scale;                          /* relative to the optimal one */
    double acceptance_sum, proposal_count; /* since differential_update_scale */
} differential_move;

differential_move differential_new(const approximation *frame);

/* Corrects the scale after a round. Returns the round's acceptance rate. */
double differential_update_scale(differential_move *m);
