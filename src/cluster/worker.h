/* A process that evaluates likelihoods for process 0. */
#pragma once

#include "cluster/channel.h"
#include "likelihood/evaluator.h"

/* One process's evaluator for a problem. */
typedef struct {
    likelihood_evaluator evaluator;
    size_t thread_count;
    size_t value_count; /* in each request */
} local_evaluator;

/* Replaces the previous problem with the one that distributed_evaluator_new was given. */
typedef bool problem_loader(void *context, const char *problem, size_t size, local_evaluator *local,
                            skua_error *err);

/* Serves until it is shut down. Failures of loading and evaluation are sent to process 0, so it
 * fails only if the transport does. */
MUST_CHECK bool worker_serve(const cluster_channel *channel, problem_loader *load, void *context,
                             skua_error *err);
