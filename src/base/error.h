/* Error reporting, and the function attributes that check it. */
#pragma once

#include <stdbool.h>

#include "skua.h"

/* On each function that reports failure through its result. */
#define MUST_CHECK __attribute__((warn_unused_result))

#define PRINTF_LIKE(format_index, first_argument)                                                  \
    __attribute__((format(printf, format_index, first_argument)))

/* Fills err, which may be NULL. */
void error_record(skua_error *err, skua_status code, const char *format, ...) PRINTF_LIKE(3, 4);

/* These are false, for `return error_set(...)`; as macros, static analysis can see that. */
#define error_set(...) (error_record(__VA_ARGS__), error_failure())
#define error_out_of_memory(err) error_set(err, SKUA_ERR_MEMORY, "out of memory")

static inline bool error_failure(void)
{
    return false;
}
