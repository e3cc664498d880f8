/* Divides a batch into chunks whose size follows the mean cost of the previous batch. */
#include "likelihood/threaded.h"

#include <math.h>
#include <stdlib.h>

static const struct threaded_evaluator_config {
    double min_parallel_cost, min_task_cost;
} CONFIG = {
    .min_parallel_cost = 1e5, /* cost units in a batch, to make waking the threads negligible */
    .min_task_cost = 1e4,     /* cost units in a chunk, to make claiming it negligible */
};

struct threaded_evaluator {
    likelihood source;
    pool *threads;
    double mean_cost;
    size_t count, chunk_size;
    const likelihood_request *requests;
    likelihood_estimate *estimates;
    size_t workspace_count;
    void *workspaces[]; /* each opened by the first task that needs it */
};

static bool run_chunk(void *context, size_t index, size_t thread, skua_error *err)
{
    threaded_evaluator *e = context;
    if (!e->workspaces[thread])
        e->workspaces[thread] = e->source.open(e->source.context, err);
    if (!e->workspaces[thread])
        return false;
    for (size_t i = index * e->chunk_size; i < e->count && i < (index + 1) * e->chunk_size; i++)
        if (!e->source.run(e->workspaces[thread], &e->requests[i], &e->estimates[i], err))
            return false;
    return true;
}

static bool run_batch(void *context, size_t count, const likelihood_request *requests,
                      likelihood_estimate *estimates, skua_error *err)
{
    threaded_evaluator *e = context;
    if (count == 0)
        return true;
    e->count = count;
    e->requests = requests;
    e->estimates = estimates;
    e->chunk_size = (size_t)(CONFIG.min_task_cost / e->mean_cost) + 1;
    pool *threads = e->mean_cost * (double)count >= CONFIG.min_parallel_cost ? e->threads : NULL;
    if (!pool_run(threads, (count + e->chunk_size - 1) / e->chunk_size, run_chunk, e, err))
        return false;
    double total_cost = 0;
    for (size_t i = 0; i < count; i++)
        total_cost += estimates[i].cost;
    e->mean_cost = fmax(total_cost / (double)count, 1);
    return true;
}

threaded_evaluator *threaded_evaluator_new(likelihood source, pool *threads, skua_error *err)
{
    threaded_evaluator *e = calloc(1, sizeof *e + pool_get_thread_count(threads) * sizeof(void *));
    if (!e) {
        error_out_of_memory(err);
        return NULL;
    }
    e->source = source;
    e->threads = threads;
    e->mean_cost = CONFIG.min_parallel_cost;
    e->workspace_count = pool_get_thread_count(threads);
    return e;
}

void threaded_evaluator_free(threaded_evaluator *e)
{
    if (!e)
        return;
    for (size_t i = 0; i < e->workspace_count; i++)
        if (e->workspaces[i])
            e->source.close(e->workspaces[i]);
    free(e);
}

likelihood_evaluator threaded_evaluator_interface(threaded_evaluator *e)
{
    return (likelihood_evaluator){.context = e, .evaluate = run_batch};
}
