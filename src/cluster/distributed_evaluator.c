/* Gives each process a contiguous range of a batch, in proportion to its thread count. */
#include "cluster/distributed_evaluator.h"

#include <stdlib.h>
#include <string.h>

/* The minimum cost of a range that justifies a message round trip. */
static const double MIN_COST_PER_THREAD = 100e3;

typedef struct {
    size_t thread_count;
    size_t first, count; /* its range of the current batch */
} process_range;

struct distributed_evaluator {
    cluster_channel *channel;
    local_evaluator local;
    text problem, message;
    double mean_cost; /* in the last batch */
    size_t thread_count;
    process_range processes[];
};

/* Call it for every pending response, even after a failure: its sender may block until then. */
static bool receive_response(distributed_evaluator *e, size_t from, void *response, size_t length,
                             skua_error *err)
{
    do {
        if (!channel_receive(e->channel, from, true, &e->message, err))
            return false;
    } while (message_get_header(&e->message)->sequence_number != e->channel->last_sequence_number);
    if (message_get_header(&e->message)->kind == MESSAGE_FAILURE) {
        const skua_error *failure = (const skua_error *)message_get_body(&e->message);
        return error_set(err, failure->code, "process %zu: %s", from, failure->message);
    }
    if (e->message.length != sizeof(message_header) + length)
        return error_set(err, SKUA_ERR_SYSTEM, "process %zu runs another build of skua", from);
    memcpy(response, message_get_body(&e->message), length);
    return true;
}

static bool send_problem(distributed_evaluator *e, skua_error *err)
{
    cluster_channel *channel = e->channel;
    channel->loaded_evaluator = NULL;
    message_begin(&e->message, MESSAGE_PROBLEM, ++channel->last_sequence_number);
    text_append(&e->message, e->problem.chars, e->problem.length);
    for (size_t to = 1; to < channel->transport.size; to++)
        if (!channel_send(channel, to, &e->message, err))
            return false;
    e->thread_count = e->processes[0].thread_count = e->local.thread_count;
    bool ok = true;
    for (size_t from = 1; from < channel->transport.size; from++) {
        ok &= receive_response(e, from, &e->processes[from].thread_count, sizeof(size_t),
                               ok ? err : NULL);
        e->thread_count += e->processes[from].thread_count;
    }
    channel->loaded_evaluator = ok ? e : NULL;
    return ok;
}

distributed_evaluator *distributed_evaluator_new(cluster_channel *channel, const text *problem,
                                                 local_evaluator local, skua_error *err)
{
    distributed_evaluator *e =
        calloc(1, sizeof *e + channel->transport.size * sizeof *e->processes);
    if (!e) {
        error_out_of_memory(err);
        return NULL;
    }
    *e = (distributed_evaluator){
        .channel = channel, .local = local, .mean_cost = MIN_COST_PER_THREAD};
    text_append(&e->problem, problem->chars, problem->length);
    if ((!(problem->failed || e->problem.failed) || error_out_of_memory(err)) &&
        send_problem(e, err))
        return e;
    distributed_evaluator_free(e);
    return NULL;
}

void distributed_evaluator_free(distributed_evaluator *e)
{
    if (!e)
        return;
    if (e->channel->loaded_evaluator == e)
        e->channel->loaded_evaluator = NULL;
    text_free(&e->problem);
    text_free(&e->message);
    free(e);
}

size_t distributed_evaluator_get_concurrency(const distributed_evaluator *e)
{
    return e->thread_count;
}

/* Gives each process that the work can keep busy a range. Returns the number of those
 * processes. */
static size_t partition_batch(distributed_evaluator *e, size_t count)
{
    double max_thread_count = e->mean_cost * (double)count / MIN_COST_PER_THREAD;
    size_t process_count = 1, thread_count = e->processes[0].thread_count;
    while (process_count < e->channel->transport.size && process_count < count &&
           (double)(thread_count + e->processes[process_count].thread_count) <= max_thread_count)
        thread_count += e->processes[process_count++].thread_count;
    for (size_t i = 0, offset = 0; i < process_count; i++) {
        process_range *range = &e->processes[i];
        range->first = count * offset / thread_count;
        offset += range->thread_count;
        range->count = count * offset / thread_count - range->first;
    }
    return process_count;
}

static bool send_range(distributed_evaluator *e, size_t to, const likelihood_request *requests,
                       skua_error *err)
{
    const process_range *range = &e->processes[to];
    message_begin(&e->message, MESSAGE_REQUESTS, e->channel->last_sequence_number);
    for (const likelihood_request *r = requests + range->first;
         r < requests + range->first + range->count; r++) {
        text_append(&e->message, (const char *)r, sizeof *r);
        text_append(&e->message, (const char *)r->values, e->local.value_count * sizeof *r->values);
    }
    return channel_send(e->channel, to, &e->message, err);
}

static bool evaluate_batch(void *context, size_t count, const likelihood_request *requests,
                           likelihood_estimate *estimates, skua_error *err)
{
    distributed_evaluator *e = context;
    if (e->channel->loaded_evaluator != e && !send_problem(e, err))
        return false;
    size_t process_count = partition_batch(e, count);
    e->channel->last_sequence_number++;
    for (size_t to = 1; to < process_count; to++)
        if (e->processes[to].count && !send_range(e, to, requests, err))
            return false;
    bool ok = e->local.evaluator.evaluate(e->local.evaluator.context, e->processes[0].count,
                                          requests, estimates, err);
    for (const process_range *range = e->processes + 1; range < e->processes + process_count;
         range++)
        if (range->count)
            ok &= receive_response(e, (size_t)(range - e->processes), estimates + range->first,
                                   range->count * sizeof *estimates, ok ? err : NULL);
    if (!ok)
        return false;
    e->mean_cost = 0;
    for (size_t i = 0; i < count; i++)
        e->mean_cost += estimates[i].cost / (double)count;
    return true;
}

likelihood_evaluator distributed_evaluator_interface(distributed_evaluator *e)
{
    return (likelihood_evaluator){e, evaluate_batch};
}
