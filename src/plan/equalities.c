/* A block is interpreted in continuous time, with each value as a piecewise linear function of `t`.
 * The sweep jumps from one breakpoint (a root of a comparison, or a jump of `floor` or `mod`) to
 * the next, so it finds every time at which an equality holds, and looks for a step or row there.
 * States, draws and covariates are unknown, and an unknown value is never rejected. */
#include "plan/equalities.h"

#include <assert.h>
#include <math.h>

#include "base/advice.h"
#include "ir/statement_operands.h"
#include "lang/diagnostics.h"
#include "plan/boundaries.h"
#include "plan/builder.h"

/* Operations for one block: about a tenth of a second. */
enum { MAX_OPERATIONS = 10000000 };

typedef struct {
    double value; /* NaN if unknown */
    double slope; /* in `t` */
    bool reads_time;
    const ir_var *free_parameter; /* the value is unknown, and linear in this */
} linear_value;

typedef struct {
    const ir_expr *expression;
    const ir_var *free_parameter;
    double missed_time; /* the first at which it holds between steps or rows, or NaN */
    bool is_instant;    /* it holds for an instant there, not for an interval */
    bool is_satisfied;  /* at some step or row */
} equality;

typedef struct {
    const ir_model *model;
    const plan *plan;
    const double *fixed;
    arena memory;
    linear_value **variables; /* by id; NULL until assigned */
    equality *equalities;
    size_t equality_count, operation_count;
    bool in_observe;
    bool out_of_memory; /* checked after each sweep; until then the affected values are unknown */
    double time, tolerance, next_breakpoint;
    bool on_grid;    /* a step begins, or a row lies, at `time` */
    bool is_certain; /* no enclosing condition is unknown */
} time_sweep;

static const linear_value unknown_value = {.value = NAN};

static linear_value evaluate_linear(time_sweep *s, const ir_expr *e);

static double get_grid_time(const time_sweep *s, size_t index)
{
    return s->in_observe ? s->plan->rows[index].time : plan_get_step_boundary(s->plan, index);
}

/* The steps' grid includes the end of the last step, where a forecast would begin. */
static size_t get_grid_size(const time_sweep *s)
{
    return s->in_observe ? s->plan->row_count : s->plan->step_count + 1;
}

