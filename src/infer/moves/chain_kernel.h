/* The chains' transition kernel, which warm-up tunes and sampling freezes. */
#pragma once

#include "infer/moves/metropolis.h"
#include "infer/moves/random_walk.h"

typedef struct {
    random_walk walk;
    independence_move independence;
    size_t lookahead;  /* independence moves after each step of the walk */
    double efficiency; /* effective draws for each iteration, as warm-up found it, or NaN */
} chain_kernel;

/* Free it even on failure. */
MUST_CHECK bool chain_kernel_init(chain_kernel *k, const prior *p, size_t chain_count,
                                  arena *memory, skua_error *err);
void chain_kernel_free(chain_kernel *k);

transition chain_kernel_get_transition(chain_kernel *k, size_t lookahead, filter_settings settings);

/* The efficiency, or a guess before it is measured. */
double chain_kernel_get_efficiency(const chain_kernel *k);

void chain_kernel_serialize(chain_kernel *k, serializer *s);
