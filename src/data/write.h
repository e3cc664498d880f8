/* Formats cells for CSV output. The caller adds the commas and line ends. */
#pragma once

#include "base/text.h"

/* Quotes it if necessary, and prefixes an apostrophe if a spreadsheet would evaluate it as a
 * formula. */
void csv_append_text(text *out, const char *cell);

/* Round-trips exactly, in any locale. NaN is NA. */
void csv_append_number(text *out, double value);
