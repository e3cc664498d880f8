/* Lowers expressions, resolving names and folding constants. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "lang/lower.h"

static ir_expr *allocate_expression(lowering *l, ir_expr x)
{
    ir_expr *copy = ARENA_NEW(&l->model->memory, ir_expr, 1);
    *copy = x;
    return copy;
}

ir_expr *make_number(lowering *l, ir_span span, double value)
{
    return allocate_expression(l, (ir_expr){.op = OP_NUMBER, .span = span, .number = value});
}

static const ir_expr *fold_constant(lowering *l, ir_expr x)
{
    static_evaluator e = {.l = l, .quiet = true};
    static_value result = evaluate(&e, &x);
    return result.known ? make_number(l, x.span, result.value) : allocate_expression(l, x);
}

const ir_expr *make_op(lowering *l, ir_op op, ir_span span, const ir_expr *a, const ir_expr *b,
                       const ir_expr *c)
{
    ir_expr x = {.op = op, .span = span, .arg = {a, b, c}};
    int arity = op < OP_ADD ? 3 : op < OP_NEG ? 2 : 1;
    bool constant = true;
    for (int i = 0; i < arity; i++) {
        if (!x.arg[i])
            return NULL;
        constant &= x.arg[i]->op == OP_NUMBER;
    }
    if (op == OP_SUM || a->op != OP_NUMBER || isnan(a->number))
        return constant && op != OP_SUM ? fold_constant(l, x) : allocate_expression(l, x);
    bool is_true = a->number != 0;
    if (op == OP_IF)
        return is_true ? b : c;
    return constant || op == (is_true ? OP_OR : OP_AND) ? fold_constant(l, x)
                                                        : allocate_expression(l, x);
}

const ir_expr *make_read(lowering *l, ir_span span, ir_lvalue lvalue)
{
    ir_expr x = {.op = OP_READ, .span = span, .var = lvalue.var};
    memcpy(x.arg, lvalue.index, sizeof lvalue.index);
    return lvalue.var->kind == VAR_CONST ? fold_constant(l, x) : allocate_expression(l, x);
}

const ir_expr *find_variable_part(const ir_expr *x)
{
    if (x->op == OP_TIME || x->op == OP_DT ||
        (x->op == OP_READ && x->var->kind != VAR_CONST && x->var->kind != VAR_INDEX))
        return x;
    const ir_expr *found = NULL;
    for (int i = 0; i < 3 && x->arg[i] && !found; i++)
        found = find_variable_part(x->arg[i]);
    return found;
}

const ir_expr *lower_static(lowering *l, const ast_node *n, const char *what)
{
    const ir_expr *x = lower_expression(l, n);
    const ir_expr *part = x ? find_variable_part(x) : NULL;
    if (!part)
        return x;
    if (part->op == OP_READ)
        diagnostics_add_error(l->d, part->span,
                              "%s must be known before the model runs, but `%s` is %s", what,
                              part->var->name, symbol_describe(l->by_id[part->var->id]));
    else
        diagnostics_add_error(l->d, part->span,
                              "%s must be known before the model runs, but this varies", what);
    return NULL;
}

bool lower_constant(lowering *l, const ast_node *n, const char *what, double *value)
{
    const ir_expr *x = lower_static(l, n, what);
    if (!x)
        return false;
    size_t initial_error_count = l->d->total_error_count;
    static_evaluator e = {.l = l};
    static_value result = evaluate(&e, x);
    if (!result.known && initial_error_count == l->d->total_error_count)
        diagnostics_add_error(l->d, x->span, "%s cannot depend on a loop's index", what);
    *value = result.value;
    return result.known;
}

bool lower_range(lowering *l, const ast_node *n, index_range *range)
{
    range->first = lower_static(l, n->items[0], "a range");
    range->last = lower_static(l, n->items[1], "a range");
    ir_span span = n->span;
    if (n->name)
        span.length = (uint32_t)strlen(n->name->text);
    range->index = symbol_add_var(l, scope_define(l, n->name, span, VAR_INDEX), 0);
    return range->first && range->last;
}

slice make_full_slice(lowering *l, const ir_var *var, ir_span span)
{
    slice full_slice = {.lvalue.var = var};
    for (int i = 0; i < var->rank; i++) {
        const ir_var *index = scope_add_temporary(l, "an index", span, VAR_INDEX, 0);
        full_slice.range[i] =
            (index_range){index, make_number(l, span, 1), l->by_id[var->id]->extent[i]};
        full_slice.lvalue.index[i] = make_read(l, span, (ir_lvalue){.var = index});
    }
    return full_slice;
}

bool lower_indices(lowering *l, const ast_node *n, bool written, slice *part)
{
    bool valid = true;
    for (size_t i = 0; i < n->count; i++) {
        const ast_node *item = n->items[i];
        const ir_expr **index = &part->lvalue.index[i];
        if (item->kind == AST_RANGE) {
            valid &= lower_range(l, item, &part->range[i]);
            *index = make_read(l, item->span, (ir_lvalue){.var = part->range[i].index});
        } else {
            *index = written ? lower_static(l, item, "the index of an element that is set")
                             : lower_expression(l, item);
        }
        valid &= *index != NULL;
    }
    return valid;
}

bool check_rank(lowering *l, const ast_node *n, const ir_var *var)
{
    size_t rank = var ? (size_t)var->rank : 0;
    const char *name = n->name->text;
    if (n->count == rank)
        return true;
    if (rank == 0)
        diagnostics_add_error(l->d, n->span, "`%s` is a single value, so it takes no index", name);
    else if (n->count)
        diagnostics_add_error(l->d, n->span, "`%s` has %s", name,
                              rank == 1 ? "one index" : "two indices");
    else
        diagnostics_add_error(
            l->d, n->span,
            "`%s` is an array: name one element, as in `%s[%s]`, add them up with `sum(%s)`, "
            "or set each with `%s[k in 1..n%s] = ...`",
            name, name, rank == 1 ? "1" : "1, 1", name, name, rank == 1 ? "" : ", j in 1..m");
    return false;
}

static const ir_expr *lower_builtin(lowering *l, const ast_node *n)
{
    const char *name = n->name->text;
    bool is_time = !strcmp(name, "t"), is_step = !strcmp(name, "dt"), is_pi = !strcmp(name, "pi");
    if (!is_time && !is_step && !is_pi && strcmp(name, "inf") != 0) {
        scope_report_unknown(
            l, n,
            l->block == SYNTAX_LET
                ? "; declare it with `const` or `param`"
                : "; declare it with `const` or `param`, or with `covariate` if it "
                  "is a column of the data");
        return NULL;
    }
    if (!check_rank(l, n, NULL))
        return NULL;
    if (!is_time && !is_step)
        return make_number(l, n->span, is_pi ? M_PI : (double)INFINITY);
    if (l->block == SYNTAX_LET) {
        diagnostics_add_error(l->d, n->span,
                              "`%s` has no value at the top level; move this into a block", name);
        return NULL;
    }
    if (is_step && l->block != SYNTAX_STEP && l->block != SYNTAX_REACTIONS) {
        diagnostics_add_error(l->d, n->span, "`dt` has a value only in `step` and `reactions`");
        return NULL;
    }
    l->reads_dt |= is_step;
    require_steps(l, n->span, is_time ? "read `t`" : "read `dt`");
    return allocate_expression(l, (ir_expr){.op = is_time ? OP_TIME : OP_DT, .span = n->span});
}

static bool check_readable(lowering *l, const ast_node *n, symbol *s)
{
    s->used = true;
    if (s->status == SYMBOL_BROKEN)
        return false;
    bool is_time_varying =
        s->kind == VAR_STATE || s->kind == VAR_COVARIATE || s->kind == VAR_COLUMN;
    if (is_time_varying && l->block == SYNTAX_LET) {
        diagnostics_add_error(l->d, n->span,
                              "`%s` is %s, which changes with time; move this into a block",
                              n->name->text, symbol_describe(s));
        return false;
    }
    if (s->kind == VAR_COLUMN && l->block != SYNTAX_OBSERVE && l->block != SYNTAX_SIMULATE) {
        diagnostics_add_error(
            l->d, n->span,
            "`%s` is an observed column, which only `observe` can read; to drive the model "
            "with it, copy the column and declare the copy as a `covariate`",
            n->name->text);
        return false;
    }
    if (s->kind == VAR_COVARIATE)
        require_steps(l, n->span, "read a covariate");
    if (s->var || s->alias)
        return true;
    diagnostics_add_error(l->d, n->span, "`%s` is used in its own definition", n->name->text);
    return false;
}

static const ir_expr *lower_name(lowering *l, const ast_node *n)
{
    symbol *s = n->name->symbol;
    if (!s)
        return lower_builtin(l, n);
    if (!check_readable(l, n, s) || !check_rank(l, n, s->var))
        return NULL;
    if (s->alias) {
        ir_expr *copy = allocate_expression(l, *s->alias);
        copy->span = n->span;
        return copy;
    }
    ir_lvalue lvalue = {.var = s->var};
    bool valid = true;
    for (size_t i = 0; i < n->count; i++)
        valid &= (lvalue.index[i] = lower_expression(l, n->items[i])) != NULL;
    return valid ? make_read(l, n->span, lvalue) : NULL;
}

static const ir_expr *make_sum(lowering *l, ir_span span, index_range range, const ir_expr *term)
{
    if (!term || !range.first || !range.last)
        return NULL;
    ir_expr sum = {OP_SUM, span, 0, range.index, {range.first, range.last, term}};
    return find_variable_part(term) ? allocate_expression(l, sum) : fold_constant(l, sum);
}

/* sum(x), or sum(x[i, 1..n]) */
static const ir_expr *lower_array_sum(lowering *l, const ast_node *n)
{
    symbol *s = n->name->symbol;
    if (!s)
        return lower_builtin(l, n);
    if (!check_readable(l, n, s))
        return NULL;
    slice part = {.lvalue.var = s->var};
    if (n->count && !(check_rank(l, n, s->var) && lower_indices(l, n, false, &part)))
        return NULL;
    if (!n->count && s->var)
        part = make_full_slice(l, s->var, n->span);
    if (!part.range[0].index && !part.range[1].index) {
        diagnostics_add_error(l->d, n->span,
                              "this is a single value, so there is nothing to add up");
        return NULL;
    }
    const ir_expr *sum = make_read(l, n->span, part.lvalue);
    for (int i = 2; i-- > 0;)
        if (part.range[i].index)
            sum = make_sum(l, n->span, part.range[i], sum);
    return sum;
}

