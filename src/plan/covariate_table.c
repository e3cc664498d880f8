/* Aligns rounded covariate times with steps, and detects categorical columns and unread pulses. */
#include "plan/covariate_table.h"

#include <math.h>

#include "ir/statement_operands.h"
#include "plan/boundaries.h"

/* A rounded time is within this fraction of a step, and of the table's spacing, from the exact one.
 * Months written with two decimals are 4% out. */
#define MAX_ROUNDING_FRACTION 0.05
/* Steps may subsample a smooth series. An unread value is a pulse if it lies outside its
 * neighbours by this fraction of the column's range. */
#define MIN_PULSE_FRACTION 0.25

enum { MIN_DECIMALS = 2, MAX_DECIMALS = 12, MAX_CATEGORY_CODE = 5 };

static double get_row_spacing(const time_series *s, size_t row)
{
    return s->rows == 1 ? 0 : fabs(s->times[row] - s->times[row ? row - 1 : 1]);
}

double covariate_table_get_tolerance(const covariate_table *source, size_t row)
{
    return 1e-8 * get_row_spacing(source->series, row) + get_time_tolerance(source->times[row]);
}

static int count_decimals(double time)
{
    int decimals = 0;
    double scale = 1;
    for (; decimals < MAX_DECIMALS && round(time * scale) / scale != time; decimals++)
        scale *= 10;
    return decimals;
}

static bool is_rounding_of(double rounded, int decimals, double exact)
{
    return decimals >= MIN_DECIMALS &&
           fabs(rounded - exact) <= 0.5 * pow(10, -decimals) + get_time_tolerance(exact);
}

static size_t find_nearest_boundary(const plan *p, size_t index, double time)
{
    while (index < p->step_count && fabs(plan_get_step_boundary(p, index + 1) - time) <=
                                        fabs(plan_get_step_boundary(p, index) - time))
        index++;
    return index;
}

/* Either file may hold the rounded time. 0.1 may stand for 0.10, so the table's has 2 decimals. */
static bool matches_boundary(const plan *p, const time_series *s, size_t row, size_t index)
{
    double time = s->times[row], boundary = plan_get_step_boundary(p, index);
    double spacing = fmin(get_row_spacing(s, row), get_row_spacing(s, row + (row + 1 < s->rows)));
    if (p->step_count)
        spacing = fmin(spacing, p->steps[index ? index - 1 : 0].dt);
    if (fabs(time - boundary) > MAX_ROUNDING_FRACTION * spacing)
        return false;
    int decimals = count_decimals(time);
    return is_rounding_of(time, decimals < MIN_DECIMALS ? MIN_DECIMALS : decimals, boundary) ||
           is_rounding_of(boundary, count_decimals(boundary), time);
}

bool covariate_table_align(plan_builder *b, covariate_table *source, bool is_constant,
                           double last_time)
{
    const time_series *s = source->series;
    const plan *p = b->plan;
    source->times = s->times;
    if (s->has_dates)
        return true;
    double *aligned = ARENA_NEW(&b->scratch, double, s->rows);
    if (!aligned)
        return error_out_of_memory(b->err);
    for (size_t row = 0, index = 0; row < s->rows; row++) {
        double time = s->times[row];
        index = find_nearest_boundary(p, index, time);
        bool matches = matches_boundary(p, s, row, index);
        /* Interpolation is continuous, so chance matches in a table on another grid are left. */
        if (!matches && !is_constant && time > p->start && time < last_time)
            return true;
        double boundary = plan_get_step_boundary(p, index);
        bool is_rounded =
            matches && fabs(boundary - time) > covariate_table_get_tolerance(source, row);
        aligned[row] = is_rounded ? boundary : time;
    }
    source->times = aligned;
    return true;
}

