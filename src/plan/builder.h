/* The state shared by the stages of plan_new. */
#pragma once

#include "plan/build.h"
#include "plan/describe.h"
#include "plan/series.h"

/* Relative to a window or gap: times in files are often rounded. */
static const double WINDOW_TOLERANCE = 1e-3;

/* A time at which a step must begin, with the counters in `resets` zeroed. */
typedef struct {
    double time;
    uint64_t resets;
} window_edge;

typedef struct {
    const ir_model *model;
    const plan_input *input;
    plan *plan;
    skua_error *err;
    arena scratch;
    time_series data, covariates, future_covariates; /* no rows where there is no such file */
    table_dialect future_dialect;
    bool data_columns_used[DATA_MAX_COLUMNS + 1];
    bool uses_covariates, uses_future_covariates;
    bool *reported;         /* rows x columns: the cell is filled, before differencing */
    bool *differenced;      /* by observed column */
    size_t input_row_count; /* those not added for a forecast */
    window_edge *edges;
    size_t edge_count;
} plan_builder;

/* In this order. */
MUST_CHECK bool rows_fill(plan_builder *b);
MUST_CHECK bool counters_schedule_resets(plan_builder *b);
MUST_CHECK bool steps_fill(plan_builder *b);
MUST_CHECK bool covariates_fill(plan_builder *b);

/* Copies `string` into the plan's arena. */
MUST_CHECK bool builder_copy_string(plan_builder *b, const char *string, const char **copy);

/* Marks the column as used, and copies its header into the plan's arena. */
MUST_CHECK bool builder_use_column(plan_builder *b, const time_series *s, size_t column,
                                   const char **header);

/* Whether the cell will be drawn because no file gives it, as opposed to being missing. */
bool builder_is_cell_simulated(const plan_builder *b, size_t row, size_t column);

/* Records "FILE, row LINE: CAUSE", or the equivalent for a row that is not from a file. */
void builder_record_error(const plan_builder *b, size_t row, const char *format, ...)
    PRINTF_LIKE(3, 4);
#define row_error(...) (builder_record_error(__VA_ARGS__), error_failure())

plan_label builder_format_time(const plan_builder *b, double time);

/* The lower median of the gaps between the input rows; 0 if there is one row. */
MUST_CHECK bool builder_compute_median_gap(plan_builder *b, double *median);

/* The maximum rounding error of a time. */
double get_time_tolerance(double time);
