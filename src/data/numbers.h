/* Parses a column as numbers, and detects its decimal mark. */
#pragma once

#include "data/records.h"
#include "data/rules.h"

enum { DECIMAL_MARK_POINT = 1, DECIMAL_MARK_COMMA = 2 };

typedef struct {
    unsigned decimal_marks_seen; /* from numbers_find_decimal_marks */
    char decimal_mark;           /* 0 to detect it; numbers_read then sets it */
    bool is_count;               /* admits only 0, 1, 2, ... */
    string_list missing;         /* additional missing-value tokens; numbers match by value too */
} number_format;

/* The set of decimal marks that at least one cell requires, from record `first` on. */
unsigned numbers_find_decimal_marks(const records *r, size_t first, string_list missing);

/* Fills values[c->rows], with NaN for missing cells. */
MUST_CHECK bool numbers_read(const cell_column *c, number_format *format, double *values,
                             skua_error *err);
