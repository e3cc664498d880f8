/* The deterministic counterpart replaces each draw by its mean, so bernoulli(0.02) is 0.02: true as
 * a condition, and never equal to 1. This is a taint analysis, through locals and states, from
 * discrete draws to the operations that need their integer values. */
#include "lang/discrete.h"

#include <math.h>

#include "base/advice.h"
#include "ir/statement_operands.h"
#include "lang/diagnostics.h"

/* A comparison with a larger count, as in `I > 100`, is a threshold that suits a mean too. */
#define MIN_CONTINUOUS_THRESHOLD 10.0

typedef enum {
    TAINT_NONE,
    TAINT_SCALED,   /* a count times a real number: only whether it is 0 is discrete */
    TAINT_COUNT,    /* a sum of counts */
    TAINT_INDICATOR /* has two possible values */
} taint_level;

typedef struct {
    taint_level level;
    const ir_stmt *draw;
} taint;

typedef struct {
    const ir_model *model;
    taint *taints;    /* by variable */
    bool *continuous; /* by variable: it has a continuous draw, or follows the ODE */
    bool changed;
    const ir_expr *misuse; /* the first that was found */
    const ir_stmt *misused_draw;
} discrete_analysis;

/* What a condition chooses between: two expressions, two blocks, or neither. */
typedef struct {
    const ir_expr *expression;
    const ir_stmt *stmt;
} conditional;

static bool is_constant(const ir_expr *e)
{
    return e->op == OP_NUMBER;
}

static taint limit_taint(taint t, taint_level max_level)
{
    return (taint){t.level < max_level ? t.level : max_level, t.draw};
}

static taint get_taint(const discrete_analysis *a, const ir_expr *e)
{
    if (!e)
        return (taint){0};
    if (e->op == OP_READ)
        return a->taints[e->var->id];
    bool selects = e->op == OP_IF || e->op == OP_SUM;
    taint x = get_taint(a, e->arg[selects ? 2 : 0]), y = get_taint(a, e->arg[1]);
    taint merged = x.level >= y.level ? x : y;
    switch (e->op) {
    case OP_SUM:
        return limit_taint(merged, TAINT_COUNT);
    case OP_ADD:
    case OP_SUB:
        if (merged.level == TAINT_SCALED)
            return x.level == y.level ? merged : (taint){0};
        return is_constant(e->arg[0]) || is_constant(e->arg[1]) ? merged
                                                                : limit_taint(merged, TAINT_COUNT);
    case OP_MUL: {
        const ir_expr *factor = e->arg[x.level >= y.level];
        bool is_integer = is_constant(factor) ? factor->number == floor(factor->number)
                                              : x.level >= TAINT_COUNT && y.level >= TAINT_COUNT;
        return is_integer ? merged : limit_taint(merged, TAINT_SCALED);
    }
    case OP_DIV:
        return limit_taint(x, TAINT_SCALED);
    case OP_IF:
    case OP_MIN:
    case OP_MAX:
    case OP_NEG:
    case OP_ABS:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
        return merged;
    case OP_NUMBER:
    case OP_READ:
    case OP_TIME:
    case OP_DT:
    case OP_NORMAL_CDF:
    case OP_POW:
    case OP_MOD:
    case OP_LT:
    case OP_LE:
    case OP_GT:
    case OP_GE:
    case OP_EQ:
    case OP_NE:
    case OP_AND:
    case OP_OR:
    case OP_NOT:
    case OP_EXP:
    case OP_EXPM1:
    case OP_LOG:
    case OP_LOG1P:
    case OP_SQRT:
    case OP_SIN:
    case OP_COS:
    case OP_TAN:
    case OP_TANH:
    case OP_ATAN:
    case OP_LOGIT:
    case OP_INV_LOGIT:
    case OP_LGAMMA:
    case OP_IS_FINITE:
    case OP_COUNT:
        break;
    }
    return (taint){0};
}

static taint get_draw_taint(const ir_stmt *s)
{
    const ir_distribution *d = &s->distribution;
    const ir_distribution_info *info = ir_distribution_get_info(d->kind);
    bool is_binary =
        info->is_binary || (info->has_trials && is_constant(d->arg[0]) && d->arg[0]->number == 1);
    return (taint){is_binary ? TAINT_INDICATOR : TAINT_COUNT, s};
}

