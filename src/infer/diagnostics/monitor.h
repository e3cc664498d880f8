/* Holds what the diagnostics need of the draws, in bounded memory.
 *
 * Draws are stored whole until they fill the space. From then on every second one is dropped each
 * time that it fills, and those that remain give the quantiles and R-hat. Thinned draws cannot give
 * the ESS of all the draws, so that comes from the means of consecutive blocks, as do the mean, the
 * sd and the MCSE. */
#pragma once

#include "base/arena.h"
#include "base/pool.h"
#include "base/serializer.h"
#include "runtime/core/key.h"

typedef struct {
    /* With `key` and the run's settings, the request that gave `loglik`. */
    const double *values;
    sk_key key;
    double loglik;
    double lp;  /* loglik plus the log prior on the declared scale */
    bool moved; /* if not, everything is as in the chain's draw before */
} sampler_draw;

typedef struct {
    double mean, sd, mcse, q025, q50, q975, ess_bulk, ess_tail, rhat;
} sampler_summary;

typedef struct monitor monitor;

/* The draws of each chain that are stored whole. */
size_t monitor_choose_capacity(size_t chains, size_t columns);
bool monitor_is_valid_capacity(size_t capacity, size_t chains);
size_t monitor_get_bytes(size_t chains, size_t columns);

/* It follows the values at `slots`, which it borrows. */
monitor *monitor_new(size_t chains, size_t capacity, const size_t *slots, size_t columns,
                     arena *memory);

void monitor_clear(monitor *m);
void monitor_add(monitor *m, const sampler_draw *draws, size_t count); /* chains x count */
size_t monitor_get_thinning(const monitor *m);

/* Fills summaries[slot] for the first `columns` slots. */
MUST_CHECK bool monitor_summarize(const monitor *m, size_t columns, pool *threads,
                                  sampler_summary *summaries, skua_error *err);

void monitor_serialize(monitor *m, serializer *s);
