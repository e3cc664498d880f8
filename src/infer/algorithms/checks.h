/* The stages that check the estimator before the chains rely on it. */
#pragma once

#include "infer/algorithms/stage.h"

/* Against its reference, where it needs that. */
MUST_CHECK stage_outcome validation_step(pmmh_context *c, rng *r, skua_error *err);

typedef struct {
    size_t increase_count; /* of the particles, to reach missed mass */
} missed_mass_stage;

MUST_CHECK stage_outcome missed_mass_step(missed_mass_stage *stage, pmmh_context *c, rng *r,
                                          skua_error *err);

/* Repeats the check if the goal has grown beyond what its finding covers. */
MUST_CHECK bool recheck_missed_mass(pmmh_context *c, rng *r, skua_error *err);
