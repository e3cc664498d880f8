/* A sampler's progress, put into words and seconds. */
#pragma once

#include "api/job.h"
#include "infer/sampler.h"

/* A zeroed one has seen nothing. */
typedef struct {
    bool started;
    double start_time, start_cost; /* the window over which the rate is measured */
    double next_start_time, next_start_cost;
    size_t restarts;
} progress_meter;

/* Fails if the caller wants to stop. */
MUST_CHECK bool progress_show(skua_job *job, const sampler *s, const options *o,
                              progress_meter *meter, skua_error *err);
