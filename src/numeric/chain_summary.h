/* Summaries and convergence diagnostics of Markov chains, as in Vehtari, Gelman, Simpson,
 * Carpenter and Buerkner (2021) and the R package posterior. */
#pragma once

#include "numeric/sample.h"

/* Draw i of chain c is chain[c][i * stride]. */
typedef struct {
    const double *const *chain;
    size_t chains, length, stride;
} chain_draws;

/* mcse is that of the mean. It, the effective sample sizes and rhat are NaN where they are not
 * defined, as for a few draws or equal ones: write tests so that NaN fails them. Everything is NaN
 * if a draw is not finite. */
typedef struct {
    double mean, sd, mcse;
    double q2_5, q25, q50, q75, q97_5;
    double ess_bulk, ess_tail, rhat;
} chain_summary;

/* Both take time linear in the draws, and fail only when memory runs out. One workspace serves one
 * thread. */
bool chains_summarize(const chain_draws *draws, stats_workspace *w, chain_summary *summary);

/* The effective sample size for the mean of the values as they are: needs no sort. */
bool chains_estimate_ess_mean(const chain_draws *draws, stats_workspace *w, double *ess);
