/* The stages after warm-up: rounds of the frozen kernel, and tests of whether to stop. */
#pragma once

#include "infer/algorithms/stage.h"

typedef struct {
    sampler_draw *draws;        /* of the last round */
    sampler_summary *summaries; /* scratch */
    size_t next_test;
    /* At the last test. */
    size_t tested_iterations;
    double ess, rhat, goal_fraction;
    bool was_slow;           /* enough to restart */
    bool has_finished;       /* once, before it was extended; its draws are never discarded */
    bool needs_verification; /* another version of skua made the stored estimates */
} sampling;

void sampling_begin(sampling *stage, pmmh_context *c);

/* Completes when a test is due. */
MUST_CHECK stage_outcome sampling_step(sampling *stage, pmmh_context *c, sk_key key,
                                       sampler_slice *slice, skua_error *err);
MUST_CHECK stage_outcome sampling_test(sampling *stage, pmmh_context *c, rng *r, skua_error *err);

/* The iterations that each chain is expected to have in the end. */
double sampling_predict_iterations(const sampling *stage, const pmmh_context *c);

void sampling_serialize(sampling *stage, serializer *s);
