/* One of a kernel's functions as C, stage by stage. */
#pragma once

#include "base/text.h"
#include "graph/schedule.h"

void emit_stages(text *out, const schedule *s, const char *name, bool has_particles, arena *memory);
