/* Which columns and rows use a counter. Valid once rows_fill has run. */
#pragma once

#include <math.h>

#include "data/cell.h"
#include "plan/builder.h"

static inline bool column_reads_counter(const plan_builder *b, size_t column, size_t counter)
{
    return b->model->column_uses[column].counters >> counter & 1;
}

static inline bool is_cell_filled(const plan_builder *b, size_t row, size_t column)
{
    return !isnan(b->plan->observations[row * b->model->column_count + column]);
}

static inline bool row_observes_counter(const plan_builder *b, size_t row, size_t counter)
{
    for (size_t column = 0; column < b->model->column_count; column++)
        if (column_reads_counter(b, column, counter) && is_cell_filled(b, row, column))
            return true;
    return false;
}

static inline bool row_simulates_counter(const plan_builder *b, size_t row, size_t counter)
{
    for (size_t column = 0; column < b->model->column_count; column++)
        if (column_reads_counter(b, column, counter) && builder_is_cell_simulated(b, row, column))
            return true;
    return false;
}

static inline double get_previous_time(const plan *p, size_t row)
{
    return row ? p->rows[row - 1].time : p->start;
}

static inline cell_excerpt format_length(double length)
{
    return cell_format_number(length, SHORT_DIGITS);
}
