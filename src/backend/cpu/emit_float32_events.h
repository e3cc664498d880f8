/* A float32 network as the tables and rate function of runtime/cpu/float32_events.h. */
#pragma once

#include "base/text.h"
#include "graph/float32_network.h"

/* Defines float32_events(call, states, terms, time_left). */
void emit_float32_events(text *out, const float32_network *net);