const ir_expr *lower_sum(lowering *l, const ast_node *n)
{
    size_t outer = l->scope_count;
    const ir_expr *sum = NULL;
    if (n->kind == AST_NAME) {
        sum = lower_array_sum(l, n);
    } else if (n->kind == AST_SUM) {
        index_range range;
        lower_range(l, n->items[0], &range);
        const ast_node *term = n->items[1];
        sum = make_sum(l, n->span, range,
                       term->kind == AST_SUM ? lower_sum(l, term) : lower_expression(l, term));
    } else {
        diagnostics_add_error(
            l->d, n->span,
            "`sum` takes an array, or a term and a range: `sum(a[k] * b[k] for k in 1..n)`");
    }
    scope_leave(l, outer);
    return sum;
}

static const ir_expr *lower_operation(lowering *l, const ast_node *n)
{
    const ir_expr *arg[3] = {lower_expression(l, n->items[0])};
    bool is_constant = n->op == OP_IF && arg[0] && arg[0]->op == OP_NUMBER, dead = l->dead;
    for (size_t i = 1; i < n->count; i++) {
        l->dead = dead || (is_constant && (arg[0]->number != 0) != (i == 1));
        arg[i] = lower_expression(l, n->items[i]);
    }
    l->dead = dead;
    return make_op(l, n->op, n->span, arg[0], arg[1], arg[2]);
}

const ir_expr *lower_expression(lowering *l, const ast_node *n)
{
    const char *message = NULL;
    double time;
    switch (n->kind) {
    case AST_NUMBER:
        return make_number(l, n->span, n->number);
    case AST_DATE:
        return lower_date(l, n, &time) ? make_number(l, n->span, time) : NULL;
    case AST_TARGET:
        return l->target_value;
    case AST_NAME:
        return lower_name(l, n);
    case AST_CALL:
        return lower_call(l, n);
    case AST_OP:
        return lower_operation(l, n);
    case AST_STRING:
        message = "text in double quotes belongs only in `read(\"file.csv\")`; a column's name "
                  "takes backticks";
        break;
    case AST_LIST:
        message = "a list can only be the entire value of an array, as in `const a = [1, 2]`";
        break;
    case AST_RANGE:
        message = "a single value is needed here, not a range; to set each element of an array, "
                  "write `x[k in 1..n] = y[k]`";
        break;
    case AST_SUM:
        message = "`for` in an expression belongs only in `sum`";
    }
    assert(message);
    diagnostics_add_error(l->d, n->span, "%s", message);
    return NULL;
}
