/* The request loop of a worker: the other side of distributed_evaluator.c. */
#include "cluster/worker.h"

#include <string.h>

#include "base/arena.h"

typedef struct {
    problem_loader *load;
    void *context;
    local_evaluator local; /* zeroed until a problem is loaded */
    text request, response;
} worker;

static size_t get_body_size(const text *message)
{
    return message->length - sizeof(message_header);
}

static bool load_problem(worker *w, skua_error *err)
{
    w->local = (local_evaluator){0};
    if (!w->load(w->context, message_get_body(&w->request), get_body_size(&w->request), &w->local,
                 err))
        return false;
    text_append(&w->response, (const char *)&w->local.thread_count, sizeof w->local.thread_count);
    return true;
}

static bool evaluate_requests(worker *w, skua_error *err)
{
    likelihood_evaluator evaluator = w->local.evaluator;
    if (!evaluator.evaluate)
        return error_set(err, SKUA_ERR_FAILED, "it has no model");
    size_t request_size = sizeof(likelihood_request) + w->local.value_count * sizeof(double);
    size_t count = get_body_size(&w->request) / request_size;
    arena memory = {0};
    likelihood_request *requests = ARENA_NEW(&memory, likelihood_request, count);
    likelihood_estimate *estimates = ARENA_NEW(&memory, likelihood_estimate, count);
    bool ok = (requests && estimates) || error_out_of_memory(err);
    for (size_t i = 0; ok && i < count; i++) {
        const char *received = message_get_body(&w->request) + i * request_size;
        memcpy(&requests[i], received, sizeof *requests);
        requests[i].values = (const double *)(received + sizeof *requests);
    }
    ok = ok && evaluator.evaluate(evaluator.context, count, requests, estimates, err);
    if (ok)
        text_append(&w->response, (const char *)estimates, count * sizeof *estimates);
    arena_free(&memory);
    return ok;
}

/* Even when cancelled it waits for the shutdown message: if it exited, the launcher would kill
 * process 0 before that had saved the fit. */
bool worker_serve(const cluster_channel *channel, problem_loader *load, void *context,
                  skua_error *err)
{
    worker w = {.load = load, .context = context};
    bool ok;
    while ((ok = channel_receive(channel, 0, false, &w.request, err))) {
        message_header header = *message_get_header(&w.request);
        if (header.kind == MESSAGE_SHUTDOWN)
            break;
        skua_error failure = {0};
        message_begin(&w.response, MESSAGE_RESPONSE, header.sequence_number);
        if (!(header.kind == MESSAGE_PROBLEM ? load_problem : evaluate_requests)(&w, &failure)) {
            message_begin(&w.response, MESSAGE_FAILURE, header.sequence_number);
            text_append(&w.response, (const char *)&failure, sizeof failure);
        }
        if (!(ok = channel_send(channel, 0, &w.response, err)))
            break;
    }
    text_free(&w.request);
    text_free(&w.response);
    return ok;
}
