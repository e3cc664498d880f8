/* C text to loaded code, by way of the system's compiler and the user's cache. */
#pragma once

#include "base/error.h"

typedef struct native_code native_code;

/* Builds `source` for this CPU, unless it is cached, and loads it. It may include any header of
 * src/runtime as "runtime/NAME.h". */
MUST_CHECK native_code *native_load(const char *source, skua_error *err);
MUST_CHECK const void *native_find_symbol(const native_code *code, const char *name);
void native_free(native_code *code); /* accepts NULL */
