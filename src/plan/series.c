/* Reads a table's times and checks their order. */
#include "plan/series.h"

#include <math.h>
#include <string.h>

#include "base/advice.h"
#include "data/cell.h"
#include "data/date.h"
#include "lang/clock.h"

static bool read_dates(time_series *s, const ir_model *model, const cell_column *c, skua_error *err)
{
    if (model->time_unit == UNIT_NONE)
        return column_error(c, 0, err,
                            "`%s` is a date, so the model must say how dates become times. Add a "
                            "line such as `time days since 2020-01-06`, or choose a column of "
                            "numbers with " OPTION("time") ".",
                            cell_format_excerpt(column_get_cell(c, 0)).chars);
    table_dialect *dialect = s->table.dialect;
    if ((!dialect->has_time_column &&
         !dates_detect_order(c, clock_get_origin(model), &dialect->date_order, s->times, err)) ||
        !dates_read(c, dialect->date_order, model->origin[0], s->times, err))
        return false;
    for (size_t row = 0; row < s->rows; row++)
        s->times[row] = clock_days_to_time(model, s->times[row]);
    return true;
}

/* Numbers are taken as the model's own times, which years and spreadsheets' day numbers are not. */
static bool check_not_dates(const time_series *s, const ir_model *model, const cell_column *c,
                            skua_error *err)
{
    if (model->time_unit == UNIT_NONE)
        return true;
    double first = s->times[0], max_days = calendar_date_to_days((calendar_date){2100, 1, 1});
    bool too_late = model->origin[0] < 2100 && clock_time_to_days(model, first) > max_days;
    const char *key = s->table.keys[s->time_column];
    bool serial = first > 10000 && first < 80000 && (too_late || strstr(key, "date"));
    bool year = first > 1000 && first < 2200 && fmin(first, s->times[s->rows - 1]) > 1000 &&
                (too_late || (model->time_unit != UNIT_YEARS && !strcmp(key, "year")));
    return !(serial || year) ||
           column_error(c, 0, err,
                        "`%s` looks like %s, but a number here counts %s since %04d-%02d-%02d. "
                        "Write dates as YYYY-MM-DD, or remove the model's `time` line.",
                        cell_format_excerpt(column_get_cell(c, 0)).chars,
                        serial ? "a spreadsheet's serial number for a date" : "a year",
                        clock_get_unit_name(model), model->origin[0], model->origin[1],
                        model->origin[2]);
}

static bool read_times(time_series *s, const ir_model *model, const cell_column *c, skua_error *err)
{
    for (size_t row = 0; row < s->rows; row++) {
        const char *cell = column_get_cell(c, row);
        if (cell_is_missing(cell))
            return column_error(c, row, err,
                                "the time is missing. Fill it in or, if this is a row of units or "
                                "totals, remove it.");
        if ((!s->has_dates || !row) && !cell_is_number(cell) && !date_is_plausible(cell))
            return column_error(c, row, err,
                                "`%s` is neither a number nor a date. Remove rows of units, totals "
                                "or notes, or choose another time column with " OPTION("time") ".",
                                cell_format_excerpt(cell).chars);
    }
    if (s->has_dates)
        return read_dates(s, model, c, err);
    return table_read_numbers(&s->table, s->time_column, false, (string_list){0}, s->times, err) &&
           check_not_dates(s, model, c, err);
}

static bool check_order(time_series *s, const cell_column *c, skua_error *err)
{
    size_t increase_count = 0, decrease_count = 0;
    for (size_t row = 1; row < s->rows; row++) {
        increase_count += s->times[row] > s->times[row - 1];
        decrease_count += s->times[row] < s->times[row - 1];
    }
    s->newest_first = decrease_count > increase_count;
    for (size_t row = 1; row < s->rows; row++) {
        double change = s->times[row] - s->times[row - 1];
        if (s->newest_first ? change < 0 : change > 0)
            continue;
        cell_excerpt time = cell_format_excerpt(column_get_cell(c, row));
        for (size_t earlier = 0; earlier < row; earlier++)
            if (s->times[earlier] == s->times[row])
                return column_error(c, row, err,
                                    "the time `%s` is repeated from row %zu. Give one row to each "
                                    "time and one column to each series; if this is not the time "
                                    "column, choose it with " OPTION("time") ".",
                                    time.chars, column_get_line(c, earlier));
        return column_error(c, row, err,
                            "the time `%s` is out of order after `%s` in row %zu. Correct it, or "
                            "sort the rows by time.",
                            time.chars, cell_format_excerpt(column_get_cell(c, row - 1)).chars,
                            column_get_line(c, row - 1));
    }
    return true;
}

void series_sort_values(const time_series *s, double *values)
{
    for (size_t i = 0; s->newest_first && i < s->rows / 2; i++) {
        double swapped = values[i];
        values[i] = values[s->rows - 1 - i];
        values[s->rows - 1 - i] = swapped;
    }
}

static bool resolve_time_column(time_series *s, const ir_model *model, skua_error *err)
{
    const table *t = &s->table;
    table_dialect *dialect = t->dialect;
    if (!dialect->has_time_column) {
        if (!time_column_find(t, model, s->options.time, s->options.skip_guards,
                              &dialect->time_column, err))
            return false;
        cell_column c = table_get_column(t, dialect->time_column);
        dialect->has_dates = time_column_has_dates(&c);
    }
    s->time_column = dialect->time_column;
    s->has_dates = dialect->has_dates;
    return s->time_column < t->columns ||
           error_set(err, SKUA_ERR_DATA, "%s has %zu columns, but the stored time column is %zu",
                     t->records.file, t->columns, s->time_column + 1);
}

bool series_read(time_series *s, const ir_model *model, const data_source *source,
                 series_options options, arena *memory, skua_error *err)
{
    s->options = options;
    const char **requested_names =
        ARENA_NEW(memory, const char *, model->column_count + model->covariate_count + 2);
    if (!requested_names)
        return error_out_of_memory(err);
    size_t count = 0;
    requested_names[count++] = "time";
    if (options.time.name)
        requested_names[count++] = options.time.name;
    for (size_t i = 0; i < model->column_count; i++)
        requested_names[count++] = model->columns[i].name;
    for (size_t i = 0; i < model->covariate_count; i++)
        requested_names[count++] = model->covariates[i].name;
    if (!table_parse(&s->table, source, options.dialect, options.rules.missing, requested_names,
                     count, memory, err) ||
        !resolve_time_column(s, model, err))
        return false;

    s->rows = s->table.rows;
    s->times = ARENA_NEW(memory, double, s->rows);
    if (!s->times)
        return error_out_of_memory(err);
    cell_column c = table_get_column(&s->table, s->time_column);
    if (!read_times(s, model, &c, err) || !check_order(s, &c, err))
        return false;
    series_sort_values(s, s->times);
    options.dialect->has_time_column = true;
    return series_resolve_rules(s, model, err);
}

size_t series_get_table_row(const time_series *s, size_t row)
{
    return s->newest_first ? s->rows - 1 - row : row;
}

size_t series_get_line(const time_series *s, size_t row)
{
    if (!s->table.rows)
        return 0;
    cell_column c = table_get_column(&s->table, s->time_column);
    return column_get_line(&c, series_get_table_row(s, row));
}
