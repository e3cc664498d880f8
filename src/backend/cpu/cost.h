/* The CPU's cost model. Kernels sum these estimates, so that tuning never reads the clock. */
#pragma once

#include "graph/float32_network.h"

/* The overheads of a kernel call and of a pass over the particles, in nanoseconds. */
enum { CALL_COST = 4, PASS_COST = 1 };

/* In nanoseconds, for one vector or scalar. */
double estimate_operation_cost(const node *n);
/* In units of sk_call.cost, for one event in each lane of a vector. */
size_t estimate_float32_event_cost(const float32_network *net);