/* `needs_integer`: e itself is an index, a truth value or a side of an equality. */
static bool is_used_as_category(const ir_expr *e, const ir_var *var, bool needs_integer)
{
    if (!e)
        return false;
    if (e->op == OP_READ && e->var == var && needs_integer)
        return true;
    bool inherits = needs_integer && (e->op == OP_ADD || e->op == OP_SUB);
    bool is_discrete = e->op == OP_READ || (e->op >= OP_EQ && e->op <= OP_OR) || e->op == OP_NOT;
    for (int i = 0; i < 3; i++)
        if (is_used_as_category(e->arg[i], var, inherits || is_discrete || (e->op == OP_IF && !i)))
            return true;
    return false;
}

static bool block_uses_as_category(ir_block block, const ir_var *var)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        for (int part = 0; part < STMT_OPERAND_COUNT; part++)
            if (is_used_as_category(get_statement_operand(s, part), var, s->kind == STMT_IF))
                return true;
        if (block_uses_as_category(s->body, var) || block_uses_as_category(s->else_body, var))
            return true;
    }
    return false;
}

bool is_category_code(double value)
{
    return value == floor(value) && value >= -1 && value <= MAX_CATEGORY_CODE;
}

typedef struct {
    size_t count;
    double min, max;
    bool has_two_levels, has_only_codes, has_plateau;
} column_profile;

static column_profile profile_column(const covariate_table *source)
{
    column_profile c = {0, INFINITY, -INFINITY, true, true, false};
    for (size_t row = 0; row < source->series->rows; row++) {
        double value = source->values[row];
        if (isnan(value))
            continue;
        c.count++;
        c.has_two_levels &= !(c.min < c.max) || value == c.min || value == c.max;
        c.has_only_codes &= is_category_code(value);
        c.has_plateau |= row && value == source->values[row - 1];
        c.min = fmin(c.min, value);
        c.max = fmax(c.max, value);
    }
    return c;
}

bool covariate_table_is_categorical(const plan_builder *b, const covariate_table *source,
                                    size_t slot)
{
    const ir_model *m = b->model;
    const ir_block blocks[] = {m->initial, m->step, m->reactions, m->observe, m->simulate};
    column_profile c = profile_column(source);
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        if (c.count > 2 && block_uses_as_category(blocks[i], m->covariates[slot].var))
            return true;
    /* Two rows can only be a trend, as the last value would apply for no time. */
    bool is_indicator = c.count > 2 && c.has_two_levels && c.min == 0 && c.max == 1;
    return is_indicator || (c.count > 3 && c.has_plateau && (c.has_two_levels || c.has_only_codes));
}

size_t covariate_table_find_unread_row(const plan_builder *b, const covariate_table *source,
                                       size_t slot, size_t first_step, size_t end_step,
                                       double end_value, size_t *step)
{
    const plan *p = b->plan;
    size_t rows = source->series->rows, stride = b->model->covariate_count;
    bool is_constant = b->model->covariate_uses[slot].constant;
    column_profile c = profile_column(source);
    *step = first_step;
    for (size_t row = 1; row + 1 < rows; row++) {
        double tolerance = covariate_table_get_tolerance(source, row);
        while (*step < end_step &&
               plan_get_step_boundary(p, *step + 1) <= source->times[row] + tolerance)
            ++*step;
        if (*step == end_step)
            break;
        /* A constant value is read until the next row, a linear one from the previous row too. */
        if (p->steps[*step].time >=
                source->times[row - !is_constant] + (is_constant ? -tolerance : tolerance) ||
            plan_get_step_boundary(p, *step + 1) < source->times[row + 1] - tolerance)
            continue;
        double before = p->step_covariates[*step * stride + slot];
        double after =
            *step + 1 < end_step ? p->step_covariates[(*step + 1) * stride + slot] : end_value;
        double value = source->values[row];
        if (isnan(after))
            after = source->values[row + 1];
        double excursion = fmax(value - fmax(before, after), fmin(before, after) - value);
        double fraction = before == 0 && after == 0 ? 0 : MIN_PULSE_FRACTION;
        if (excursion > fraction * (c.max - c.min))
            return row;
    }
    return SIZE_MAX;
}
