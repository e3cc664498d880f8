/* The stage that learns the chains' kernel, over growing windows. At the end of each, the
 * approximation is fitted again, to the chains' draws and to their proposals. */
#pragma once

#include "infer/algorithms/stage.h"
#include "infer/tuning/window.h"

typedef struct {
    adaptation_window window;
    size_t window_count, iterations, iteration_limit; /* iterations are for each chain */
    size_t pilot_count;
    bool is_pilot_due;
    /* From the last window. */
    double mean_log_target, acceptance;
    bool is_climbing;
} adaptation;

/* For chains that have just started. */
void adaptation_begin(adaptation *stage, pmmh_context *c);

/* After a later stage has changed the estimator or the posterior sample. */
void adaptation_resume(adaptation *stage, pmmh_context *c);

MUST_CHECK stage_outcome adaptation_step(adaptation *stage, pmmh_context *c, rng *r,
                                         skua_error *err);
double adaptation_predict_iterations(const adaptation *stage, const pmmh_context *c);
void adaptation_serialize(adaptation *stage, pmmh_context *c, serializer *s);
