/* The first stage: finds the posterior from the prior by tempering, and starts the chains. */
#pragma once

#include "infer/algorithms/stage.h"
#include "infer/algorithms/tempered_smc.h"

typedef struct {
    tempered_smc smc;
    bool is_tempering; /* and no longer drawing from the prior */
    size_t draw_rounds, piloted_temperature;
} initialization;

void initialization_begin(initialization *stage);
MUST_CHECK stage_outcome initialization_step(initialization *stage, pmmh_context *c, rng *r,
                                             skua_error *err);
void initialization_serialize(initialization *stage, serializer *s);
