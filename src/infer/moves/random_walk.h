/* A normal step, which adapts by robust adaptive Metropolis (Vihola 2012). */
#pragma once

#include "infer/moves/move.h"
#include "target/approximation.h"

typedef struct {
    move base;
    /* The step is taken in its local coordinates, unless it is on the parameters' declared scale.
     */
    const approximation *frame;
    bool is_on_declared_scale;
    double *factor;  /* the Cholesky factor of the step's covariance */
    double *normals; /* members x dimension: the last proposals' standard normal draws */

    /* For adapting. */
    double target_acceptance;
    double proposal_count, window_proposal_count;
} random_walk;

void random_walk_init(random_walk *w, const approximation *frame, size_t member_count,
                      arena *memory);

/* Fixes a dimension x dimension covariance on the declared scale. */
MUST_CHECK bool random_walk_set_covariance(random_walk *w, const double *covariance,
                                           skua_error *err);

/* Takes the covariance of the frame's components. */
void random_walk_reset(random_walk *w);

/* The multiple of the target's sd that is best in many dimensions (Roberts, Gelman and Gilks 1997).
 */
static inline double get_optimal_step_scale(size_t dimension)
{
    return 2.4 / sqrt((double)dimension);
}
