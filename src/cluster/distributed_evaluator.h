/* Divides each batch of likelihoods among the processes of a cluster. */
#pragma once

#include "cluster/worker.h"

typedef struct distributed_evaluator distributed_evaluator;

/* Has the workers load `problem`, which is copied. `local` evaluates this process's range. */
MUST_CHECK distributed_evaluator *distributed_evaluator_new(cluster_channel *channel,
                                                            const text *problem,
                                                            local_evaluator local, skua_error *err);
void distributed_evaluator_free(distributed_evaluator *e); /* accepts NULL */

likelihood_evaluator distributed_evaluator_interface(distributed_evaluator *e);

/* The thread count of all processes together. */
size_t distributed_evaluator_get_concurrency(const distributed_evaluator *e);
