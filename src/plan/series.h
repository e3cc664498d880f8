/* A table with a time column: a data file or a covariate file. */
#pragma once

#include "plan/time_column.h"

typedef struct {
    time_choice time;
    table_dialect *dialect;
    column_rules rules;
    bool skip_guards;
    string_list *warnings; /* grows in warning_memory */
    arena *warning_memory;
} series_options;

/* Rows are indexed in increasing time, whatever the file's order. */
typedef struct {
    table table;
    series_options options;
    size_t rows, time_column;
    double *times;
    bool newest_first, has_dates;
    bool *differenced, *accepted; /* by column: the rules name it */
} time_series;

/* As table_parse: free s->table in any case. */
MUST_CHECK bool series_read(time_series *s, const ir_model *model, const data_source *source,
                            series_options options, arena *memory, skua_error *err);

size_t series_get_line(const time_series *s, size_t row);

/* The index in the table of the row that is `row`th in time, and the reverse. */
size_t series_get_table_row(const time_series *s, size_t row);

/* Puts values that are in the table's order into the order of time. */
void series_sort_values(const time_series *s, double *values);

/* The times that `specification` lists; see plan_input.times. Leaves the table empty. */
MUST_CHECK bool series_from_times(time_series *s, const ir_model *model, const char *specification,
                                  arena *memory, skua_error *err);

/* series_values.c. Each column of values is by row, in the table's arena, or NULL on failure. */

/* Sets s->differenced and s->accepted. */
MUST_CHECK bool series_resolve_rules(time_series *s, const ir_model *model, skua_error *err);

/* Whether the table has the column, or the model's array of columns, that `name` refers to. */
bool series_has_column(const time_series *s, const ir_model *model, const char *name);

/* The cells' values, before any differencing. */
MUST_CHECK double *series_read_cells(const time_series *s, size_t column, bool is_count,
                                     skua_error *err);

/* Rejects a value that seems to be a code for "missing". */
MUST_CHECK bool series_check_missing_codes(const time_series *s, size_t column,
                                           const double *values, skua_error *err);

/* The period that an increment must cover. One that covers another is missing. */
typedef struct {
    ir_window window; /* by default, from the row before */
    double length;    /* WINDOW_FIXED */
    double start;     /* an increment may not straddle this time */
} increment_period;

/* The increments of a running total. Warns of those that become missing. */
MUST_CHECK double *series_difference(const time_series *s, size_t column, const double *totals,
                                     increment_period period, skua_error *err);

/* All three steps, for a column that reads no counter. */
MUST_CHECK double *series_read_values(const time_series *s, size_t column, bool is_count,
                                      skua_error *err);
