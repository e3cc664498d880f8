/* The rows, their observations and the start. */
#include <math.h>

#include "base/advice.h"
#include "data/cell.h"
#include "data/running_total.h"
#include "plan/builder.h"

static bool check_size(const plan_builder *b)
{
    if (b->input->ahead > DATA_MAX_ROWS)
        return error_set(b->err, SKUA_ERR_ARGUMENT,
                         OPTION("ahead") ": more than the limit of %d rows", DATA_MAX_ROWS);
    size_t rows = b->data.rows + b->input->ahead;
    if (rows * b->model->column_count > PLAN_MAX_CELLS)
        return error_set(b->err, SKUA_ERR_DATA,
                         "%zu rows of %zu observed columns are more than the limit of %d cells",
                         rows, b->model->column_count, PLAN_MAX_CELLS);
    return true;
}

/* The first counter that the observed column reads, or NULL. */
static const ir_counter *find_counter(const ir_model *model, size_t slot)
{
    uint64_t counters = model->column_uses[slot].counters;
    return counters ? &model->counters[__builtin_ctzll(counters)] : NULL;
}

static bool check_not_running_total(plan_builder *b, size_t column, const ir_counter *counter,
                                    const double *values)
{
    const time_series *s = &b->data;
    if (!counter || b->input->skip_guards || s->accepted[column] || s->differenced[column])
        return true;
    double *workspace = ARENA_NEW(&b->scratch, double, RUNNING_TOTAL_WORKSPACE_FACTOR * s->rows);
    if (!workspace)
        return error_out_of_memory(b->err);
    running_total total;
    if (!running_total_detect(s->table.keys[column], s->times, values, s->rows, workspace, &total))
        return true;
    cell_excerpt name = cell_format_excerpt(s->table.names[column]);
    return error_set(
        b->err, SKUA_ERR_DATA,
        "%s, column `%s`: this looks like a running total: it goes from %s to %s and "
        "falls in %zu of %zu steps. But the counter `%s` that it reads goes back to 0, "
        "so each value must cover one period. If it is a running total, add " OPTION_VALUE(
            "difference", "%s") ". If not, add " OPTION_VALUE("accept-column", "%s") ".",
        b->plan->data_file, name.chars, cell_format_number(total.first, INPUT_DIGITS).chars,
        cell_format_number(total.last, INPUT_DIGITS).chars, total.fall_count, total.step_count,
        counter->var->name, name.chars, name.chars);
}

static const double *read_observations(plan_builder *b, size_t slot, size_t column)
{
    const ir_model *model = b->model;
    const ir_counter *counter = find_counter(model, slot);
    bool values_used = !b->input->is_simulation;
    const double *cells = series_read_cells(
        &b->data, column, model->column_uses[slot].is_count && values_used, b->err);
    if (!cells || (values_used && !(series_check_missing_codes(&b->data, column, cells, b->err) &&
                                    check_not_running_total(b, column, counter, cells))))
        return NULL;
    for (size_t row = 0; row < b->data.rows; row++)
        b->reported[row * model->column_count + slot] = !isnan(cells[row]);
    b->differenced[slot] = b->data.differenced[column];
    if (!b->differenced[slot])
        return cells;
    increment_period period = {.start = -INFINITY};
    if (counter)
        period = (increment_period){counter->window, counter->length,
                                    model->has_start ? model->start : -INFINITY};
    return series_difference(&b->data, column, cells, period, b->err);
}

static bool read_column(plan_builder *b, size_t slot)
{
    const table *t = &b->data.table;
    const char *name = b->model->columns[slot].name;
    plan *p = b->plan;
    size_t column;
    if (!table_find_column(t, name, &column, b->err))
        return false;
    if (column == TABLE_ABSENT) {
        if (!b->input->is_simulation)
            table_report_missing_column(t, name, "which the model observes", b->err);
        return b->input->is_simulation;
    }
    if (b->data_columns_used[column])
        return error_set(
            b->err, SKUA_ERR_DATA,
            "%s: the column `%s` cannot be both `%s` and %s. Give each its own column.",
            p->data_file, cell_format_excerpt(t->names[column]).chars, name,
            column == b->data.time_column ? "the time" : "another observation");
    const double *values = read_observations(b, slot, column);
    if (!values)
        return false;
    bool filled = false;
    for (size_t row = 0; row < b->data.rows; row++) {
        p->observations[row * b->model->column_count + slot] = values[row];
        p->rows[row].observes |= !isnan(values[row]);
        filled |= !isnan(values[row]);
    }
    const char *header;
    if (!builder_use_column(b, &b->data, column, &header))
        return false;
    p->column_headers[slot] = filled ? header : NULL;
    if (!filled && !b->input->is_simulation && b->data.differenced[column])
        return error_set(
            b->err, SKUA_ERR_DATA,
            "%s, column `%s`: " OPTION(
                "difference") " leaves no increment that covers the "
                              "model's period. If the totals skip rows, declare the counter with "
                              "`window = since_observed`.",
            p->data_file, header);
    return filled || b->input->is_simulation ||
           error_set(b->err, SKUA_ERR_DATA,
                     "%s, column `%s`: every value is missing, so the column has no observations. "
                     "Fill it "
                     "in, or remove it from the model's `observe` block.",
                     p->data_file, header);
}

