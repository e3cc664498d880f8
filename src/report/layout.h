/* Text laid out for a terminal. */
#pragma once

#include "base/text.h"

/* Appends `cells`, whose rows end in newlines and whose cells are separated by tabs, with the first
 * column flush left and the others flush right. Then frees `cells`. */
void layout_append_table(text *out, text *cells);

/* Appends a newline, unless the text ends in one. */
void layout_end_line(text *out);

/* Appends the words in lines of at most 100 characters. */
void layout_append_paragraph(text *out, const char *words);

typedef struct {
    char chars[40];
} layout_number;

/* Rounded to the first digit of its error, or to 4 digits if the error is 0 or unknown. */
layout_number layout_format_rounded(double x, double error);

/* As in 12,345. */
layout_number layout_format_count(double count);
