/* Moves a deterministic model's states through one step of its reactions. */
#pragma once

#include "base/error.h"
#include "runtime/abi.h"

typedef struct ode ode;

/* NULL if memory runs out. */
MUST_CHECK ode *ode_new(size_t states, sk_function *derivative);
void ode_free(ode *solver); /* accepts NULL */

/* Call it before each run, so that no result depends on the run before. */
void ode_reset(ode *solver);

/* Runs `statements`, then solves over the block's dt. A particle that cannot be moved fails,
 * and is marked `over_limit` unless the model is the cause. */
void ode_step(ode *solver, sk_call *block, sk_function *statements);
