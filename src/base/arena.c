#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_CELLS = 2048, FIRST_CAPACITY = 4 };

struct arena_chunk {
    struct arena_chunk *next;
    size_t used, capacity;
    max_align_t cells[];
};

static void *handle_exhaustion(arena *a)
{
    a->is_exhausted = true;
    if (a->on_failure)
        longjmp(*a->on_failure, 1);
    return NULL;
}

void *arena_alloc(arena *a, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size)
        return handle_exhaustion(a);
    size_t cells = (count * size + sizeof(max_align_t) - 1) / sizeof(max_align_t);
    struct arena_chunk *chunk = a->chunks;
    if (!chunk || chunk->capacity - chunk->used < cells) {
        size_t capacity = cells > CHUNK_CELLS ? cells : CHUNK_CELLS;
        chunk = calloc(1, sizeof *chunk + capacity * sizeof(max_align_t));
        if (!chunk)
            return handle_exhaustion(a);
        chunk->capacity = capacity;
        chunk->next = a->chunks;
        a->chunks = chunk;
    }
    chunk->used += cells;
    return chunk->cells + chunk->used - cells;
}

char *arena_printf(arena *a, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *result = arena_alloc(a, size, 1);
    if (!result)
        return NULL;
    va_start(args, format);
    vsnprintf(result, size, format, args);
    va_end(args);
    return result;
}

void *arena_grow(arena *a, void *items, size_t count, size_t size)
{
    bool full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!full)
        return items;
    void *larger = arena_alloc(a, count ? 2 * count : FIRST_CAPACITY, size);
    if (larger && count)
        memcpy(larger, items, count * size);
    return larger;
}

void arena_free(arena *a)
{
    while (a->chunks) {
        struct arena_chunk *next = a->chunks->next;
        free(a->chunks);
        a->chunks = next;
    }
}
