/* Memory that is freed all at once, for trees and graphs. A zeroed arena is empty. */
#pragma once

#include <setjmp.h>
#include <stddef.h>

#include "base/error.h"

typedef struct {
    struct arena_chunk *chunks;
    /* When memory runs out, allocation returns NULL and sets this, so that a run of allocations
     * needs one check. */
    bool is_exhausted;
    jmp_buf *on_failure; /* for the compiler alone: allocation jumps there instead */
} arena;

/* Zeroed memory, aligned for any scalar. */
void *arena_alloc(arena *a, size_t count, size_t size);
#define ARENA_NEW(a, type, count) ((type *)arena_alloc(a, count, sizeof(type)))

char *arena_printf(arena *a, const char *format, ...) PRINTF_LIKE(2, 3);

/* Reserves space for one more item in a list of `count` that only this function has grown. */
void *arena_grow(arena *a, void *items, size_t count, size_t size);
#define ARENA_PUSH(a, items, count)                                                                \
    (*((items) = arena_grow(a, items, count, sizeof(__typeof__(*(items)))), &(items)[(count)++]))

void arena_free(arena *a);
