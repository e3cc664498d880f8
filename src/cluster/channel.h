/* Messages between process 0 and its workers, which all run the same build of skua. */
#pragma once

#include <stdatomic.h>

#include "base/text.h"

/* A zeroed one has no other processes. */
typedef struct {
    skua_cluster transport;
    const atomic_bool *cancel;
    uint64_t last_sequence_number;
    const void *loaded_evaluator; /* the distributed_evaluator whose problem the workers hold */
} cluster_channel;

typedef enum {
    MESSAGE_PROBLEM,  /* opaque to this layer; the response is the worker's thread count */
    MESSAGE_REQUESTS, /* each a likelihood_request and its values; the response has the estimates */
    MESSAGE_SHUTDOWN,
    MESSAGE_RESPONSE,
    MESSAGE_FAILURE /* a skua_error instead of a response */
} message_kind;

/* Its size keeps the doubles that follow it aligned. */
typedef struct {
    uint64_t kind;
    uint64_t sequence_number; /* echoed in the response, so that a stale one can be dropped */
} message_header;

/* Empties the text, and starts a message in it. */
void message_begin(text *message, message_kind kind, uint64_t sequence_number);

static inline const message_header *message_get_header(const text *message)
{
    return (const message_header *)message->chars;
}

static inline char *message_get_body(const text *message)
{
    return message->chars + sizeof(message_header);
}

MUST_CHECK bool channel_send(const cluster_channel *c, size_t to, const text *message,
                             skua_error *err);

/* Waits for the next message. With `is_cancellable`, fails if `cancel` is set meanwhile. */
MUST_CHECK bool channel_receive(const cluster_channel *c, size_t from, bool is_cancellable,
                                text *message, skua_error *err);

/* Shuts down the workers that can be reached, and disconnects from them. */
void channel_shut_down(cluster_channel *c);
