/* Reads a column of dates. Its field order is the one that parses every cell and makes the dates
 * monotone. */
#include <math.h>
#include <stdio.h>

#include "data/cell.h"
#include "data/date.h"

/* Returns the number of rows before the first that does not parse. */
static size_t parse_column(const cell_column *c, date_order order, int reference_year, double *days)
{
    size_t row = 0;
    while (row < c->rows && date_parse(column_get_cell(c, row), order, reference_year, &days[row]))
        row++;
    return row;
}

/* 1 if the dates are not monotone, 2 if they are, and 3 if they also start within a year of
 * `reference`. */
static int score_order(const double *days, size_t rows, double reference)
{
    size_t increase_count = 0, decrease_count = 0;
    for (size_t i = 1; i < rows; i++) {
        increase_count += days[i] > days[i - 1];
        decrease_count += days[i] < days[i - 1];
    }
    if (increase_count && decrease_count)
        return 1;
    return fabs(fmin(days[0], days[rows - 1]) - reference) <= 366 ? 3 : 2;
}

static cell_excerpt format_iso_date(double days)
{
    cell_excerpt excerpt;
    calendar_date date = calendar_days_to_date(days);
    snprintf(excerpt.chars, sizeof excerpt.chars, "%04d-%02d-%02d", date.year, date.month,
             date.day);
    return excerpt;
}

static bool check_unambiguous(const cell_column *c, date_order alternative, int reference_year,
                              const double *days, skua_error *err)
{
    for (size_t row = 0; row < c->rows; row++) {
        double other;
        if (date_parse(column_get_cell(c, row), alternative, reference_year, &other) &&
            other != days[row])
            return column_error(
                c, row, err,
                "the date `%s` is ambiguous: it could be %s or %s, and no other row "
                "resolves it. Write dates as YYYY-MM-DD.",
                cell_format_excerpt(column_get_cell(c, row)).chars,
                format_iso_date(days[row]).chars, format_iso_date(other).chars);
    }
    return true;
}

static bool report_invalid_date(const cell_column *c, size_t row, skua_error *err)
{
    const char *cell = column_get_cell(c, row);
    return column_error(c, row, err, "`%s` is not a date%s.", cell_format_excerpt(cell).chars,
                        date_is_plausible(cell)
                            ? " with the day and month in the order of the rows above"
                            : ". Write dates as YYYY-MM-DD, and remove totals and other rows "
                              "that are not data");
}

bool dates_read(const cell_column *c, date_order order, int reference_year, double *days,
                skua_error *err)
{
    size_t row = parse_column(c, order, reference_year, days);
    return row == c->rows || report_invalid_date(c, row, err);
}

bool dates_detect_order(const cell_column *c, calendar_date reference, date_order *detected,
                        double *days, skua_error *err)
{
    int scores[DATE_ORDER_COUNT];
    size_t max_parsed_count = 0;
    date_order best = DAY_FIRST;
    for (date_order order = 0; order < DATE_ORDER_COUNT; order++) {
        size_t parsed_count = parse_column(c, order, reference.year, days);
        max_parsed_count = parsed_count > max_parsed_count ? parsed_count : max_parsed_count;
        scores[order] = parsed_count == c->rows
                            ? score_order(days, c->rows, calendar_date_to_days(reference))
                            : 0;
        if (scores[order] > scores[best])
            best = order;
    }
    if (!scores[best])
        return report_invalid_date(c, max_parsed_count, err);
    *detected = best;
    parse_column(c, best, reference.year, days);
    for (date_order order = 0; order < DATE_ORDER_COUNT; order++) {
        /* Proximity to `reference` may identify the year, but never the day or the month. */
        bool same_year = order != YEAR_FIRST && best != YEAR_FIRST;
        bool alternative = scores[order] > 1 && (same_year || scores[order] == scores[best]);
        if (order != best && alternative && !check_unambiguous(c, order, reference.year, days, err))
            return false;
    }
    return true;
}
