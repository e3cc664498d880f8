/* A CSV file with a header, possibly between title rows and footnotes. */
#pragma once

#include "base/arena.h"
#include "data/dialect.h"
#include "data/records.h"
#include "data/rules.h"

#define TABLE_ABSENT SIZE_MAX

typedef struct {
    records records;
    size_t first, rows; /* the records that contain data */
    size_t columns;
    const char **names, **keys;   /* "" for an unnamed column; keys are from cell_normalize_name */
    const char **requested_names; /* sorted */
    size_t requested_count;
    unsigned decimal_marks_seen;
    table_dialect *dialect; /* borrowed; reading a column records its decimal mark */
    arena *memory;
} table;

/* `requested_names` distinguish the header from titles and notes. `memory` must
 * outlive the table. Free `t` after a failure too. */
MUST_CHECK bool table_parse(table *t, const data_source *source, table_dialect *dialect,
                            string_list missing, const char *const *requested_names,
                            size_t requested_count, arena *memory, skua_error *err);
void table_free(table *t);

/* Whether the header of the column is exactly one of the requested names. */
bool table_is_column_requested(const table *t, size_t column);

/* Finds the column of exactly that name, else of that key, else TABLE_ABSENT. Two are an error. */
MUST_CHECK bool table_find_column(const table *t, const char *name, size_t *column,
                                  skua_error *err);

/* Records that there is no such column for `purpose`, with the nearest name or all of them. */
void table_report_missing_column(const table *t, const char *name, const char *purpose,
                                 skua_error *err);

cell_column table_get_column(const table *t, size_t column);

/* Fills values[t->rows]; see numbers_read. */
MUST_CHECK bool table_read_numbers(const table *t, size_t column, bool is_count,
                                   string_list missing, double *values, skua_error *err);
