/* The sampler, as its callers see it:
 *
 *     while (sampler_get_progress(s).phase != SAMPLER_DONE) {
 *         if (!sampler_step(s, &slice, err)) ...
 *         write the draws; now and then show progress and call sampler_save_state
 *     }
 *     sampler_report_make(sampler_get_draws(s), &report, err);
 *
 * algorithm.h describes each call. */
#pragma once

#include "infer/algorithms/algorithm.h"

/* Copies both structs, and what the options point to. Evaluates no likelihood. */
MUST_CHECK sampler *sampler_new(const target *t, const sampler_options *options, skua_error *err);

/* An upper bound on a sampler's memory, however long it runs. */
size_t sampler_get_max_bytes(const target *t, const sampler_options *options);

static inline bool sampler_step(sampler *s, sampler_slice *slice, skua_error *err)
{
    return s->ops->step(s, slice, err);
}

static inline sampler_progress sampler_get_progress(const sampler *s)
{
    return s->ops->get_progress(s);
}

static inline const draw_set *sampler_get_draws(const sampler *s)
{
    return s->ops->get_draws(s);
}

static inline void sampler_save_state(const sampler *s, serializer *output)
{
    s->ops->save_state(s, output);
}

static inline void sampler_load_state(sampler *s, serializer *input)
{
    s->ops->load_state(s, input);
}

static inline void sampler_free(sampler *s)
{
    if (s)
        s->ops->free(s);
}
