/* A step's time is rarely representable: with dt = 1/7, `t` and a date can differ in the last bit.
 * So a bound on the rounding error of `t` and `dt` is propagated through the arithmetic on them
 * (running error analysis), and is the tolerance of each discontinuous operation. */
#include "graph/rounding.h"

#include <assert.h>
#include <float.h>

#include "graph/core/formula.h"

/* Data files keep 15 digits. The bounds are otherwise tight, so that a model's own margin, as in
 * `t < 10 + 1e-9`, keeps its meaning. */
#define TIME_RELATIVE_ERROR (64 * DBL_EPSILON)
/* `dt` is a difference of times, and a clock state is a sum of many. */
#define DT_RELATIVE_ERROR 1e-10
#define CLOCK_RELATIVE_ERROR 2e-12

enum {
    MAX_VISITED_NODES = 200, /* for one bound */
    MAX_SCALE_ITERATIONS = 16
};

static double merge_scales(double a, double b)
{
    return isnan(a) || isnan(b) ? NAN : fmax(a, b);
}

/* Roughly the largest value of a factor that is known when compiling; otherwise NaN. */
static double get_factor_magnitude(const ir_expr *e)
{
    if (e->op == OP_NUMBER)
        return fabs(e->number);
    if (e->op != OP_READ || (e->var->kind != VAR_CONST && e->var->kind != VAR_INDEX))
        return NAN;
    double magnitude = e->var->kind == VAR_INDEX;
    for (size_t i = 0; e->var->kind == VAR_CONST && i < e->var->size; i++)
        magnitude = fmax(magnitude, fabs(e->var->values[i]));
    return magnitude;
}

/* As program.time_scales, for an expression. */
static double get_time_scale(const double *scales, const ir_expr *e)
{
    if (!e || (e->op >= OP_LT && e->op <= OP_OR) || (e->op >= OP_FLOOR && e->op <= OP_ROUND))
        return 0;
    if (e->op == OP_TIME || e->op == OP_DT)
        return 1;
    if (e->op == OP_READ)
        return scales[e->var->id];
    bool selects = e->op == OP_IF || e->op == OP_SUM;
    double first = get_time_scale(scales, e->arg[selects ? 2 : 0]);
    double scale = merge_scales(first, get_time_scale(scales, e->arg[1]));
    if (selects || scale == 0 || e->op == OP_ADD || e->op == OP_SUB || e->op == OP_NEG ||
        e->op == OP_ABS || (e->op >= OP_MOD && e->op <= OP_MAX))
        return scale;
    if (e->op == OP_MUL)
        return scale * get_factor_magnitude(e->arg[first == 0 ? 0 : 1]);
    return e->op == OP_DIV && e->arg[1]->op == OP_NUMBER ? scale / fabs(e->arg[1]->number) : NAN;
}

/* Returns whether a scale changed. With `widen`, one that still grows is not a clock's. */
static bool update_time_scales(double *scales, ir_block block, bool widen)
{
    bool changed = false;
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        changed |= update_time_scales(scales, s->body, widen);
        changed |= update_time_scales(scales, s->else_body, widen);
        if (s->kind != STMT_ASSIGN && s->kind != STMT_DRAW)
            continue;
        double *scale = &scales[s->lvalue.var->id];
        double assigned = s->kind == STMT_ASSIGN ? get_time_scale(scales, s->value)
                          : ir_distribution_get_info(s->distribution.kind)->is_discrete ? 0
                                                                                        : NAN;
        if (isnan(*scale) || assigned <= *scale)
            continue;
        *scale = widen ? NAN : assigned;
        changed = true;
    }
    return changed;
}

void rounding_find_time_scales(program *p)
{
    const ir_model *m = p->model;
    const ir_block blocks[] = {m->initial, m->step, m->reactions, m->observe, m->simulate};
    p->time_scales = ARENA_NEW(&p->memory, double, m->var_count);
    bool changed = true;
    for (int iteration = 0; changed && iteration < 2 * MAX_SCALE_ITERATIONS; iteration++) {
        changed = false;
        for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
            changed |=
                update_time_scales(p->time_scales, blocks[i], iteration >= MAX_SCALE_ITERATIONS);
    }
}

static double get_nominal_dt(const ir_model *m)
{
    return m->step_rule == STEPS_MAX_DT ? fmin(m->max_dt, 1) : m->step_rule == STEPS_UNIT;
}

/* Near 0, a time keeps the error of the larger times that it was computed from. */
static node *bound_time_error(graph_builder *b)
{
    double offset = fabs(b->model->start) + 16 * get_nominal_dt(b->model);
    return mul_constant(add_constant(build_abs(build_time(b)), offset), TIME_RELATIVE_ERROR);
}

static node *bound_leaf_error(graph_builder *b, node *x)
{
    if (x->op == NODE_LOAD && x->time_scale > 0) {
        node *error =
            add_constant(bound_time_error(b), DT_RELATIVE_ERROR * get_nominal_dt(b->model));
        return add(mul_constant(error, x->time_scale),
                   mul_constant(build_abs(x), CLOCK_RELATIVE_ERROR));
    }
    if (x->op == NODE_INPUT && x->input == INPUT_TIME)
        return bound_time_error(b);
    if (x->op == NODE_INPUT && x->input == INPUT_DT && b->model->step_rule != STEPS_UNIT)
        return add_constant(mul_constant(x, DT_RELATIVE_ERROR),
                            TIME_RELATIVE_ERROR * fabs(b->model->start));
    return number(x, 0);
}

