#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_record(skua_error *err, skua_status code, const char *format, ...)
{
    if (!err)
        return;
    /* A copy, so that a new message may quote the old one. */
    skua_error copy = {.code = code};
    va_list args;
    va_start(args, format);
    vsnprintf(copy.message, sizeof copy.message, format, args);
    va_end(args);
    *err = copy;
}