static void propagate_taints(discrete_analysis *a, ir_block block)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        propagate_taints(a, s->body);
        propagate_taints(a, s->else_body);
        if (s->kind != STMT_ASSIGN && s->kind != STMT_DRAW)
            continue;
        size_t id = s->lvalue.var->id;
        taint t = s->kind == STMT_DRAW ? get_draw_taint(s) : get_taint(a, s->value);
        if (!a->continuous[id] && t.level > a->taints[id].level) {
            a->taints[id] = t;
            a->changed = true;
        }
    }
}

static void find_continuous_variables(discrete_analysis *a, ir_block block)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        if (s->kind == STMT_DRAW && !ir_distribution_get_info(s->distribution.kind)->is_discrete)
            a->continuous[s->lvalue.var->id] = true;
        for (size_t k = 0; k < s->change_count; k++)
            a->continuous[s->changes[k].state.var->id] = true;
        find_continuous_variables(a, s->body);
        find_continuous_variables(a, s->else_body);
    }
}

static bool reads_variable(const ir_expr *e, const ir_var *var)
{
    return e && ((e->op == OP_READ && e->var == var) || reads_variable(e->arg[0], var) ||
                 reads_variable(e->arg[1], var) || reads_variable(e->arg[2], var));
}

static bool reads_state(const ir_expr *e)
{
    return e && ((e->op == OP_READ && e->var->kind == VAR_STATE) || reads_state(e->arg[0]) ||
                 reads_state(e->arg[1]) || reads_state(e->arg[2]));
}

/* Whether `e` reads a tainted variable that `tested` reads. */
static bool shares_count(const discrete_analysis *a, const ir_expr *tested, const ir_expr *e)
{
    if (!tested)
        return false;
    if (tested->op == OP_READ)
        return a->taints[tested->var->id].level && reads_variable(e, tested->var);
    return shares_count(a, tested->arg[0], e) || shares_count(a, tested->arg[1], e) ||
           shares_count(a, tested->arg[2], e);
}

/* Whether each statement is computed from `tested`, directly or through an earlier statement. */
static bool block_uses_count(const discrete_analysis *a, const ir_expr *tested, ir_block block)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        bool uses = s->kind == STMT_FOR && block_uses_count(a, tested, s->body);
        for (int part = 0; part < STMT_OPERAND_COUNT && !uses; part++) {
            const ir_expr *e = get_statement_operand(s, part);
            uses = shares_count(a, tested, e);
            for (size_t k = 0; k < i && !uses; k++)
                uses = reads_variable(e, block.stmts[k].lvalue.var);
        }
        if (!uses)
            return false;
    }
    return block.count > 0;
}

/* As in `if N > 0 then I / N else 0`: the test only protects an expression that is undefined at 0.
 */
static bool is_zero_guard(const discrete_analysis *a, const ir_expr *tested, conditional enclosing,
                          bool is_true_if_positive)
{
    if (enclosing.expression)
        return shares_count(a, tested, enclosing.expression->arg[is_true_if_positive ? 1 : 2]);
    const ir_stmt *s = enclosing.stmt;
    return s && block_uses_count(a, tested, is_true_if_positive ? s->body : s->else_body);
}

static void record_misuse(discrete_analysis *a, const ir_expr *e, taint t)
{
    if (a->misuse)
        return;
    a->misuse = e;
    a->misused_draw = t.draw;
}

/* For the comparison `op` with the count on the given side, and a constant on the other. */
static bool compare_count(ir_op op, int side, double count, double threshold)
{
    return ir_op_apply(op, (double[3]){side ? threshold : count, side ? count : threshold}) != 0;
}

static bool needs_integers(const discrete_analysis *a, const ir_expr *comparison, int side,
                           conditional enclosing)
{
    const ir_expr *tested = comparison->arg[side], *other = comparison->arg[1 - side];
    taint_level level = get_taint(a, tested).level;
    ir_op op = comparison->op;
    bool is_equality = op == OP_EQ || op == OP_NE;
    if (!level)
        return false;
    if (!is_constant(other))
        return level == TAINT_INDICATOR ||
               (level == TAINT_COUNT && (is_equality || !reads_state(comparison)));
    double threshold = other->number;
    bool is_true_if_positive = compare_count(op, side, INFINITY, threshold);
    /* A test of the sign, as in `if S < 0 { S = 0 }`. */
    if (threshold == 0 && compare_count(op, side, 0, 0) == is_true_if_positive)
        return false;
    if (level == TAINT_INDICATOR)
        return true;
    if (threshold == 0)
        return !is_zero_guard(a, tested, enclosing, is_true_if_positive);
    return level == TAINT_COUNT && (is_equality || fabs(threshold) < MIN_CONTINUOUS_THRESHOLD);
}

