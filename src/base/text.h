/* A growing string. A zeroed one is empty. Check `failed` once, after the last append. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "base/error.h"

typedef struct {
    char *chars; /* ends in NUL; NULL before the first append */
    size_t length, capacity;
    bool failed; /* memory ran out */
} text;

void text_append(text *t, const char *chars, size_t length);
void text_printf(text *t, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(text *t, const char *format, va_list args) PRINTF_LIKE(2, 0);
void text_free(text *t);
