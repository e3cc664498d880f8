#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve_capacity(text *t, size_t extra)
{
    if (t->failed || t->capacity - t->length > extra)
        return !t->failed;
    size_t capacity = 2 * t->capacity + extra + 64;
    char *chars = realloc(t->chars, capacity);
    if (!chars) {
        t->failed = true;
        return false;
    }
    t->chars = chars;
    t->capacity = capacity;
    return true;
}

void text_append(text *t, const char *chars, size_t length)
{
    if (!reserve_capacity(t, length))
        return;
    if (length)
        memcpy(t->chars + t->length, chars, length);
    t->length += length;
    t->chars[t->length] = '\0';
}

void text_vprintf(text *t, const char *format, va_list args)
{
    va_list args_copy;
    va_copy(args_copy, args);
    size_t length = (size_t)vsnprintf(NULL, 0, format, args_copy);
    va_end(args_copy);
    if (!reserve_capacity(t, length))
        return;
    vsnprintf(t->chars + t->length, length + 1, format, args);
    t->length += length;
}

void text_printf(text *t, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    text_vprintf(t, format, args);
    va_end(args);
}

void text_free(text *t)
{
    free(t->chars);
    *t = (text){0};
}
