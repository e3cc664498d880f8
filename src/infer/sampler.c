/* The one place that chooses an algorithm. */
#include "infer/sampler.h"

#include "infer/algorithms/pmmh.h"

sampler *sampler_new(const target *t, const sampler_options *options, skua_error *err)
{
    return pmmh_new(t, options, err);
}

size_t sampler_get_max_bytes(const target *t, const sampler_options *options)
{
    return pmmh_get_max_bytes(t, options);
}