static bool drop_rows_before_start(plan_builder *b)
{
    plan *p = b->plan;
    p->start = b->model->start;
    double tolerance = get_time_tolerance(p->start);
    /* A simulation can report the initial state, but not a counter that has counted nothing. */
    bool draws_at_start = (b->input->times || b->input->is_simulation) && !b->model->counter_count;
    size_t dropped_count = 0;
    for (;
         dropped_count < b->input_row_count && p->rows[dropped_count].time <= p->start + tolerance;
         dropped_count++) {
        plan_row *row = &p->rows[dropped_count];
        if (row->time >= p->start - tolerance && (row->observes || draws_at_start)) {
            p->start = row->time;
            break;
        }
        if (row->observes || (!row->line && row->time < p->start - tolerance))
            return row_error(b, dropped_count,
                             "the time %s is before the model's start, %s. Move `start` back, or "
                             "remove the row's observations.",
                             builder_format_time(b, row->time).chars,
                             builder_format_time(b, p->start).chars);
    }
    if (dropped_count == b->input_row_count)
        return row_error(b, dropped_count - 1, "the last row is not after the model's start, %s",
                         builder_format_time(b, p->start).chars);
    p->leading_rows = dropped_count;
    p->rows += dropped_count;
    p->observations += dropped_count * b->model->column_count;
    b->reported += dropped_count * b->model->column_count;
    p->row_count -= dropped_count;
    b->input_row_count -= dropped_count;
    return true;
}

static bool choose_start(plan_builder *b)
{
    plan *p = b->plan;
    double lead_time = 0;
    for (size_t i = 0; i < b->model->counter_count; i++) {
        const ir_counter *counter = &b->model->counters[i];
        if (counter->window == WINDOW_FIXED)
            lead_time = fmax(lead_time, counter->length);
        else if (b->input_row_count > 1)
            lead_time = fmax(lead_time, p->rows[1].time - p->rows[0].time);
        else
            return row_error(b, 0,
                             "one row does not show how long the counter `%s` counts for. Give "
                             "the model a `start`.",
                             counter->var->name);
    }
    p->start = p->rows[0].time - lead_time;
    return true;
}

static bool add_future_rows(plan_builder *b)
{
    plan *p = b->plan;
    if (!p->future_rows)
        return true;
    double last = p->rows[b->input_row_count - 1].time, gap;
    if (!builder_compute_median_gap(b, &gap))
        return false;
    if (gap == 0)
        gap = last > p->start ? last - p->start : 1;
    for (size_t i = 0; i < p->future_rows; i++) {
        plan_row *row = &p->rows[b->input_row_count + i];
        row->time = last + (double)(i + 1) * gap;
        if (!(row->time > row[-1].time && isfinite(row->time)))
            return row_error(b, b->input_row_count + i,
                             "the times are too large to extend by the gap");
    }
    return true;
}

bool rows_fill(plan_builder *b)
{
    if (!check_size(b))
        return false;
    plan *p = b->plan;
    size_t columns = b->model->column_count;
    b->input_row_count = b->data.rows;
    p->future_rows = b->input->ahead;
    p->row_count = b->input_row_count + p->future_rows;
    p->rows = ARENA_NEW(&p->memory, plan_row, p->row_count);
    p->observations = ARENA_NEW(&p->memory, double, p->row_count *columns);
    b->reported = ARENA_NEW(&b->scratch, bool, p->row_count *columns);
    b->differenced = ARENA_NEW(&b->scratch, bool, columns);
    p->column_headers = ARENA_NEW(&p->memory, const char *, columns);
    if (!p->rows || !p->observations || !b->reported || !b->differenced || !p->column_headers)
        return error_out_of_memory(b->err);
    for (size_t row = 0; row < b->input_row_count; row++)
        p->rows[row] =
            (plan_row){.time = b->data.times[row], .line = series_get_line(&b->data, row)};
    for (size_t cell = 0; cell < p->row_count * columns; cell++)
        p->observations[cell] = NAN;
    for (size_t slot = 0; p->data_file && slot < columns; slot++)
        if (b->model->column_uses[slot].observed && !read_column(b, slot))
            return false;
    return (b->model->has_start ? drop_rows_before_start(b) : choose_start(b)) &&
           add_future_rows(b);
}
