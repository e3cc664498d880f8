/* Interpolates each covariate at the times at which the model reads it. */
#include <math.h>
#include <string.h>

#include "base/advice.h"
#include "data/cell.h"
#include "plan/column_dependence.h"
#include "plan/covariate_table.h"

typedef struct {
    plan_builder *builder;
    size_t slot;
    covariate_table historical, future;
    bool is_categorical; /* and the declaration has no `between` */
} covariate_binding;

/* A time between two rows, perhaps of different files, or at one: then they are the same. */
typedef struct {
    const covariate_table *tables[2];
    size_t row[2];
} interpolation_interval;

static bool find_covariate_table(plan_builder *b, const time_series *s, size_t slot,
                                 covariate_table *c)
{
    if (c->series || !s->table.rows)
        return true;
    if (!table_find_column(&s->table, b->model->covariates[slot].name, &c->column, b->err))
        return false;
    if (c->column == TABLE_ABSENT)
        return true;
    c->series = s;
    c->values = series_read_values(s, c->column, false, b->err);
    size_t row_count = s == &b->future_covariates ? b->plan->row_count : b->input_row_count;
    return c->values && covariate_table_align(b, c, b->model->covariate_uses[slot].constant,
                                              b->plan->rows[row_count - 1].time);
}

static size_t count_rows_until(const covariate_table *t, double time)
{
    size_t rows = t->series->rows, low = 0, high = rows;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (t->times[middle] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low + (low < rows && t->times[low] - time <= covariate_table_get_tolerance(t, low));
}

static double get_knot_time(const interpolation_interval *interval, int side)
{
    return interval->tables[side]->times[interval->row[side]];
}

static double get_knot_value(const interpolation_interval *interval, int side)
{
    return interval->tables[side]->values[interval->row[side]];
}

/* False outside the table. */
static bool find_interval(const covariate_binding *c, bool is_forecast, double time,
                          interpolation_interval *interval)
{
    const covariate_table *future = is_forecast && c->future.series ? &c->future : NULL;
    const covariate_table *source =
        future && count_rows_until(future, time) ? &c->future : &c->historical;
    const time_series *s = source->series;
    size_t count = count_rows_until(source, time);
    *interval = (interpolation_interval){{source, source}, {count - 1, count - 1}};
    if (!count)
        return false;
    if (time - source->times[count - 1] <= covariate_table_get_tolerance(source, count - 1))
        return true;
    interval->row[1] = count;
    if (future && source == &c->historical &&
        (count == s->rows || source->times[count] >= future->times[0])) {
        interval->tables[1] = &c->future;
        interval->row[1] = 0;
    } else if (count == s->rows) {
        return false;
    }
    if (c->builder->model->covariate_uses[c->slot].constant)
        *interval = (interpolation_interval){{source, source}, {count - 1, count - 1}};
    return true;
}

static double interpolate_covariate(const covariate_binding *c, bool is_forecast, double time)
{
    interpolation_interval interval;
    if (!find_interval(c, is_forecast, time, &interval))
        return NAN;
    double from = get_knot_time(&interval, 0), to = get_knot_time(&interval, 1);
    if (from == to)
        return get_knot_value(&interval, 0);
    return get_knot_value(&interval, 0) +
           (get_knot_value(&interval, 1) - get_knot_value(&interval, 0)) *
               ((time - from) / (to - from));
}

static const char *get_extrapolation_advice(const covariate_binding *c, bool is_forecast,
                                            double time)
{
    const plan_builder *b = c->builder;
    if (is_forecast)
        return "Give its future values with " OPTION("covariates") ".";
    if (c->historical.series == &b->data && time < b->data.times[0])
        return "Add a row for that time with NA for the observations, and give the model that "
               "`start`.";
    return "Add rows to cover that time: skua does not extrapolate.";
}

static bool report_missing_value(const covariate_binding *c, bool is_forecast, double time,
                                 const char *reader)
{
    plan_builder *b = c->builder;
    const char *name = b->model->covariates[c->slot].name;
    interpolation_interval interval;
    bool inside = find_interval(c, is_forecast, time, &interval);
    int side = inside && !isnan(get_knot_value(&interval, 0));
    const time_series *s = interval.tables[side]->series;
    if (inside)
        return error_set(b->err, SKUA_ERR_DATA,
                         "%s, row %zu, column `%s`: the value is missing, but %s needs the "
                         "covariate `%s` at time %s. Fill it in: skua does not guess covariates.",
                         s->table.records.file, series_get_line(s, interval.row[side]),
                         cell_format_excerpt(s->table.names[interval.tables[side]->column]).chars,
                         reader, name, builder_format_time(b, time).chars);
    return error_set(b->err, SKUA_ERR_DATA,
                     "%s: %s needs the covariate `%s` at time %s, outside this table, which runs "
                     "from %s (row %zu) to %s (row %zu). %s",
                     s->table.records.file, reader, name, builder_format_time(b, time).chars,
                     builder_format_time(b, s->times[0]).chars, series_get_line(s, 0),
                     builder_format_time(b, s->times[s->rows - 1]).chars,
                     series_get_line(s, s->rows - 1),
                     get_extrapolation_advice(c, is_forecast, time));
}

/* The guards apply to a forecast's file even when the other inputs are a stored fit's. */
static bool is_guarded(const covariate_binding *c, const covariate_table *source)
{
    return source->series && (source == &c->future || !c->builder->input->skip_guards);
}

/* Fails if the value at `time` is interpolated between two categories, without `between`. */
static bool check_interpolation(const covariate_binding *c, bool is_forecast, double time)
{
    interpolation_interval interval;
    if (!c->is_categorical || !find_interval(c, is_forecast, time, &interval) ||
        !(fabs(get_knot_value(&interval, 1) - get_knot_value(&interval, 0)) > 0) ||
        !is_guarded(c, interval.tables[1]))
        return true;
    /* A column that was constant in the fit may well be given a trend. */
    bool is_forecast_file = interval.tables[1] == &c->future;
    if (is_forecast_file && !(is_category_code(get_knot_value(&interval, 0)) &&
                              is_category_code(get_knot_value(&interval, 1))))
        return true;
    plan_builder *b = c->builder;
    const time_series *s = interval.tables[1]->series;
    const char *name = b->model->covariates[c->slot].var->name;
    return error_set(
        b->err, SKUA_ERR_DATA,
        "%s, row %zu: the covariate `%s` looks like a switch or a code, but is linear "
        "between rows by default, so it would be %.3g at time %s. %s",
        s->table.records.file, series_get_line(s, interval.row[1]), name,
        interpolate_covariate(c, is_forecast, time), builder_format_time(b, time).chars,
        is_forecast_file ? "Give it a row at each step, as the fitted model does not declare "
                           "`(between = constant)`."
                         : "Declare it with `(between = constant)` to hold each value until the "
                           "next row, or with `(between = linear)` to interpolate.");
}

static bool check_unread_rows(const covariate_binding *c, const covariate_table *source,
                              bool is_forecast)
{
    plan_builder *b = c->builder;
    const plan *p = b->plan;
    const plan_row *last = &p->rows[(is_forecast ? p->row_count : b->input_row_count) - 1];
    if (!is_guarded(c, source))
        return true;
    size_t step, first_step = is_forecast ? p->rows[b->input_row_count - 1].end_step : 0;
    size_t row =
        covariate_table_find_unread_row(b, source, c->slot, first_step, last->end_step,
                                        interpolate_covariate(c, is_forecast, last->time), &step);
    if (row == SIZE_MAX)
        return true;
    const time_series *s = source->series;
    return error_set(b->err, SKUA_ERR_DATA,
                     "%s, row %zu: no step reads the value %.6g of the covariate `%s` at time %s. "
                     "Steps read covariates where they begin, here at %s and %s. Use a `dt` as "
                     "small as the table's spacing, or aggregate the table to one row for each "
                     "step.",
                     s->table.records.file, series_get_line(s, row), source->values[row],
                     b->model->covariates[c->slot].name,
                     builder_format_time(b, s->times[row]).chars,
                     builder_format_time(b, p->steps[step].time).chars,
                     builder_format_time(b, p->steps[step].time + p->steps[step].dt).chars);
}

static bool row_needs_covariate(const covariate_binding *c, size_t row, const bool *is_dependent)
{
    const plan_builder *b = c->builder;
    const ir_var *var = b->model->covariates[c->slot].var;
    for (size_t column = 0; column < b->model->column_count; column++) {
        const ir_var *reader = b->model->columns[column].var;
        /* Arrays of equal size are assumed to correspond by element; otherwise the filter reports
         * the NaN. */
        bool other_element =
            reader->size == var->size && column - reader->slot != c->slot - var->slot;
        if (is_dependent[reader->id] && !other_element &&
            (builder_is_cell_simulated(b, row, column) ||
             !isnan(b->plan->observations[row * b->model->column_count + column])))
            return true;
    }
    return false;
}

static bool fill_steps(const covariate_binding *c)
{
    const plan_builder *b = c->builder;
    plan *p = b->plan;
    for (size_t step = 0; step < p->step_count; step++) {
        bool is_forecast = step >= p->rows[b->input_row_count - 1].end_step;
        double value = interpolate_covariate(c, is_forecast, p->steps[step].time);
        if (isnan(value))
            return report_missing_value(c, is_forecast, p->steps[step].time, "a step");
        p->step_covariates[step * b->model->covariate_count + c->slot] = value;
        if (!check_interpolation(c, is_forecast, p->steps[step].time))
            return false;
    }
    return check_unread_rows(c, &c->historical, false) && check_unread_rows(c, &c->future, true);
}

static bool fill_rows(const covariate_binding *c)
{
    plan_builder *b = c->builder;
    plan *p = b->plan;
    const bool *is_dependent = NULL;
    for (size_t row = 0; row < p->row_count; row++) {
        bool is_forecast = row >= b->input_row_count;
        double value = interpolate_covariate(c, is_forecast, p->rows[row].time);
        p->row_covariates[row * b->model->covariate_count + c->slot] = value;
        if (!check_interpolation(c, is_forecast, p->rows[row].time))
            return false;
        if (!isnan(value))
            continue;
        if (!is_dependent)
            is_dependent =
                find_dependent_columns(b->model, b->model->covariates[c->slot].var, &b->scratch);
        if (!is_dependent)
            return error_out_of_memory(b->err);
        if (row_needs_covariate(c, row, is_dependent))
            return report_missing_value(c, is_forecast, p->rows[row].time, "`observe`");
    }
    return true;
}

static bool report_missing_covariate(plan_builder *b, const char *name)
{
    const table *t = b->covariates.rows ? &b->covariates.table : &b->data.table;
    if (!t->rows)
        return error_set(
            b->err, SKUA_ERR_ARGUMENT,
            "the model needs the covariate `%s`. Give its table with " OPTION("covariates") ".",
            name);
    table_report_missing_column(t, name,
                                b->covariates.rows
                                    ? "which the model declares as a covariate"
                                    : "which the model declares as a covariate (if it is "
                                      "in another file, give that with " OPTION("covariates") ")",
                                b->err);
    return false;
}

static bool copy_file_column(plan_builder *b, const double *values, double **copy)
{
    *copy = ARENA_NEW(&b->plan->memory, double, b->plan->file_rows);
    if (!*copy)
        return error_out_of_memory(b->err);
    memcpy(*copy, values, b->plan->file_rows * sizeof *values);
    return true;
}

static bool fill_covariate(plan_builder *b, size_t slot)
{
    plan *p = b->plan;
    const ir_covariate *use = &b->model->covariate_uses[slot];
    if (!use->in_initial && !use->in_dynamics && !use->in_observe)
        return true;
    covariate_binding c = {.builder = b, .slot = slot};
    if (!find_covariate_table(b, &b->covariates, slot, &c.historical) ||
        !find_covariate_table(b, &b->data, slot, &c.historical) ||
        !find_covariate_table(b, &b->future_covariates, slot, &c.future))
        return false;
    if (!c.historical.series)
        return report_missing_covariate(b, b->model->covariates[slot].name);
    if (!builder_use_column(b, c.historical.series, c.historical.column,
                            &p->covariate_headers[slot]) ||
        !builder_copy_string(b, c.historical.series->table.records.file,
                             &p->covariate_files[slot]) ||
        (c.historical.series == &b->data &&
         !copy_file_column(b, c.historical.values, &p->file_covariates[slot])))
        return false;
    b->uses_covariates |= c.historical.series == &b->covariates;
    b->uses_future_covariates |= c.future.series != NULL;
    c.is_categorical =
        !use->between_given && covariate_table_is_categorical(b, &c.historical, slot);
    if (use->in_initial) {
        if (!check_interpolation(&c, false, p->start))
            return false;
        p->initial_covariates[slot] = interpolate_covariate(&c, false, p->start);
        if (isnan(p->initial_covariates[slot]))
            return report_missing_value(&c, false, p->start, "`initial`");
    }
    return (!use->in_dynamics || fill_steps(&c)) && (!use->in_observe || fill_rows(&c));
}

/* A misspelt header must not leave a file, and so a scenario, ignored. */
static bool check_used(plan_builder *b, const time_series *s, bool used)
{
    if (used || !s->rows)
        return true;
    table_report_missing_column(&s->table, b->model->covariates[0].name,
                                "nor any other covariate that the model reads", b->err);
    return false;
}

bool covariates_fill(plan_builder *b)
{
    plan *p = b->plan;
    size_t count = b->model->covariate_count;
    if ((p->step_count + p->row_count) * count > PLAN_MAX_CELLS)
        return error_set(
            b->err, SKUA_ERR_DATA,
            "%zu covariates at %zu steps and rows are more than the limit of %d values", count,
            p->step_count + p->row_count, PLAN_MAX_CELLS);
    p->initial_covariates = ARENA_NEW(&p->memory, double, count);
    p->step_covariates = ARENA_NEW(&p->memory, double, p->step_count *count);
    p->row_covariates = ARENA_NEW(&p->memory, double, p->row_count *count);
    p->covariate_headers = ARENA_NEW(&p->memory, const char *, count);
    p->covariate_files = ARENA_NEW(&p->memory, const char *, count);
    p->file_covariates = ARENA_NEW(&p->memory, double *, count);
    if (!p->initial_covariates || !p->step_covariates || !p->row_covariates ||
        !p->covariate_headers || !p->covariate_files || !p->file_covariates)
        return error_out_of_memory(b->err);
    p->file_rows = b->data.rows;
    if (!copy_file_column(b, b->data.times, &p->file_times))
        return false;
    for (size_t slot = 0; slot < count; slot++)
        if (!fill_covariate(b, slot))
            return false;
    return check_used(b, &b->covariates, b->uses_covariates) &&
           check_used(b, &b->future_covariates, b->uses_future_covariates);
}
