/* Collects and formats errors, warnings and notes, each with its span in the source. */
#pragma once

#include "lang/lang.h"

typedef struct {
    ir_model *model;
    arena scratch; /* freed when compilation ends */
    ir_diagnostic *errors;
    size_t error_count;
    size_t total_error_count; /* including duplicates */
    bool is_truncated;        /* there may be more errors than were found */
    jmp_buf stop;             /* jumped to with one of the codes below */
} diagnostics;

enum { STOP_OUT_OF_MEMORY = 1 /* the value that arenas use */, STOP_REJECTED };

/* Only the first error at an offset is retained. A span on line 0 means the entire model. */
void diagnostics_add_error(diagnostics *d, ir_span span, const char *format, ...) PRINTF_LIKE(3, 4);
/* An error after which nothing more is checked. */
#define diagnostics_add_fatal_error(d, ...)                                                        \
    (diagnostics_add_error(d, __VA_ARGS__), longjmp((d)->stop, STOP_REJECTED))
void diagnostics_add_notice(diagnostics *d, ir_span span, bool warning, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Sorts the diagnostics, and writes as many errors as fit into err. False if there are any. */
MUST_CHECK bool diagnostics_finish(diagnostics *d, skua_error *err);

/* The length of the UTF-8 character at `chars`, which ends in NUL, or 0 if it is malformed. */
size_t utf8_decode(const char *chars, uint32_t *code);

static inline ir_span span_join(ir_span first, ir_span last)
{
    first.length = last.offset + last.length - first.offset;
    return first;
}

/* Fills err with `cause`, shown as by lang_format_diagnostic, frees `cause` and returns false. */
MUST_CHECK bool lang_fail_at(const ir_model *model, ir_span span, text *cause, skua_error *err);
