/* Particle marginal Metropolis-Hastings (Andrieu, Doucet and Holenstein 2010) that tunes itself. */
#pragma once

#include "infer/algorithms/algorithm.h"
#include "infer/algorithms/stage.h"

MUST_CHECK sampler *pmmh_new(const target *t, const sampler_options *options, skua_error *err);
size_t pmmh_get_max_bytes(const target *t, const sampler_options *options);

/* What warm-up has tuned, for a sampler from pmmh_new. */
pmmh_context *pmmh_get_context(sampler *s);
