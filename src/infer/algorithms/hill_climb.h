/* Searches for narrow modes by successive halving (Jamieson and Talwalkar 2016).
 *
 * Tempering finds a mode only if it holds some mass at the temperatures on the way. One that is far
 * narrower than the rest holds none until the last, when no proposal reaches it any more. So many
 * starts climb the untempered posterior a little, and the better half of them climb further. Those
 * that arrive in a known mode drop out, and so do those near a better one (Petrowski 1996), or the
 * slopes of one broad mode would take every place. */
#pragma once

#include "infer/algorithms/mode_set.h"

enum { MAX_CLIMB_STARTS = 8192 };

/* The evaluations that a climb takes for each start. */
double get_climb_evaluations_per_start(size_t dimension);

/* Draws `count` starts, and leaves the best in `climbers`. A start is a point of the posterior with
 * some or all of its coordinates drawn from the prior. */
MUST_CHECK bool start_climb(population *climbers, size_t count, const mode_set *modes,
                            pmmh_context *c, rng *r, skua_error *err);

/* Moves each climber by a multiscale move with this max_depth. A failure leaves them as they were,
 * but `scratch` not. */
MUST_CHECK bool climb(population *climbers, population *scratch, size_t step_count,
                      double max_depth, const mode_set *modes, pmmh_context *c, rng *r,
                      skua_error *err);

/* Round `round`, from 0: climbs, records arrivals for `search`, and keeps the better half. Sets
 * `is_last` when few enough are left. */
MUST_CHECK bool run_climb_round(population *climbers, population *scratch, size_t round,
                                mode_set *modes, size_t search, pmmh_context *c, rng *r,
                                bool *is_last, skua_error *err);
