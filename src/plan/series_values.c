/* A series' columns as values, under --missing, --difference and --accept-column. */
#include <math.h>
#include <string.h>

#include "base/advice.h"
#include "data/cell.h"
#include "data/missing_code.h"
#include "plan/builder.h"

enum { MAX_ROWS_LISTED = 20 };

/* Sets flags[j], unless `flags` is NULL, for each column j that `name` refers to. */
static bool mark_columns(const table *t, const ir_model *model, const char *name, bool *flags,
                         bool *found, skua_error *err)
{
    size_t slot_count = model->column_count + model->covariate_count;
    for (size_t i = 0; i <= slot_count; i++) {
        const ir_slot *slot = i < model->column_count ? &model->columns[i]
                              : i < slot_count        ? &model->covariates[i - model->column_count]
                                                      : NULL;
        if (slot && strcmp(slot->var->name, name) != 0)
            continue;
        size_t column;
        if (!table_find_column(t, slot ? slot->name : name, &column, err))
            return false;
        *found |= column != TABLE_ABSENT;
        if (flags && column != TABLE_ABSENT)
            flags[column] = true;
    }
    return true;
}

static bool *resolve_names(const table *t, const ir_model *model, string_list names,
                           skua_error *err)
{
    bool *flags = ARENA_NEW(t->memory, bool, t->columns), found = false;
    if (!flags) {
        (void)error_out_of_memory(err);
        return NULL;
    }
    for (size_t i = 0; i < names.count; i++)
        if (!mark_columns(t, model, names.items[i], flags, &found, err))
            return NULL;
    return flags;
}

bool series_resolve_rules(time_series *s, const ir_model *model, skua_error *err)
{
    const column_rules *rules = &s->options.rules;
    if (!(s->differenced = resolve_names(&s->table, model, rules->differenced, err)) ||
        !(s->accepted = resolve_names(&s->table, model, rules->accepted, err)))
        return false;
    return !s->differenced[s->time_column] ||
           error_set(
               err, SKUA_ERR_ARGUMENT,
               OPTION("difference") " names `%s`, the time column of %s. Name a column of values.",
               cell_format_excerpt(s->table.names[s->time_column]).chars, s->table.records.file);
}

bool series_has_column(const time_series *s, const ir_model *model, const char *name)
{
    bool found = false;
    return s->table.rows && mark_columns(&s->table, model, name, NULL, &found, NULL) && found;
}

double *series_read_cells(const time_series *s, size_t column, bool is_count, skua_error *err)
{
    double *values = ARENA_NEW(s->table.memory, double, s->rows);
    if (!values) {
        (void)error_out_of_memory(err);
        return NULL;
    }
    if (!table_read_numbers(&s->table, column, is_count, s->options.rules.missing, values, err))
        return NULL;
    series_sort_values(s, values);
    return values;
}

bool series_check_missing_codes(const time_series *s, size_t column, const double *values,
                                skua_error *err)
{
    if (s->options.skip_guards || s->accepted[column])
        return true;
    double *workspace = ARENA_NEW(s->table.memory, double, s->rows);
    if (!workspace)
        return error_out_of_memory(err);
    missing_code code;
    if (!missing_code_find(values, s->rows, workspace, &code))
        return true;
    cell_column c = table_get_column(&s->table, column);
    size_t row = series_get_table_row(s, code.first_row);
    return column_error(
        &c, row, err,
        "`%s` looks like a code for a missing value: it is in %zu row%s, and the "
        "other values run from %s to %s. If it is one, add " OPTION_VALUE(
            "missing", "%s") ". If it is "
                             "a real value, add " OPTION_VALUE("accept-column", "%s") ".",
        cell_format_excerpt(column_get_cell(&c, row)).chars, code.row_count,
        code.row_count == 1 ? "" : "s", cell_format_number(code.min_other, SHORT_DIGITS).chars,
        cell_format_number(code.max_other, SHORT_DIGITS).chars,
        cell_format_number(values[code.first_row], ROUND_TRIP_DIGITS).chars,
        cell_format_excerpt(c.name).chars);
}

typedef struct {
    text entries;
    size_t count;
} row_listing;

static void list_row(const time_series *s, size_t row, double from, double to, row_listing *listing)
{
    if (++listing->count <= MAX_ROWS_LISTED)
        text_printf(&listing->entries, "%srow %zu (%s to %s)", listing->count > 1 ? ", " : "",
                    series_get_line(s, row), cell_format_number(from, INPUT_DIGITS).chars,
                    cell_format_number(to, INPUT_DIGITS).chars);
}

/* Returns false if memory runs out. */
static bool warn_of_rows(const time_series *s, size_t column, row_listing listing,
                         const char *cause, const char *advice)
{
    if (!listing.count || listing.entries.failed)
        return !listing.entries.failed;
    arena *memory = s->options.warning_memory;
    const char *message = arena_printf(
        memory,
        "%s, column `%s`: %s in %zu row%s, which " OPTION("difference") " makes missing: %s%s.%s",
        s->table.records.file, cell_format_excerpt(s->table.names[column]).chars, cause,
        listing.count, listing.count == 1 ? "" : "s", listing.entries.chars,
        listing.count > MAX_ROWS_LISTED ? ", ..." : "", advice);
    string_list *warnings = s->options.warnings;
    const char **items =
        arena_grow(memory, (void *)warnings->items, warnings->count, sizeof *items);
    if (!message || !items)
        return false;
    items[warnings->count] = message;
    *warnings = (string_list){items, warnings->count + 1};
    return true;
}

static bool covers_period(const time_series *s, size_t previous, size_t row,
                          increment_period period)
{
    double from = s->times[previous], to = s->times[row];
    double tolerance = WINDOW_TOLERANCE * (to - from);
    if (from < period.start - tolerance && to > period.start - tolerance)
        return false;
    if (period.window == WINDOW_FIXED)
        return fabs(to - from - period.length) <= tolerance;
    return period.window == WINDOW_SINCE_OBSERVED || previous + 1 == row;
}

double *series_difference(const time_series *s, size_t column, const double *totals,
                          increment_period period, skua_error *err)
{
    double *increments = ARENA_NEW(s->table.memory, double, s->rows);
    if (!increments) {
        (void)error_out_of_memory(err);
        return NULL;
    }
    row_listing decreases = {0}, mismatches = {0};
    for (size_t row = 0, previous = SIZE_MAX; row < s->rows; row++) {
        increments[row] = NAN;
        if (isnan(totals[row]))
            continue;
        if (previous != SIZE_MAX) {
            double from = totals[previous], to = totals[row];
            if (to < from)
                list_row(s, row, from, to, &decreases);
            else if (covers_period(s, previous, row, period))
                increments[row] = to - from;
            else if (s->times[previous] >= period.start)
                list_row(s, row, from, to, &mismatches);
        }
        previous = row;
    }
    bool warned = warn_of_rows(s, column, decreases, "the running total falls", "") &&
                  warn_of_rows(s, column, mismatches,
                               "the increment covers a different period from the model's",
                               " A counter with `window = since_observed` can use them.");
    text_free(&decreases.entries);
    text_free(&mismatches.entries);
    if (!warned) {
        (void)error_out_of_memory(err);
        return NULL;
    }
    return increments;
}

double *series_read_values(const time_series *s, size_t column, bool is_count, skua_error *err)
{
    double *values = series_read_cells(s, column, is_count, err);
    if (!values || !series_check_missing_codes(s, column, values, err))
        return NULL;
    increment_period period = {.start = -INFINITY};
    return s->differenced[column] ? series_difference(s, column, values, period, err) : values;
}
