/* Where a solver's or an event limit was reached, the likelihood is unknown and not 0. The chains
 * cannot go there, which matters only if the posterior has not died away at the region's edge. */
#pragma once

#include "infer/diagnostics/draw_set.h"

/* Sets the draws' `has_unknown_neighbor` and POINT_UNKNOWN. There is at least one draw. */
MUST_CHECK bool find_unknown_neighbor(draw_set *d, point_evaluator *e,
                                      const approximation *posterior, rng *r, skua_error *err);
