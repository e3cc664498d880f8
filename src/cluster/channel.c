/* Sends and receives through the caller's transport, which can only be polled. */
#include "cluster/channel.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"

void message_begin(text *message, message_kind kind, uint64_t sequence_number)
{
    message_header header = {kind, sequence_number};
    message->length = 0;
    text_append(message, (const char *)&header, sizeof header);
}

static bool report_disconnection(size_t process, skua_error *err)
{
    return error_set(err, SKUA_ERR_SYSTEM, "lost the connection to process %zu", process);
}

bool channel_send(const cluster_channel *c, size_t to, const text *message, skua_error *err)
{
    if (message->failed)
        return error_out_of_memory(err);
    return c->transport.send(c->transport.context, to, message->chars, message->length) ||
           report_disconnection(to, err);
}

bool channel_receive(const cluster_channel *c, size_t from, bool is_cancellable, text *message,
                     skua_error *err)
{
    /* Sleeping for a fiftieth of the wait so far costs 2% at most, and frees the core. */
    const double min_sleep = 20e-6, max_sleep = 0.01;
    size_t length;
    double start_time = clock_get_seconds();
    while (!(length = c->transport.waiting(c->transport.context, from))) {
        if (is_cancellable && atomic_load(c->cancel))
            return error_set(err, SKUA_ERR_INTERRUPTED, "interrupted");
        double pause = fmin((clock_get_seconds() - start_time) / 50, max_sleep);
        if (pause < min_sleep)
            sched_yield();
        else
            usleep((useconds_t)(1e6 * pause));
    }
    if (length >= message->capacity) {
        text_free(message);
        *message = (text){.chars = malloc(length + 1), .capacity = length + 1};
        if (!message->chars) {
            *message = (text){0};
            return error_out_of_memory(err);
        }
    }
    message->length = length;
    message->chars[length] = '\0';
    return c->transport.receive(c->transport.context, from, message->chars, length) ||
           report_disconnection(from, err);
}

void channel_shut_down(cluster_channel *c)
{
    text message = {0};
    message_begin(&message, MESSAGE_SHUTDOWN, ++c->last_sequence_number);
    for (size_t to = 1; !message.failed && to < c->transport.size; to++)
        c->transport.send(c->transport.context, to, message.chars, message.length);
    text_free(&message);
    c->transport = (skua_cluster){0};
    c->loaded_evaluator = NULL;
}
