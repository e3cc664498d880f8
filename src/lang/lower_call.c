/* Lowers calls of built-in functions, with hints for other languages' functions. */
#include <string.h>

#include "lang/lower.h"

static const char *const function_names[OP_COUNT] = {
    [OP_SUM] = "sum",
    [OP_NORMAL_CDF] = "normal_cdf",
    [OP_MOD] = "mod",
    [OP_MIN] = "min",
    [OP_MAX] = "max",
    [OP_EXP] = "exp",
    [OP_EXPM1] = "expm1",
    [OP_LOG] = "log",
    [OP_LOG1P] = "log1p",
    [OP_SQRT] = "sqrt",
    [OP_ABS] = "abs",
    [OP_FLOOR] = "floor",
    [OP_CEIL] = "ceil",
    [OP_ROUND] = "round",
    [OP_SIN] = "sin",
    [OP_COS] = "cos",
    [OP_TAN] = "tan",
    [OP_TANH] = "tanh",
    [OP_ATAN] = "atan",
    [OP_LOGIT] = "logit",
    [OP_INV_LOGIT] = "inv_logit",
    [OP_LGAMMA] = "lgamma",
    [OP_IS_FINITE] = "is_finite",
};

/* The functions of R, C, Stan and JAGS, and how each is written here. */
static const char *const foreign_functions[][2] = {
    {"ifelse", "if A then B else C"},
    {"pow", "x^y"},
    {"c", "[1, 2, 3]"},
    {"ln", "log(x)"},
    {"log10", "log(x) / log(10)"},
    {"log2", "log(x) / log(2)"},
    {"ceiling", "ceil(x)"},
    {"nearbyint", "round(x)"},
    {"fabs", "abs(x)"},
    {"fmod", "mod(x, y)"},
    {"pmin", "min(x, y)"},
    {"fmin", "min(x, y)"},
    {"pmax", "max(x, y)"},
    {"fmax", "max(x, y)"},
    {"plogis", "inv_logit(x)"},
    {"expit", "inv_logit(x)"},
    {"ilogit", "inv_logit(x)"},
    {"logistic", "inv_logit(x)"},
    {"qlogis", "logit(p)"},
    {"pnorm", "normal_cdf(x, mean, sd)"},
    {"lfactorial", "lgamma(n + 1)"},
    {"mean", "sum(x) / n"},
    {"inprod", "sum(a[k] * b[k] for k in 1..n)"},
};

static void report_unknown_function(lowering *l, const ast_node *call)
{
    const char *name = call->name->text;
    const symbol *s = call->name->symbol;
    if (s && s->var && s->var->rank) {
        diagnostics_add_error(l->d, call->span,
                              "`%s` is an array, so its index takes square brackets", name);
        return;
    }
    if (find_called_distribution(call) != DISTRIBUTION_COUNT) {
        diagnostics_add_error(
            l->d, call->span,
            "`%s` is a distribution, so it stands alone after `~`, as in `let z ~ %s(...)`", name,
            name);
        return;
    }
    if (s) {
        diagnostics_add_error(l->d, call->span, "`%s` is %s, not a function; a product needs `*`",
                              name, symbol_describe(s));
        return;
    }
    if (!strcmp(name, "read")) {
        diagnostics_add_error(l->d, call->span,
                              "`read` stands alone, as in `const C = read(\"file.csv\")`");
        return;
    }
    for (size_t i = 0; i < sizeof foreign_functions / sizeof *foreign_functions; i++) {
        if (!strcmp(name, foreign_functions[i][0])) {
            diagnostics_add_error(l->d, call->span, "there is no function `%s`; write `%s`", name,
                                  foreign_functions[i][1]);
            return;
        }
    }
    if (report_foreign_distribution(l, call))
        return;
    name_suggestion suggestion = {.unknown_name = name};
    for (ir_op op = 0; op < OP_COUNT; op++)
        if (function_names[op])
            suggestion_add_candidate(&suggestion, function_names[op]);
    diagnostics_add_error(l->d, call->span, "there is no function `%s`%s", name,
                          suggestion_format_hint(l->d, &suggestion));
}

/* Builds a balanced tree, so that a long argument list stays shallow. */
static const ir_expr *lower_min_max(lowering *l, ir_op op, ir_span span, ast_node *const *items,
                                    size_t count)
{
    if (count == 1)
        return lower_expression(l, items[0]);
    const ir_expr *left = lower_min_max(l, op, span, items, count / 2);
    const ir_expr *right = lower_min_max(l, op, span, items + count / 2, count - count / 2);
    return make_op(l, op, span, left, right, NULL);
}

const ir_expr *lower_call(lowering *l, const ast_node *call)
{
    const char *name = call->name->text;
    ir_op op = 0;
    while (op < OP_COUNT && !(function_names[op] && !strcmp(function_names[op], name)))
        op++;
    if (op == OP_COUNT) {
        report_unknown_function(l, call);
        return NULL;
    }
    const ir_expr *arg[3] = {0};
    if (op == OP_NORMAL_CDF) {
        static const ir_distribution_info cdf = {
            .name = "normal_cdf", .arity = 3, .argument = {"x", "mean", "sd"}};
        lower_arguments(l, call, &cdf, arg);
        return make_op(l, op, call->span, arg[0], arg[1], arg[2]);
    }
    for (size_t i = 0; i < call->count; i++) {
        if (call->items[i]->label) {
            diagnostics_add_error(l->d, call->items[i]->label->span,
                                  "the arguments of `%s` have no names", name);
            return NULL;
        }
    }
    bool is_min_max = op == OP_MIN || op == OP_MAX;
    if (is_min_max && call->count >= 2)
        return lower_min_max(l, op, call->span, call->items, call->count);
    if (is_min_max || call->count != (op == OP_MOD ? 2 : 1)) {
        diagnostics_add_error(l->d, call->span, "`%s` takes %s, not %zu", name,
                              is_min_max     ? "two or more arguments"
                              : op == OP_MOD ? "two arguments"
                                             : "one argument",
                              call->count);
        return NULL;
    }
    if (op == OP_SUM)
        return lower_sum(l, call->items[0]);
    for (size_t i = 0; i < call->count; i++)
        arg[i] = lower_expression(l, call->items[i]);
    return make_op(l, op, call->span, arg[0], arg[1], NULL);
}
