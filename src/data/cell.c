/* Parses numbers without the locale, and normalizes and formats cell text. */
#include "data/cell.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

enum { MAX_DIGITS = 400, MAX_EXPONENT = 100000 };

bool cell_is_missing(const char *cell)
{
    static const char *const missing_tokens[] = {"", "NA", "NaN", "#N/A", "N/A", "<NA>", "NULL"};
    if (*cell >= '0' && *cell <= '9')
        return false;
    for (size_t i = 0; i < sizeof missing_tokens / sizeof *missing_tokens; i++)
        if (!strcasecmp(cell, missing_tokens[i]))
            return true;
    return false;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool skip_prefix(const char **cursor, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*cursor, prefix, length) != 0)
        return false;
    *cursor += length;
    return true;
}

static bool skip_thousands_separator(const char **cursor, char decimal_mark)
{
    return **cursor &&
           (skip_prefix(cursor, decimal_mark == '.' ? "," : ".") || skip_prefix(cursor, " ") ||
            skip_prefix(cursor, "'") || skip_prefix(cursor, "\u00a0") ||
            skip_prefix(cursor, "\u202f") || skip_prefix(cursor, "\u2019"));
}

/* Returns whether the sign is minus. */
static bool skip_sign(const char **cursor)
{
    return !skip_prefix(cursor, "+") && (skip_prefix(cursor, "-") || skip_prefix(cursor, "\u2212"));
}

typedef struct {
    char chars[MAX_DIGITS + 16];
    int count;
} cell_digits;

static int read_digits(const char **cursor, cell_digits *digits)
{
    int initial_count = digits->count;
    while (is_digit(**cursor) && digits->count < MAX_DIGITS)
        digits->chars[digits->count++] = *(*cursor)++;
    return digits->count - initial_count;
}

static bool read_exponent(const char **cursor, int *exponent)
{
    if (!skip_prefix(cursor, "e") && !skip_prefix(cursor, "E"))
        return true;
    bool negative = skip_sign(cursor);
    if (!is_digit(**cursor))
        return false;
    int size = 0;
    for (; is_digit(**cursor) && size < MAX_EXPONENT; ++*cursor)
        size = 10 * size + (**cursor - '0');
    *exponent += negative ? -size : size;
    return true;
}

bool cell_parse_number(const char *cell, char decimal_mark, double *value)
{
    const char *cursor = cell;
    cell_digits digits;
    digits.count = 0;
    bool negative = skip_sign(&cursor);
    int leading_count = read_digits(&cursor, &digits);
    if (leading_count >= 1 && leading_count <= 3 && digits.chars[0] != '0')
        while (skip_thousands_separator(&cursor, decimal_mark))
            if (read_digits(&cursor, &digits) != 3)
                return false;
    int exponent = 0;
    if (*cursor == decimal_mark) {
        cursor++;
        exponent = -read_digits(&cursor, &digits);
    }
    if (!digits.count || !read_exponent(&cursor, &exponent) || *cursor)
        return false;
    /* strtod never sees a decimal mark, so the locale cannot matter. */
    snprintf(digits.chars + digits.count, sizeof digits.chars - (size_t)digits.count, "e%d",
             exponent);
    double size = strtod(digits.chars, NULL);
    *value = negative ? -size : size;
    return isfinite(size);
}

bool cell_is_number(const char *cell)
{
    double value;
    return cell_parse_number(cell, '.', &value) || cell_parse_number(cell, ',', &value);
}

const char *cell_normalize_name(const char *name, cell_key_buffer *buffer)
{
    utf8proc_int32_t folded[CELL_MAX_KEY_CODE_POINTS];
    utf8proc_ssize_t count =
        utf8proc_decompose((const utf8proc_uint8_t *)name, 0, folded, CELL_MAX_KEY_CODE_POINTS,
                           UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT |
                               UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    if (count < 0 || count > CELL_MAX_KEY_CODE_POINTS)
        return name;
    char *key = buffer->chars;
    char *end = key;
    bool separated = false;
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        if (folded[i] < 128 && strchr("[],._ '#\t\r\n", folded[i])) {
            separated = end > key;
            continue;
        }
        if (separated)
            *end++ = '_';
        separated = false;
        end += utf8proc_encode_char(folded[i], (utf8proc_uint8_t *)end);
    }
    *end = '\0';
    return key;
}

cell_excerpt cell_format_excerpt(const char *cell)
{
    cell_excerpt excerpt = {{0}};
    size_t length = 0;
    while (*cell && length + sizeof "...." + 4 < sizeof excerpt.chars) {
        utf8proc_int32_t c;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)cell,
                                                 (utf8proc_ssize_t)strnlen(cell, 4), &c);
        if (size < 0 || utf8proc_category(c) == UTF8PROC_CATEGORY_CC)
            c = '?';
        length += (size_t)utf8proc_encode_char(c, (utf8proc_uint8_t *)excerpt.chars + length);
        cell += size < 0 ? 1 : size;
    }
    if (*cell)
        memcpy(excerpt.chars + length, "...", sizeof "...");
    return excerpt;
}

cell_excerpt cell_format_number(double value, int max_digits)
{
    cell_excerpt excerpt;
    for (int precision = max_digits < DBL_DIG ? max_digits : DBL_DIG;; precision++) {
        snprintf(excerpt.chars, sizeof excerpt.chars, "%.*g", precision, value);
        if (precision == max_digits || strtod(excerpt.chars, NULL) == value)
            break;
    }
    /* The locale's decimal mark may be any string. */
    char *mark = excerpt.chars + strspn(excerpt.chars, "-0123456789");
    if (isfinite(value) && *mark && *mark != 'e') {
        const char *rest = mark + strcspn(mark, "0123456789");
        *mark = '.';
        memmove(mark + 1, rest, strlen(rest) + 1);
    }
    return excerpt;
}
