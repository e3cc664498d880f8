/* A model bound to its data: every step, row, covariate and counter reset, precomputed. */
#pragma once

#include "data/dialect.h"
#include "data/rules.h"
#include "ir/ir.h"

typedef struct {
    double time, dt;
    uint64_t resets; /* bit i: counters[i] is zeroed before this step */
} plan_step;

typedef struct {
    double time;
    size_t first_step, end_step; /* the steps that lead to this row */
    uint64_t resets;             /* bit i: counters[i] is zeroed after this row */
    bool observes;               /* not every cell is missing */
    size_t line;                 /* in the data file; 0 for a row that is not from a file */
} plan_row;

typedef struct {
    arena memory;
    double start;
    plan_step *steps;
    plan_row *rows;
    size_t step_count, row_count;
    double *observations; /* rows x the model's columns; NaN where missing */
    /* Each is a row of the model's covariates, 0 where that block does not read one. In
     * row_covariates, one that only missing cells would need may be NaN. */
    double *initial_covariates, *step_covariates, *row_covariates;
    /* rows x columns: the column reads a counter whose window does not end at this row, so a draw
     * of that cell covers the wrong period and must be shown as missing. */
    bool *mid_window;

    size_t future_rows;                  /* the last of the rows, added for a forecast */
    bool has_dates;                      /* the data file's times are dates */
    const char *data_file, *time_column; /* NULL without a data file */
    const char **column_headers;         /* by observed column: its name in the file, or NULL */
    const char **covariate_headers, **covariate_files; /* likewise, by covariate */
    const char **unused_headers;                       /* the data file's other columns */
    size_t unused_count;
    table_dialect data_dialect, covariate_dialect;
    string_list warnings; /* about the files, for every command to show */

    /* The data file's rows in order of time, so that a simulation can repeat its covariates. The
     * first `leading_rows` only supply covariates, and are not among `rows`. */
    size_t file_rows, leading_rows;
    double *file_times;
    double **file_covariates; /* by covariate: NULL if not from this file, else by file row */
} plan;

void plan_free(plan *p); /* accepts NULL */
