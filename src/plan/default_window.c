/* A counter without a `window` resets at every row. That is wrong if the gaps are uneven, a column
 * is filled only on a schedule, or values include the blank rows before them. */
#include "plan/default_window.h"

#include <stdio.h>

#include "data/batch.h"
#include "plan/counter_usage.h"

static const double MAX_GAP_RATIO = 1.15; /* admits calendar months, but not a dropped row */

typedef struct {
    char chars[1280];
} window_advice;

static window_advice format_window_advice(const plan_builder *b, size_t counter, double length)
{
    const ir_var *var = b->model->counters[counter].var;
    char name[256];
    if (var->rank == 2)
        snprintf(name, sizeof name, "%s[1..%zu, 1..%zu]", var->name, var->extent[0],
                 var->extent[1]);
    else if (var->rank)
        snprintf(name, sizeof name, "%s[1..%zu]", var->name, var->size);
    else
        snprintf(name, sizeof name, "%s", var->name);
    cell_excerpt formatted = format_length(length);
    window_advice advice;
    snprintf(advice.chars, sizeof advice.chars,
             "Say what a value counts:\n"
             "    counter %s (window = %s)    the %s time unit%s before its row\n"
             "    counter %s (window = gap)    the time since the row before, filled or not\n"
             "    counter %s (window = since_observed)    the time since the last filled cell",
             name, formatted.chars, formatted.chars, length == 1 ? "" : "s", name, name);
    return advice;
}

static bool check_gaps(plan_builder *b, size_t counter, double median_gap)
{
    const plan *p = b->plan;
    double min_gap = median_gap, max_gap = median_gap;
    bool from_start = b->model->has_start &&
                      (row_observes_counter(b, 0, counter) || row_simulates_counter(b, 0, counter));
    for (size_t row = !from_start; row < b->input_row_count && median_gap > 0; row++) {
        double gap = p->rows[row].time - get_previous_time(p, row);
        min_gap = fmin(min_gap, gap);
        max_gap = fmax(max_gap, gap);
        if (max_gap <= MAX_GAP_RATIO * min_gap)
            continue;
        return row_error(b, row,
                         "the gap from %s%s to %s is %s, but others are %s, so the counter `%s` "
                         "would cover periods of different lengths. %s\n%s",
                         row ? "" : "the model's start at ",
                         builder_format_time(b, get_previous_time(p, row)).chars,
                         builder_format_time(b, p->rows[row].time).chars, format_length(gap).chars,
                         format_length(gap == max_gap ? min_gap : max_gap).chars,
                         b->model->counters[counter].var->name,
                         format_window_advice(b, counter, median_gap).chars,
                         row ? "Or put in any dropped rows, with NA for their values."
                             : "Or move `start` to one gap before the first row.");
    }
    return true;
}

/* Finds a row whose value follows blanks by a schedule, not by chance: no two values are
 * neighbours, or one spacing keeps recurring. Gives the row of the value before it too. */
static bool find_sparse_row(const plan_builder *b, size_t column, size_t *found, size_t *before)
{
    enum { MIN_SPAN = 3, MIN_RUN = 3, MIN_RUN_ROWS = 21 };
    size_t first = 0, second = 0, last = 0, filled = 0, spacing = 0, run = 0;
    bool has_adjacent_values = false;
    for (size_t row = 0; row < b->input_row_count; row++) {
        if (!is_cell_filled(b, row, column))
            continue;
        if (filled++ == 0) {
            first = last = row;
            continue;
        }
        second = filled == 2 ? row : second;
        run = row - last == spacing ? run + 1 : 1;
        spacing = row - last;
        last = row;
        has_adjacent_values |= spacing == 1;
        if (spacing > 1 && run >= MIN_RUN && run * spacing >= MIN_RUN_ROWS) {
            *before = row - run * spacing;
            *found = *before + spacing;
            return true;
        }
    }
    *before = first;
    *found = second;
    return !has_adjacent_values && last - first >= MIN_SPAN;
}

/* The increments of a differenced column are known to cover one row each. */
static bool has_unknown_periods(const plan_builder *b, size_t column, size_t counter)
{
    return column_reads_counter(b, column, counter) && !b->differenced[column];
}

static bool check_sparse_columns(plan_builder *b, size_t counter)
{
    const plan *p = b->plan;
    size_t row, before;
    for (size_t column = 0; column < b->model->column_count; column++)
        if (has_unknown_periods(b, column, counter) && find_sparse_row(b, column, &row, &before))
            return row_error(
                b, row,
                "the column `%s` is filled only every %zu rows, but the counter `%s` "
                "that it reads goes back to 0 at every row. %s",
                p->column_headers[column], row - before, b->model->counters[counter].var->name,
                format_window_advice(b, counter, p->rows[row].time - p->rows[before].time).chars);
    return true;
}

static bool check_batches(plan_builder *b, size_t counter, double median_gap)
{
    const plan *p = b->plan;
    size_t column_count = b->model->column_count;
    if (b->input->skip_guards)
        return true;
    double *values = ARENA_NEW(&b->scratch, double, b->input_row_count);
    size_t *workspace = ARENA_NEW(&b->scratch, size_t, b->input_row_count);
    if (!values || !workspace)
        return error_out_of_memory(b->err);
    for (size_t column = 0; column < column_count; column++) {
        if (!has_unknown_periods(b, column, counter))
            continue;
        for (size_t row = 0; row < b->input_row_count; row++)
            values[row] = p->observations[row * column_count + column];
        batch_example batch;
        if (batch_detect(values, b->input_row_count, workspace, &batch))
            return row_error(
                b, batch.row,
                "in the column `%s`, values after blank rows seem to include them: "
                "%s follows %zu blank row%s, where nearby values are about %s. But the "
                "counter `%s` that it reads goes back to 0 at every row. %s",
                p->column_headers[column],
                cell_format_number(values[batch.row], INPUT_DIGITS).chars, batch.blank_count,
                batch.blank_count == 1 ? "" : "s", cell_format_number(batch.typical, 3).chars,
                b->model->counters[counter].var->name,
                format_window_advice(b, counter, median_gap).chars);
    }
    return true;
}

bool default_window_check(plan_builder *b, size_t counter, double median_gap)
{
    return check_gaps(b, counter, median_gap) && check_sparse_columns(b, counter) &&
           check_batches(b, counter, median_gap);
}
