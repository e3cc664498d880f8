/* Formats cells so that CSV readers and spreadsheets read back the same text or number. */
#include "data/write.h"

#include <math.h>
#include <string.h>

#include "data/cell.h"

void csv_append_text(text *out, const char *cell)
{
    size_t length = strlen(cell);
    char first = cell[strspn(cell, " ")];
    bool is_formula = first && strchr("=+-@\t\r", first);
    bool needs_quotes = strpbrk(cell, "\",;\t\r\n") || *cell == '#' || *cell == ' ' ||
                        (length && cell[length - 1] == ' ');
    text_append(out, "\"", needs_quotes);
    text_append(out, "'", is_formula);
    for (const char *quote; (quote = strchr(cell, '"')); cell = quote + 1) {
        text_append(out, cell, (size_t)(quote - cell));
        text_append(out, "\"\"", 2);
    }
    text_append(out, cell, strlen(cell));
    text_append(out, "\"", needs_quotes);
}

void csv_append_number(text *out, double value)
{
    cell_excerpt cell =
        isnan(value) ? (cell_excerpt){"NA"} : cell_format_number(value, ROUND_TRIP_DIGITS);
    text_append(out, cell.chars, strlen(cell.chars));
}
