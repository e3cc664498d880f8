/* Tables, paragraphs and rounded numbers for a terminal. */
#include "report/layout.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_COLUMNS = 16, LINE_WIDTH = 100 };

static int count_characters(const char *utf8, size_t bytes)
{
    int count = 0;
    for (size_t i = 0; i < bytes; i++)
        count += (utf8[i] & 0xC0) != 0x80;
    return count;
}

static void end_row(text *out)
{
    while (out->length && out->chars[out->length - 1] == ' ')
        out->length--;
    text_append(out, "\n", 1);
}

void layout_append_table(text *out, text *cells)
{
    int widths[MAX_COLUMNS] = {0};
    out->failed |= cells->failed;
    for (int is_measured = 0; is_measured < 2 && !cells->failed; is_measured++) {
        size_t column = 0;
        for (const char *cell = cells->chars; cell && *cell;) {
            size_t bytes = strcspn(cell, "\t\n");
            int width = count_characters(cell, bytes), gap = widths[column] - width;
            bool last = cell[bytes] == '\n';
            if (is_measured)
                text_printf(out, "%*s%.*s%*s", column ? gap + 2 : 0, "", (int)bytes, cell,
                            column ? 0 : gap, "");
            else if (gap < 0)
                widths[column] = width;
            if (is_measured && last)
                end_row(out);
            column = last ? 0 : (column + 1) % MAX_COLUMNS;
            cell += bytes + (cell[bytes] != '\0');
        }
    }
    text_free(cells);
}

void layout_end_line(text *out)
{
    if (out->length && out->chars[out->length - 1] != '\n')
        text_append(out, "\n", 1);
}

void layout_append_paragraph(text *out, const char *words)
{
    for (int used = 0; *words; words += strspn(words, " ")) {
        size_t bytes = strcspn(words, " ");
        int width = count_characters(words, bytes);
        if (used) {
            bool fits = used + 1 + width <= LINE_WIDTH;
            text_append(out, fits ? " " : "\n", 1);
            used = fits ? used + 1 : 0;
        }
        text_append(out, words, bytes);
        used += width;
        words += bytes;
    }
    text_append(out, "\n", 1);
}

layout_number layout_format_rounded(double x, double error)
{
    layout_number number = {"-"};
    if (isnan(x))
        return number;
    if (!(error > 0 && isfinite(error) && isfinite(x))) {
        snprintf(number.chars, sizeof number.chars, "%.4g", x);
        return number;
    }
    int last = (int)floor(log10(error));
    double unit = pow(10, last), rounded = round(x / unit) * unit + 0.0;
    int first = rounded == 0 ? last : (int)floor(log10(fabs(rounded)) + 1e-12);
    if (first < 9 && last >= -7)
        snprintf(number.chars, sizeof number.chars, "%.*f", last < 0 ? -last : 0, rounded);
    else
        snprintf(number.chars, sizeof number.chars, "%.*e", (int)fmin(first - last, 15), rounded);
    return number;
}

layout_number layout_format_count(double count)
{
    layout_number number = {"-"};
    char digits[24];
    if (!(count >= 0 && count < 1e18))
        return number;
    int length = snprintf(digits, sizeof digits, "%.0f", floor(count));
    char *out = number.chars;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    *out = '\0';
    return number;
}
