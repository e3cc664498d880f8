/* Memory for vectors, which grows on demand and does not keep its contents when it does. */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct {
    char *bytes;
    size_t capacity, used;
} buffer;

typedef void buffer_layout(buffer *b, void *owner);

/* Calls `layout` to measure, then again to assign its arrays in zeroed memory. */
MUST_CHECK bool buffer_allocate(buffer *b, buffer_layout *layout, void *owner);
/* The bytes that buffer_allocate would need. It leaves the owner's arrays NULL. */
size_t buffer_measure(buffer_layout *layout, void *owner);

/* For a layout: an array aligned for any vector. */
void *buffer_reserve(buffer *b, size_t count, size_t size);
#define BUFFER_RESERVE(b, type, count) ((type *)buffer_reserve(b, count, sizeof(type)))

void buffer_free(buffer *b);
