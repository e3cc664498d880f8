/* Helpers and error locations shared by the stages of plan_new. */
#include "plan/builder.h"

#include <float.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdio.h>

#include "base/advice.h"
#include "data/cell.h"

bool builder_copy_string(plan_builder *b, const char *string, const char **copy)
{
    *copy = arena_printf(&b->plan->memory, "%s", string);
    return *copy || error_out_of_memory(b->err);
}

bool builder_use_column(plan_builder *b, const time_series *s, size_t column, const char **header)
{
    if (s == &b->data)
        b->data_columns_used[column] = true;
    return builder_copy_string(b, cell_format_excerpt(s->table.names[column]).chars, header);
}

bool builder_is_cell_simulated(const plan_builder *b, size_t row, size_t column)
{
    return b->model->column_uses[column].observed &&
           (row >= b->input_row_count || !b->plan->column_headers[column]);
}

void builder_record_error(const plan_builder *b, size_t row, const char *format, ...)
{
    char cause[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    const plan *p = b->plan;
    if (p->rows[row].line)
        error_record(b->err, SKUA_ERR_DATA, "%s, row %zu: %s", p->data_file, p->rows[row].line,
                     cause);
    else
        error_record(b->err, SKUA_ERR_ARGUMENT, "%s, at time %s: %s",
                     row < b->input_row_count ? OPTION("times") : OPTION("ahead"),
                     builder_format_time(b, p->rows[row].time).chars, cause);
}

plan_label builder_format_time(const plan_builder *b, double time)
{
    return plan_format_time(b->model, b->plan->has_dates, time);
}

bool builder_compute_median_gap(plan_builder *b, double *median)
{
    size_t count = b->input_row_count - 1;
    *median = 0;
    if (!count)
        return true;
    double *gaps = ARENA_NEW(&b->scratch, double, count);
    if (!gaps)
        return error_out_of_memory(b->err);
    for (size_t i = 0; i < count; i++)
        gaps[i] = b->plan->rows[i + 1].time - b->plan->rows[i].time;
    gsl_sort(gaps, 1, count);
    *median = gaps[(count - 1) / 2];
    return true;
}

double get_time_tolerance(double time)
{
    /* Spreadsheets and R keep 15 digits. */
    return 64 * DBL_EPSILON * fabs(time);
}
