/* Schedules each counter's resets: after rows, or at window edges between them. */
#include <math.h>

#include "data/cell.h"
#include "plan/counter_usage.h"
#include "plan/default_window.h"

static bool add_edge(plan_builder *b, double time, size_t counter)
{
    b->edges = arena_grow(&b->scratch, b->edges, b->edge_count, sizeof *b->edges);
    if (!b->edges)
        return error_out_of_memory(b->err);
    b->edges[b->edge_count++] = (window_edge){time, 1ULL << counter};
    return true;
}

static void mark_mid_window(plan_builder *b, size_t row, size_t counter)
{
    for (size_t column = 0; column < b->model->column_count; column++)
        b->plan->mid_window[row * b->model->column_count + column] |=
            column_reads_counter(b, column, counter);
}

/* A window ends at each filled cell of the columns that read the counter, which must agree. Where
 * no file gives them, as in a forecast, every cell is drawn and so ends one. */
static bool reset_when_observed(plan_builder *b, size_t counter)
{
    plan *p = b->plan;
    for (size_t row = 0; row < p->row_count; row++) {
        const char *filled = NULL, *blank = NULL;
        for (size_t column = 0; row < b->input_row_count && column < b->model->column_count;
             column++)
            if (column_reads_counter(b, column, counter) && p->column_headers[column])
                *(b->reported[row * b->model->column_count + column] ? &filled : &blank) =
                    p->column_headers[column];
        if (filled && blank)
            return row_error(b, row,
                             "the column `%s` is filled but `%s` is not, and both read the counter "
                             "`%s`, which counts since its last observation. Give each column its "
                             "own counter.",
                             filled, blank, b->model->counters[counter].var->name);
        if (blank)
            mark_mid_window(b, row, counter);
        else
            p->rows[row].resets |= 1ULL << counter;
    }
    return true;
}

static void reset_at_every_row(plan_builder *b, size_t counter)
{
    for (size_t row = 0; row < b->plan->row_count; row++)
        b->plan->rows[row].resets |= 1ULL << counter;
}

static bool open_first_window(plan_builder *b, size_t counter)
{
    const plan *p = b->plan;
    /* Another counter's window may have put the default start more than one gap back. */
    double edge =
        b->model->has_start ? p->start : p->rows[0].time - (p->rows[1].time - p->rows[0].time);
    bool begins_after_start = edge - p->start > WINDOW_TOLERANCE * (p->rows[0].time - edge);
    return !begins_after_start || add_edge(b, edge, counter);
}

/* Where the window that ends at `row` begins: snapped to a row or the start within
 * WINDOW_TOLERANCE. */
static double find_window_start(const plan *p, size_t row, double length, bool *at_row)
{
    double edge = p->rows[row].time - length;
    size_t low = 0, high = row;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (p->rows[middle].time < edge)
            low = middle + 1;
        else
            high = middle;
    }
    double before = get_previous_time(p, low), after = p->rows[low].time;
    double tolerance = WINDOW_TOLERANCE * (after > before ? fmin(length, after - before) : length);
    *at_row = true;
    if (fabs(edge - before) <= tolerance)
        return before;
    if (low < row && after - edge <= tolerance)
        return after;
    *at_row = false;
    return edge;
}

static bool report_window_conflict(plan_builder *b, size_t row, size_t counter, double edge,
                                   size_t previous)
{
    const plan *p = b->plan;
    const ir_counter *c = &b->model->counters[counter];
    if (edge < p->start)
        return row_error(b, row,
                         "the window of %s of the counter `%s` begins at %s, before the model's "
                         "start at %s. Move `start` back, or make this value NA.",
                         format_length(c->length).chars, c->var->name,
                         builder_format_time(b, edge).chars,
                         builder_format_time(b, p->start).chars);
    return row_error(b, row,
                     "the window of %s of the counter `%s` begins at %s, and so overlaps the one "
                     "that ends at %s in row %zu. Shorten the window or, for rolling totals, keep "
                     "only values whose windows do not overlap.",
                     format_length(c->length).chars, c->var->name,
                     builder_format_time(b, edge).chars,
                     builder_format_time(b, p->rows[previous].time).chars, p->rows[previous].line);
}

/* By row: the time by which a window must have ended for the next observed one to begin. */
static double *compute_deadlines(plan_builder *b, size_t counter)
{
    const plan *p = b->plan;
    double *deadline = ARENA_NEW(&b->scratch, double, p->row_count);
    if (!deadline)
        return NULL;
    double next = INFINITY;
    bool at_row;
    for (size_t row = p->row_count; row--;) {
        deadline[row] = next;
        if (row_observes_counter(b, row, counter))
            next = find_window_start(p, row, b->model->counters[counter].length, &at_row);
    }
    return deadline;
}

/* A window ends at each row that observes the counter. So that other cells can be predicted, one
 * also ends wherever it fits in between without cutting a step that the likelihood depends on. */
static bool schedule_fixed_windows(plan_builder *b, size_t counter)
{
    plan *p = b->plan;
    const ir_counter *c = &b->model->counters[counter];
    const double *deadline = compute_deadlines(b, counter);
    if (!deadline)
        return error_out_of_memory(b->err);
    double previous_end = p->start, last_input_time = p->rows[b->input_row_count - 1].time;
    size_t previous = 0;
    for (size_t row = 0; row < p->row_count; row++) {
        bool at_row, observes = row_observes_counter(b, row, counter);
        double edge = find_window_start(p, row, c->length, &at_row);
        if (edge >= p->rows[row].time)
            return row_error(b, row, "the window of the counter `%s` is lost in rounding the time",
                             c->var->name);
        if (observes && edge < previous_end)
            return report_window_conflict(b, row, counter, edge, previous);
        bool fits = edge >= previous_end && p->rows[row].time <= deadline[row];
        bool allowed = row >= b->input_row_count ? edge == previous_end || edge >= last_input_time
                                                 : at_row || row_simulates_counter(b, row, counter);
        if (observes || (fits && allowed)) {
            if (edge > previous_end && !add_edge(b, edge, counter))
                return false;
            p->rows[row].resets |= 1ULL << counter;
            previous_end = p->rows[row].time;
            previous = row;
            continue;
        }
        mark_mid_window(b, row, counter);
    }
    return true;
}

bool counters_schedule_resets(plan_builder *b)
{
    plan *p = b->plan;
    p->mid_window = ARENA_NEW(&p->memory, bool, p->row_count * b->model->column_count);
    if (!p->mid_window)
        return error_out_of_memory(b->err);
    double median_gap = 0;
    if (b->model->counter_count && !builder_compute_median_gap(b, &median_gap))
        return false;
    for (size_t i = 0; i < b->model->counter_count; i++) {
        ir_window window = b->model->counters[i].window;
        if (window == WINDOW_FIXED) {
            if (!schedule_fixed_windows(b, i))
                return false;
            continue;
        }
        if (window == WINDOW_DEFAULT && !default_window_check(b, i, median_gap))
            return false;
        if (p->rows[0].time == p->start && row_observes_counter(b, 0, i))
            return row_error(b, 0,
                             "this row is at the model's start, so the counter `%s` has counted "
                             "nothing. Move `start` back by one gap.",
                             b->model->counters[i].var->name);
        if (!open_first_window(b, i))
            return false;
        if (window != WINDOW_SINCE_OBSERVED)
            reset_at_every_row(b, i);
        else if (!reset_when_observed(b, i))
            return false;
    }
    return true;
}
