/* Divides the time from the start to the last row into steps. */
#include <math.h>
#include <stdlib.h>

#include "data/cell.h"
#include "plan/builder.h"

static int compare_edges(const void *a, const void *b)
{
    double x = ((const window_edge *)a)->time, y = ((const window_edge *)b)->time;
    return (x > y) - (x < y);
}

static bool count_steps(const plan_builder *b, size_t row, double from, double to, double *count)
{
    double length = to - from;
    if (b->model->step_rule == STEPS_PER_GAP) {
        *count = 1;
    } else if (b->model->step_rule == STEPS_MAX_DT) {
        /* The factor stops round-off from adding a step. */
        *count = fmax(1, ceil(length / b->model->max_dt / (1 + 1.5e-8)));
    } else {
        *count = round(length);
        bool monthly = b->plan->has_dates && b->model->time_unit >= UNIT_MONTHS;
        if (*count == 0 || fabs(length - *count) > 1e-6)
            return row_error(
                b, row,
                "the time from %s to %s is %s, but `step` moves in integer time units. "
                "Write `step (dt = gap)` or `step (dt = 0.1)`, or change the %s.",
                builder_format_time(b, from).chars, builder_format_time(b, to).chars,
                cell_format_number(length, 8).chars,
                monthly ? "date after `since` to the data's day of the month (the "
                          "31st for months' ends)"
                        : "times, the start or the counters' windows");
    }
    return true;
}

/* In the first pass, when p->steps is NULL, only counts them. */
static bool add_steps(plan_builder *b, size_t row, double from, double to, uint64_t resets)
{
    plan *p = b->plan;
    double count;
    if (!isfinite(to - from))
        return row_error(b, row, "the gap before this row is too large");
    if (!count_steps(b, row, from, to, &count))
        return false;
    if (count > (double)(PLAN_MAX_STEPS - p->step_count))
        return row_error(b, row,
                         "the %s steps from %s to %s take the total past the limit of %d. Check "
                         "the times and `start`, or use a larger dt.",
                         cell_format_number(count, INPUT_DIGITS).chars,
                         builder_format_time(b, from).chars, builder_format_time(b, to).chars,
                         PLAN_MAX_STEPS);
    double length = b->model->step_rule == STEPS_UNIT ? count : to - from;
    /* Multiplying before dividing makes the fourth step of 0.1 begin at 0.3, not just after. */
    for (size_t i = 0; p->steps && i < (size_t)count; i++)
        p->steps[p->step_count + i] =
            (plan_step){from + length * (double)i / count, length / count, i ? 0 : resets};
    p->step_count += (size_t)count;
    return true;
}

static bool generate_steps(plan_builder *b)
{
    plan *p = b->plan;
    p->step_count = 0;
    size_t edge = 0;
    double from = p->start;
    for (size_t row = 0; row < p->row_count; row++) {
        double end = p->rows[row].time;
        p->rows[row].first_step = p->step_count;
        while (from < end) {
            uint64_t resets = 0;
            for (; edge < b->edge_count && b->edges[edge].time <= from + get_time_tolerance(from) &&
                   b->edges[edge].time < end;
                 edge++)
                resets |= b->edges[edge].resets;
            double to = edge < b->edge_count ? fmin(b->edges[edge].time, end) : end;
            if (!add_steps(b, row, from, to, resets))
                return false;
            from = to;
        }
        p->rows[row].end_step = p->step_count;
    }
    return true;
}

bool steps_fill(plan_builder *b)
{
    if (b->edge_count)
        qsort(b->edges, b->edge_count, sizeof *b->edges, compare_edges);
    if (!generate_steps(b))
        return false;
    b->plan->steps = ARENA_NEW(&b->plan->memory, plan_step, b->plan->step_count);
    return b->plan->steps ? generate_steps(b) : error_out_of_memory(b->err);
}