/* The error in x that is due to `error` in its argument i. */
static node *propagate_error(node *x, int i, node *error)
{
    if (is_value(error, 0) || x->op == OP_ADD || x->op == OP_SUB || x->op == OP_MIN ||
        x->op == OP_MAX || x->op == OP_NEG || x->op == OP_ABS || (x->op == OP_MOD && i == 0))
        return error;
    /* A product such as `rate * S * dt` is not a time, and must cost nothing for each particle. */
    if (x->op == OP_MUL)
        return is_vector(x->arg[1 - i]) ? number(x, 0) : mul(error, build_abs(x->arg[1 - i]));
    if (x->op == OP_DIV && i == 0 && !is_vector(x->arg[1]))
        return divide(error, build_abs(x->arg[1]));
    if (is_vector(x))
        return number(x, 0);
    if (x->op == OP_MOD)
        return mul(error, build_abs(divide(x->arg[0], x->arg[1])));
    node *arg[2] = {x->arg[0], x->arg[1]};
    arg[i] = add(arg[i], error);
    return build_abs(sub(graph_op(x->op, arg[0], arg[1], NULL), x));
}

/* The number 0 where x is not computed from the time. */
static node *bound_error(graph_builder *b, node *x, int *visit_budget)
{
    if (--*visit_budget < 0 || (x->op >= OP_FLOOR && x->op <= OP_ROUND))
        return number(x, 0);
    if (x->op == NODE_SELECT) {
        node *first = bound_error(b, x->arg[1], visit_budget);
        return add(first, bound_error(b, x->arg[2], visit_budget));
    }
    if (x->op < OP_ADD || x->op >= OP_COUNT)
        return bound_leaf_error(b, x);
    node *error = number(x, 0);
    for (int i = 0; i < x->arity; i++)
        error = add(error, propagate_error(x, i, bound_error(b, x->arg[i], visit_budget)));
    if (is_value(error, 0) || is_vector(x))
        return error;
    return add(error, mul_constant(build_abs(x), 4 * DBL_EPSILON));
}

static node *build_tolerance(graph_builder *b, node *x)
{
    node *error = bound_error(b, x, &(int){MAX_VISITED_NODES});
    return select_or_default(less_than(error, INFINITY), error, 0);
}

/* In `abs(t - 10) < 1e-14`, the threshold must stay distinct from 0. */
static node *limit_tolerance(node *tolerance, const node *threshold)
{
    bool limits = is_number(threshold) && fabs(threshold->number) > 0 &&
                  fabs(threshold->number) < 1e-6 && !is_value(tolerance, 0);
    return limits ? minimum(tolerance, number(threshold, fabs(threshold->number) / 4)) : tolerance;
}

condition rounding_compare(graph_builder *b, ir_op op, node *x, node *y)
{
    node *tolerance = build_tolerance(b, x);
    tolerance = add(tolerance, build_tolerance(b, y));
    tolerance = limit_tolerance(limit_tolerance(tolerance, x), y);
    /* The interval goes around the side that all particles share, if there is one. */
    node *x_low = x, *x_high = x, *y_low = y, *y_high = y;
    if (is_vector(x)) {
        y_low = sub(y, tolerance);
        y_high = add(y, tolerance);
    } else {
        x_low = sub(x, tolerance);
        x_high = add(x, tolerance);
    }
    switch (op) {
    case OP_LT:
        return (condition){less(x_high, y_low), less_equal(y_low, x_high)};
    case OP_LE:
        return (condition){less_equal(x_low, y_high), less(y_high, x_low)};
    case OP_GT:
        return (condition){less(y_high, x_low), less_equal(x_low, y_high)};
    case OP_GE:
        return (condition){less_equal(y_low, x_high), less(x_high, y_low)};
    default:
        assert(op == OP_EQ || op == OP_NE);
    }
    node *differs = mask_or(less(x_high, y_low), less(y_high, x_low));
    node *matches = is_value(tolerance, 0)
                        ? equal(x, y)
                        : mask_and(less_equal(y_low, x_high), less_equal(x_low, y_high));
    return op == OP_EQ ? (condition){matches, differs} : (condition){differs, matches};
}

node *rounding_snap(graph_builder *b, node *x, double unit)
{
    node *tolerance = build_tolerance(b, x);
    if (is_value(tolerance, 0))
        return x;
    node *nearest = mul_constant(build_round(mul_constant(x, 1 / unit)), unit);
    return select_value(less_equal(build_abs(sub(x, nearest)), tolerance), nearest, x);
}

node *rounding_mod(graph_builder *b, node *x, node *y)
{
    node *remainder = graph_op(OP_MOD, x, y, NULL), *tolerance = build_tolerance(b, remainder);
    if (is_value(tolerance, 0))
        return remainder;
    node *near_zero = less_equal(build_abs(remainder), tolerance);
    node *near_divisor = less_equal(build_abs(sub(y, remainder)), tolerance);
    return select_value(mask_or(near_zero, near_divisor), number(x, 0), remainder);
}
