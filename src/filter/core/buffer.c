/* Lays arrays out in one aligned allocation, in two passes over the same layout function. */
#include "filter/core/buffer.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

void *buffer_reserve(buffer *b, size_t count, size_t size)
{
    void *array = b->bytes ? b->bytes + b->used : NULL;
    if (count > (SIZE_MAX / 2 - b->used) / (size + 1))
        b->used = SIZE_MAX / 2; /* more than any allocation gives */
    else
        b->used += (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return array;
}

size_t buffer_measure(buffer_layout *layout, void *owner)
{
    buffer empty = {0};
    layout(&empty, owner);
    return empty.used;
}

bool buffer_allocate(buffer *b, buffer_layout *layout, void *owner)
{
    size_t needed = buffer_measure(layout, owner) + ALIGNMENT;
    if (needed > b->capacity) {
        buffer_free(b);
        b->bytes = needed < SIZE_MAX / 2 ? aligned_alloc(ALIGNMENT, needed) : NULL;
        if (!b->bytes)
            return false;
        b->capacity = needed;
    }
    memset(b->bytes, 0, needed);
    b->used = 0;
    layout(b, owner);
    return true;
}

void buffer_free(buffer *b)
{
    free(b->bytes);
    *b = (buffer){0};
}