/* The first index whose time is at least `time`, or the last index. */
static size_t find_grid_index(const time_sweep *s, double time)
{
    size_t low = 0, high = get_grid_size(s) - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (get_grid_time(s, middle) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_near(const time_sweep *s, linear_value x, double target)
{
    return x.value == target ||
           (x.slope != 0 && fabs(x.value - target) <=
                                fabs(x.slope) * s->tolerance + get_time_tolerance(target) / 16);
}

/* Records the time at which x reaches `target`. */
static void add_breakpoint(time_sweep *s, linear_value x, double target)
{
    if (x.slope == 0 || is_near(s, x, target))
        return;
    double time = s->time + (target - x.value) / x.slope;
    if (time > s->time)
        s->next_breakpoint = fmin(s->next_breakpoint, time);
}

/* floor(x), as it is from this time on. */
static double floor_linear(time_sweep *s, linear_value x)
{
    double lower = is_near(s, x, round(x.value)) ? round(x.value) : floor(x.value);
    add_breakpoint(s, x, x.slope > 0 ? lower + 1 : is_near(s, x, lower) ? lower - 1 : lower);
    return lower;
}

static linear_value add_scaled(linear_value x, double x_factor, linear_value y, double y_factor)
{
    return (linear_value){x.value * x_factor + y.value * y_factor,
                          x.slope * x_factor + y.slope * y_factor, x.reads_time || y.reads_time,
                          x.free_parameter && (y.free_parameter || !isnan(y.value))
                              ? (x.free_parameter == y.free_parameter ? NULL : x.free_parameter)
                          : isnan(x.value) ? NULL
                                           : y.free_parameter};
}

static linear_value scale_linear(linear_value x, double factor)
{
    if (isnan(factor) || factor == 0)
        x.free_parameter = NULL;
    return add_scaled(x, factor, (linear_value){0}, 0);
}

static void record_equality(time_sweep *s, const ir_expr *e, linear_value difference, bool is_true)
{
    bool is_never_exact = difference.free_parameter && difference.slope != 0;
    if (!difference.reads_time || (!is_true && !is_never_exact))
        return;
    size_t i = 0;
    while (i < s->equality_count && s->equalities[i].expression != e)
        i++;
    s->operation_count += i;
    if (i == s->equality_count) {
        equality *grown = arena_grow(&s->memory, s->equalities, i, sizeof *grown);
        s->out_of_memory |= !grown;
        if (!grown)
            return;
        s->equalities = grown;
        grown[s->equality_count++] = (equality){.expression = e, .missed_time = NAN};
    }
    equality *q = &s->equalities[i];
    if (is_never_exact) {
        q->free_parameter = difference.free_parameter;
    } else if (s->on_grid) {
        q->is_satisfied = true;
    } else if (isnan(q->missed_time)) {
        q->missed_time = s->time;
        q->is_instant = difference.slope != 0;
    }
}

static linear_value compare_linear(time_sweep *s, const ir_expr *e, ir_op op, linear_value x,
                                   linear_value y)
{
    linear_value difference = add_scaled(x, 1, y, -1);
    add_breakpoint(s, difference, 0);
    bool is_equal = is_near(s, difference, 0);
    if (op == OP_EQ || op == OP_NE)
        record_equality(s, e, difference, is_equal);
    double result = ir_op_apply(op, (double[3]){is_equal ? 0 : difference.value, 0});
    return (linear_value){.value = result};
}

/* 1, 0 or NaN. */
static double evaluate_condition(time_sweep *s, const ir_expr *e)
{
    return compare_linear(s, e, OP_NE, evaluate_linear(s, e), (linear_value){0}).value;
}

/* Short-circuits. A guard may be on either side, as
 * in `mod(t, 1) == 0 and t > 5`, so a false right operand discards the times missed in the left. */
static linear_value evaluate_logical_operator(time_sweep *s, const ir_expr *e)
{
    double short_circuit_value = e->op == OP_OR;
    size_t count = s->equality_count;
    double left = evaluate_condition(s, e->arg[0]);
    if (left == short_circuit_value)
        return (linear_value){.value = short_circuit_value};
    double right = evaluate_condition(s, e->arg[1]);
    for (size_t i = 0; right == short_circuit_value && e->op == OP_AND && i < s->equality_count;
         i++) {
        equality *q = &s->equalities[i];
        ir_span inner = q->expression->span, outer = e->arg[0]->span;
        bool on_left = inner.offset >= outer.offset && inner.offset < outer.offset + outer.length;
        if (on_left && q->missed_time == s->time && (left == 1 || i >= count))
            q->missed_time = NAN;
    }
    return (linear_value){.value = ir_op_apply(e->op, (double[3]){left, right})};
}

static linear_value apply_linear(time_sweep *s, ir_op op, linear_value x, linear_value y)
{
    linear_value result = {.reads_time = x.reads_time || y.reads_time};
    if (op == OP_ADD || op == OP_SUB)
        return add_scaled(x, 1, y, op == OP_ADD ? 1 : -1);
    if (op == OP_NEG)
        return scale_linear(x, -1);
    if (op == OP_MUL && !x.reads_time && !isnan(x.value))
        return scale_linear(y, x.value);
    if ((op == OP_MUL || op == OP_DIV) && !y.reads_time && !isnan(y.value))
        return scale_linear(x, op == OP_MUL ? y.value : 1 / y.value);
    if (isnan(x.value) || isnan(y.value))
        return unknown_value;
    if (x.slope == 0 && y.slope == 0) {
        result.value = ir_op_apply(op, (double[3]){x.value, y.value});
    } else if (op == OP_MOD && y.slope == 0) {
        linear_value quotient = scale_linear(x, 1 / y.value);
        double lower = floor_linear(s, quotient);
        result.value = is_near(s, quotient, lower) ? 0 : x.value - lower * y.value;
        result.slope = x.slope;
    } else if (op == OP_FLOOR) {
        result.value = floor_linear(s, x);
    } else if (op == OP_CEIL) {
        result.value = -floor_linear(s, scale_linear(x, -1));
    } else if (op == OP_ROUND) {
        /* Each half is a breakpoint, so that the sweep also visits the integers. */
        linear_value doubled = scale_linear(x, 2);
        double halves = floor_linear(s, doubled);
        result.value = nearbyint(is_near(s, doubled, halves) ? halves / 2 : x.value);
    } else if (op == OP_ABS) {
        add_breakpoint(s, x, 0);
        return scale_linear(x, (is_near(s, x, 0) ? x.slope : x.value) < 0 ? -1 : 1);
    } else {
        return unknown_value;
    }
    return result;
}

/* Returns NULL if memory runs out. */
static linear_value *get_elements(time_sweep *s, const ir_var *var)
{
    if (s->variables[var->id])
        return s->variables[var->id];
    linear_value *elements = ARENA_NEW(&s->memory, linear_value, var->size);
    s->out_of_memory |= !elements;
    for (size_t i = 0; elements && i < var->size; i++) {
        elements[i].value = var->kind == VAR_CONST   ? var->values[i]
                            : var->kind == VAR_PARAM ? s->fixed[var->slot + i]
                                                     : NAN;
        if (var->kind == VAR_PARAM && isnan(elements[i].value))
            elements[i].free_parameter = var;
    }
    return s->variables[var->id] = elements;
}

/* NULL if an index is unknown or out of range. */
static linear_value *find_element(time_sweep *s, const ir_var *var, const ir_expr *const *index)
{
    size_t element = 0;
    for (int axis = 0; axis < var->rank; axis++) {
        linear_value i = evaluate_linear(s, index[axis]);
        if (!(i.value >= 1 && i.value <= (double)var->extent[axis]) || i.slope != 0)
            return NULL;
        element = element * var->extent[axis] + (size_t)i.value - 1;
    }
    linear_value *elements = get_elements(s, var);
    return elements ? elements + element : NULL;
}

static linear_value evaluate_sum(time_sweep *s, const ir_expr *e)
{
    linear_value sum = {0}, *index = get_elements(s, e->var);
    if (!index)
        return unknown_value;
    double last = evaluate_linear(s, e->arg[1]).value;
    *index = evaluate_linear(s, e->arg[0]);
    while (index->value <= last) {
        sum = add_scaled(sum, 1, evaluate_linear(s, e->arg[2]), 1);
        index->value++;
    }
    return sum;
}

static linear_value evaluate_linear(time_sweep *s, const ir_expr *e)
{
    if (!e)
        return (linear_value){0};
    s->operation_count++;
    switch (e->op) {
    case OP_NUMBER:
        return (linear_value){.value = e->number};
    case OP_TIME:
        return (linear_value){s->time, 1, true, NULL};
    case OP_DT:
    case OP_NORMAL_CDF:
        return unknown_value;
    case OP_READ: {
        const linear_value *element = find_element(s, e->var, e->arg);
        return element ? *element : unknown_value;
    }
    case OP_SUM:
        return evaluate_sum(s, e);
    case OP_IF: {
        double condition = evaluate_condition(s, e->arg[0]);
        linear_value if_true = condition != 0 ? evaluate_linear(s, e->arg[1]) : unknown_value;
        linear_value if_false = condition != 1 ? evaluate_linear(s, e->arg[2]) : unknown_value;
        return condition == 1 ? if_true : condition == 0 ? if_false : unknown_value;
    }
    case OP_AND:
    case OP_OR:
        return evaluate_logical_operator(s, e);
    case OP_NOT:
        return (linear_value){.value = 1 - evaluate_condition(s, e->arg[0])};
    default: { /* apply_linear takes any other unary or binary operation as nonlinear */
        assert(e->op >= OP_ADD);

        linear_value x = evaluate_linear(s, e->arg[0]), y = evaluate_linear(s, e->arg[1]);
        return e->op >= OP_LT && e->op <= OP_NE ? compare_linear(s, e, e->op, x, y)
                                                : apply_linear(s, e->op, x, y);
    }
    }
}

static void interpret_block(time_sweep *s, ir_block block);

static void interpret_statement(time_sweep *s, const ir_stmt *stmt)
{
    if (stmt->kind == STMT_IF) {
        double condition = evaluate_condition(s, stmt->value);
        bool was_certain = s->is_certain;
        s->is_certain &= !isnan(condition);
        if (condition != 0)
            interpret_block(s, stmt->body);
        if (condition != 1)
            interpret_block(s, stmt->else_body);
        s->is_certain = was_certain;
    } else if (stmt->kind == STMT_FOR) {
        linear_value *index = get_elements(s, stmt->lvalue.var);
        if (!index)
            return;
        double last = evaluate_linear(s, stmt->last).value;
        *index = evaluate_linear(s, stmt->first);
        while (index->value <= last) {
            interpret_block(s, stmt->body);
            index->value++;
        }
    } else {
        linear_value value = evaluate_linear(s, stmt->value);
        for (int part = 1; part < STMT_OPERAND_COUNT; part++)
            evaluate_linear(s, get_statement_operand(stmt, part));
        const ir_var *var = stmt->lvalue.var;
        if (!var || (var->kind != VAR_LOCAL && var->kind != VAR_DERIVED))
            return;
        linear_value *element = find_element(s, var, stmt->lvalue.index);
        if (element)
            *element = stmt->kind == STMT_ASSIGN && s->is_certain ? value : unknown_value;
    }
}

static void interpret_block(time_sweep *s, ir_block block)
{
    for (size_t i = 0; i < block.count; i++)
        interpret_statement(s, &block.stmts[i]);
}

static void move_to_time(time_sweep *s, double time)
{
    const ir_model *m = s->model;
    s->tolerance = get_time_tolerance(fabs(time) + fabs(m->start) + 16 * fmin(m->max_dt, 1));
    double grid_time = get_grid_time(s, find_grid_index(s, time - s->tolerance));
    s->on_grid = fabs(grid_time - time) <= s->tolerance;
    s->time = s->on_grid ? grid_time : time;
}

static void sweep_time(time_sweep *s)
{
    double end = get_grid_time(s, get_grid_size(s) - 1);
    s->equality_count = s->operation_count = 0;
    bool at_breakpoint = true;
    for (double time = get_grid_time(s, 0); time <= end && s->operation_count < MAX_OPERATIONS;) {
        move_to_time(s, time);
        s->next_breakpoint = INFINITY;
        interpret_block(s, s->in_observe ? s->model->observe : s->model->step);
        if (!s->in_observe)
            interpret_block(s, s->model->reactions);
        /* An equality such as `ceil(t) == 10` may hold at the first step after a breakpoint. */
        double earliest_time = nextafter(s->time + 2 * s->tolerance, INFINITY);
        double grid_time = get_grid_time(s, find_grid_index(s, earliest_time));
        bool visits_grid = at_breakpoint && grid_time >= earliest_time &&
                           grid_time < s->next_breakpoint - s->tolerance;
        time = visits_grid ? grid_time : fmax(s->next_breakpoint, earliest_time);
        at_breakpoint = !visits_grid;
    }
}

/* Rows may skip some of the times that `mod(t, 7) == 0` selects, but a step must not skip an
 * event. */
static bool is_unsatisfiable(const time_sweep *s, const equality *q)
{
    return q->free_parameter ||
           (!isnan(q->missed_time) && (!q->is_satisfied || (q->is_instant && !s->in_observe)));
}

static plan_label format_time(const time_sweep *s, double time)
{
    return plan_format_time(s->model, s->plan->has_dates, time);
}

static void format_equality_error(const time_sweep *s, const equality *q, text *out)
{
    if (q->free_parameter) {
        text_printf(out,
                    "this equality on time is never true, because the parameter `%s` is "
                    "continuous. Fix it with " OPTION(
                        "set") ", or test an interval, as in `t <= T and T < t + "
                               "dt`.",
                    q->free_parameter->name);
        return;
    }
    size_t next = find_grid_index(s, q->missed_time);
    text_printf(out,
                "this equality holds at time %s, but no %s there: the nearest are at %s and %s. ",
                format_time(s, q->missed_time).chars, s->in_observe ? "row lies" : "step begins",
                format_time(s, get_grid_time(s, next - 1)).chars,
                format_time(s, get_grid_time(s, next)).chars);
    text_printf(out, s->in_observe
                         ? "Use the time of a row, or test an interval with `<` and `>=`."
                         : "Choose a `dt` that divides the time from the row before, or test "
                           "whether the step contains the time T: `t <= T and T < t + dt`.");
}

static bool report_equality(const time_sweep *s, const equality *q, skua_error *err)
{
    text cause = {0};
    format_equality_error(s, q, &cause);
    return lang_fail_at(s->model, q->expression->span, &cause, err);
}

static bool check_blocks(time_sweep *s, skua_error *err)
{

    s->variables = ARENA_NEW(&s->memory, linear_value *, s->model->var_count);
    if (!s->variables)
        return error_out_of_memory(err);
    interpret_block(s, s->model->declare);
    for (int pass = s->plan->step_count == 0; pass < 2; pass++) {
        s->in_observe = pass;
        sweep_time(s);
        if (s->out_of_memory)
            return error_out_of_memory(err);
        for (size_t i = 0; i < s->equality_count; i++)
            if (is_unsatisfiable(s, &s->equalities[i]))
                return report_equality(s, &s->equalities[i], err);
    }
    return true;
}

bool equalities_check(const ir_model *model, const plan *p, const double *fixed, skua_error *err)
{
    time_sweep s = {.model = model, .plan = p, .fixed = fixed, .is_certain = true};
    bool ok = check_blocks(&s, err);
    arena_free(&s.memory);
    return ok;
}
