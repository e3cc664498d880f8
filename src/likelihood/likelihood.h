/* What a sampler sees of a filter, or of any other unbiased estimator. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "runtime/core/key.h"

typedef struct {
    skua_filter kind; /* never SKUA_FILTER_AUTO */
    size_t particles; /* ignored by an exact filter */
    skua_resampling resampling;
    double resample_below; /* 1: at every row. 0: the filter's own choice */
} filter_settings;

/* The same request gives the same estimate, bit for bit. */
typedef struct {
    const double *values; /* the parameters and what is derived from them */
    sk_key key;
    filter_settings settings;
} likelihood_request;

typedef struct {
    double loglik;      /* -inf for an estimate of 0; never NaN or +inf */
    double lost_weight; /* the fraction lost to invalid arguments, summed over the rows */
    /* The same for skua's own limits on solver steps and events. Above 0, `loglik` is only a lower
     * bound. */
    double unknown_weight;
    double cost; /* counted, never timed; a unit is roughly a nanosecond */
} likelihood_estimate;

typedef struct {
    void *context;
    /* A workspace serves one thread at a time. */
    void *(*open)(void *context, skua_error *err);
    bool (*run)(void *workspace, const likelihood_request *request, likelihood_estimate *estimate,
                skua_error *err);
    void (*close)(void *workspace);
} likelihood;