static void check_value(discrete_analysis *a, const ir_expr *e);

static void check_condition(discrete_analysis *a, const ir_expr *e, conditional enclosing)
{
    if (e->op == OP_AND || e->op == OP_OR || e->op == OP_NOT) {
        for (int i = 0; i < 2 && e->arg[i]; i++)
            check_condition(a, e->arg[i], e->op == OP_NOT ? (conditional){0} : enclosing);
    } else if (e->op >= OP_LT && e->op <= OP_NE) {
        for (int side = 0; side < 2; side++) {
            check_value(a, e->arg[side]);
            if (needs_integers(a, e, side, enclosing))
                record_misuse(a, e, get_taint(a, e->arg[side]));
        }
    } else {
        check_value(a, e);
        taint t = get_taint(a, e);
        if (t.level == TAINT_INDICATOR || (t.level && !is_zero_guard(a, e, enclosing, true)))
            record_misuse(a, e, t);
    }
}

static void check_taint_below(discrete_analysis *a, const ir_expr *e, taint_level limit)
{
    taint t = get_taint(a, e);
    if (t.level >= limit)
        record_misuse(a, e, t);
}

static void check_value(discrete_analysis *a, const ir_expr *e)
{
    if (!e)
        return;
    if ((e->op >= OP_LT && e->op <= OP_OR) || e->op == OP_NOT) {
        check_condition(a, e, (conditional){0});
        return;
    }
    if (e->op == OP_IF)
        check_condition(a, e->arg[0], (conditional){.expression = e});
    else if (e->op == OP_MOD)
        check_taint_below(a, e->arg[0], TAINT_COUNT);
    else if (e->op >= OP_FLOOR && e->op <= OP_ROUND)
        check_taint_below(a, e->arg[0], TAINT_INDICATOR);
    for (int i = e->op == OP_IF; i < 3; i++) {
        if (e->op == OP_READ)
            check_taint_below(a, e->arg[i], TAINT_SCALED);
        check_value(a, e->arg[i]);
    }
}

static void check_block(discrete_analysis *a, ir_block block)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        if (s->kind == STMT_IF)
            check_condition(a, s->value, (conditional){.stmt = s});
        for (int part = 0; s->kind != STMT_IF && part < STMT_OPERAND_COUNT; part++)
            check_value(a, get_statement_operand(s, part));
        /* An observation's number of trials is rounded. */
        if (s->kind == STMT_OBSERVE && ir_distribution_get_info(s->distribution.kind)->has_trials)
            check_taint_below(a, s->distribution.arg[0], TAINT_INDICATOR);
        check_block(a, s->body);
        check_block(a, s->else_body);
    }
}

static bool report_misuse(const discrete_analysis *a, skua_error *err)
{
    const ir_stmt *draw = a->misused_draw;
    text cause = {0};
    text_printf(&cause,
                "this needs the integer value of `%s`, but " OPTION(
                    "deterministic") " replaces its %s draw "
                                     "(line %u) by the mean, which is fractional. Omit " OPTION(
                                         "deterministic") ", or use the "
                                                          "draw as a weight, as in `x -= drawn * "
                                                          "loss` for `if drawn { x -= loss }`.",
                draw->lvalue.var->name, ir_distribution_get_info(draw->distribution.kind)->name,
                draw->span.line);
    return lang_fail_at(a->model, a->misuse->span, &cause, err);
}

static bool check_model(discrete_analysis *a, skua_error *err)
{
    const ir_model *m = a->model;
    /* `simulate` is excluded: its draws stay random. */
    const ir_block blocks[] = {m->initial, m->step, m->reactions, m->observe};
    const size_t block_count = sizeof blocks / sizeof *blocks;
    for (size_t i = 0; i < block_count; i++)
        find_continuous_variables(a, blocks[i]);
    do {
        a->changed = false;
        for (size_t i = 0; i < block_count; i++)
            propagate_taints(a, blocks[i]);
    } while (a->changed);
    for (size_t i = 0; i < block_count; i++)
        check_block(a, blocks[i]);
    return !a->misuse || report_misuse(a, err);
}

bool discrete_check_means(const ir_model *model, skua_error *err)
{
    arena memory = {0};
    discrete_analysis a = {.model = model,
                           .taints = ARENA_NEW(&memory, taint, model->var_count + 1),
                           .continuous = ARENA_NEW(&memory, bool, model->var_count + 1)};
    bool ok = a.taints && a.continuous ? check_model(&a, err) : error_out_of_memory(err);
    arena_free(&memory);
    return ok;
}
