/* A column's decimal mark comes from its unambiguous cells, else from the rest of the file. */
#include "data/numbers.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/advice.h"
#include "data/cell.h"

enum { EITHER_MARK = DECIMAL_MARK_POINT | DECIMAL_MARK_COMMA };

static unsigned find_valid_decimal_marks(const char *cell)
{
    double value;
    return (cell_parse_number(cell, '.', &value) ? DECIMAL_MARK_POINT : 0U) |
           (cell_parse_number(cell, ',', &value) ? DECIMAL_MARK_COMMA : 0U);
}

static bool is_listed(const char *cell, string_list tokens)
{
    for (size_t i = 0; i < tokens.count; i++)
        if (!strcasecmp(cell, tokens.items[i]))
            return true;
    return false;
}

/* So that -999 also matches -999.00, and -99.9 matches -99,9. */
static void clear_listed_values(string_list tokens, double *values, size_t count)
{
    for (size_t i = 0; i < tokens.count; i++) {
        double code;
        if (cell_parse_number(tokens.items[i], '.', &code) ||
            cell_parse_number(tokens.items[i], ',', &code))
            for (size_t row = 0; row < count; row++)
                values[row] = values[row] == code ? NAN : values[row];
    }
}

unsigned numbers_find_decimal_marks(const records *r, size_t first, string_list missing)
{
    unsigned seen = 0;
    for (size_t i = first; i < r->count; i++)
        for (size_t j = 0; j < r->items[i].filled_width; j++) {
            const char *cell = records_get_cell(r, i, j);
            if ((seen & DECIMAL_MARK_POINT || !strchr(cell, '.')) &&
                (seen & DECIMAL_MARK_COMMA || !strchr(cell, ',')))
                continue;
            unsigned marks = find_valid_decimal_marks(cell);
            seen |= marks == EITHER_MARK || is_listed(cell, missing) ? 0 : marks;
        }
    return seen;
}

static bool report_invalid_number(const cell_column *c, size_t row, skua_error *err)
{
    const char *cell = column_get_cell(c, row);
    const char *advice = "Write a plain number or, if the value is missing, NA; " OPTION(
        "missing") " adds other missing-value codes.";
    if (*cell == '<' || *cell == '>' || !strncmp(cell, "\u2264", 3) || !strncmp(cell, "\u2265", 3))
        advice = "A bound is not a value: write NA, or put the bound in a column of its own and "
                 "use it in a `logdensity`.";
    else if (*cell == '#')
        advice = "It is a spreadsheet's error: fix the formula, or write NA.";
    else if (strchr(cell, '%'))
        advice = "Write 5% as 0.05 or as 5, whichever the model expects.";
    else if (*cell == '(' || (cell[1] && cell[strlen(cell) - 1] == '-'))
        advice = "Write a negative number with its minus sign in front.";
    else if (!strncmp(cell, "\uff10", 2))
        advice = "Type it in half-width digits.";
    else if (row == 0 && !strpbrk(cell, "0123456789") && !strcasestr(cell, "inf"))
        advice = "Write a plain number or NA; if this row contains units or more names, remove it.";
    return column_error(c, row, err, "`%s` is not a finite number. %s",
                        cell_format_excerpt(cell).chars, advice);
}

/* Resolves a cell such as 1,234 whose column is ambiguous, from the delimiter and the marks `seen`
 * in the file. Returns 0 if it remains ambiguous. */
static unsigned resolve_ambiguous_mark(const char *cell, char delimiter, unsigned seen,
                                       bool is_count)
{
    unsigned written = strchr(cell, '.') ? DECIMAL_MARK_POINT : DECIMAL_MARK_COMMA;
    unsigned other = EITHER_MARK ^ written;
    unsigned conventional = delimiter == ';' ? DECIMAL_MARK_COMMA : DECIMAL_MARK_POINT;
    if (written == conventional)
        return delimiter == ',' || seen != other ? written : is_count ? other : 0;
    if (seen == written || seen == other)
        return seen;
    return is_count ? other : 0;
}

static bool is_logical(const char *cell)
{
    return !strcasecmp(cell, "TRUE") || !strcasecmp(cell, "FALSE");
}

static bool detect_decimal_mark(const cell_column *c, number_format *format, skua_error *err)
{
    unsigned possible = EITHER_MARK;
    size_t first_marked_row = c->rows, deciding_row = 0;
    for (size_t row = 0; row < c->rows; row++) {
        const char *cell = column_get_cell(c, row);
        if (!strpbrk(cell, ".,") || is_listed(cell, format->missing))
            continue;
        unsigned marks = find_valid_decimal_marks(cell);
        if (!marks)
            continue; /* numbers_read reports it */
        if (!(marks & possible))
            return column_error(c, row, err,
                                "`%s` and `%s` in row %zu use different decimal marks. Use one.",
                                cell_format_excerpt(cell).chars,
                                cell_format_excerpt(column_get_cell(c, deciding_row)).chars,
                                column_get_line(c, deciding_row));
        if (possible == EITHER_MARK)
            deciding_row = row;
        possible &= marks;
        first_marked_row = first_marked_row < row ? first_marked_row : row;
    }
    if (possible == EITHER_MARK && first_marked_row < c->rows) {
        const char *cell = column_get_cell(c, first_marked_row);
        possible = resolve_ambiguous_mark(cell, c->records->delimiter, format->decimal_marks_seen,
                                          format->is_count);
        if (!possible)
            return column_error(c, first_marked_row, err,
                                "`%s` is ambiguous: the mark may be a decimal mark or separate "
                                "thousands. Save the file with commas between the columns, decimal "
                                "points and no thousands separators.",
                                cell_format_excerpt(cell).chars);
    }
    format->decimal_mark = possible == DECIMAL_MARK_COMMA ? ',' : '.';
    return true;
}

static bool check_count(const cell_column *c, size_t row, double value, skua_error *err)
{
    const char *reason = value < 0               ? "negative"
                         : value != floor(value) ? "not an integer"
                         : value > 0x1p53        ? "above the limit of 2^53"
                                                 : NULL;
    return !reason ||
           column_error(c, row, err,
                        "`%s` is %s, but the model gives this column the distribution of a count "
                        "(0, 1, 2, ...). Correct it, write NA, name it with " OPTION(
                            "missing") ", or use a "
                                       "continuous distribution.",
                        cell_format_excerpt(column_get_cell(c, row)).chars, reason);
}

bool numbers_read(const cell_column *c, number_format *format, double *values, skua_error *err)
{
    if (!format->decimal_mark && !detect_decimal_mark(c, format, err))
        return false;
    for (size_t row = 0; row < c->rows; row++) {
        const char *cell = column_get_cell(c, row);
        if (cell_is_missing(cell) || is_listed(cell, format->missing))
            values[row] = NAN;
        else if (is_logical(cell))
            values[row] = *cell == 'T' || *cell == 't';
        else if (!cell_parse_number(cell, format->decimal_mark, &values[row]))
            return report_invalid_number(c, row, err);
    }
    clear_listed_values(format->missing, values, c->rows);
    for (size_t row = 0; format->is_count && row < c->rows; row++)
        if (!isnan(values[row]) && !check_count(c, row, values[row], err))
            return false;
    return true;
}
