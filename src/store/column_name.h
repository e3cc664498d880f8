/* Names for the chain files' header. Stan's readers take a dot for an index and cannot unquote, R's
 * read.csv turns other punctuation into dots, and a spreadsheet runs a cell that starts with `=`.
 */
#pragma once

#include "base/text.h"

/* Appends `name` with `_` for each character that is not a letter or a digit, after an `X` unless
 * it starts with a letter. */
void column_name_sanitize(const char *name, text *out);

/* Whether R reserves the name, or Stan does by its ending in `__`. */
bool column_name_is_reserved(const char *name);
