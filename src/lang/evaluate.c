/* Evaluates IR expressions at compile time. A value is known if it depends only on constants and on
 * the indices of the loops being unrolled. */
#include <math.h>

#include "lang/lower.h"

void evaluate_add_cost(lowering *l, ir_span span, size_t cost)
{
    l->operation_count += cost;
    if (l->operation_count > LIMIT_UNROLLED_OPERATIONS)
        diagnostics_add_fatal_error(
            l->d, span,
            "with its loops unrolled, the model has more than the limit of %d "
            "operations",
            LIMIT_UNROLLED_OPERATIONS);
}

static bool evaluate_bound(static_evaluator *e, const ir_expr *x, double *value)
{
    static_value bound = evaluate(e, x);
    *value = bound.value;
    bool is_integer = fabs(bound.value) < 1e15 && bound.value == floor(bound.value);
    if (bound.known && !is_integer && !e->quiet)
        diagnostics_add_error(e->l->d, x->span, "a range needs integers, but this is %.15g",
                              bound.value);
    return bound.known && is_integer;
}

loop_iterator loop_start(static_evaluator *e, const ir_var *index, const ir_expr *first,
                         const ir_expr *last)
{
    loop_iterator k = {
        .l = e->l, .index = e->l->by_id[index->id], .error_count = e->l->d->total_error_count};
    k.known = evaluate_bound(e, first, &k.next) && evaluate_bound(e, last, &k.last);
    if (k.known && k.last - k.next > LIMIT_UNROLLED_OPERATIONS && !e->quiet)
        evaluate_add_cost(e->l, last->span, LIMIT_UNROLLED_OPERATIONS + 1);
    return k;
}

bool loop_next(loop_iterator *k)
{
    bool has_next = k->known && k->next <= k->last && k->l->d->total_error_count == k->error_count;
    k->index->index = has_next ? k->next++ : NAN;
    evaluate_add_cost(k->l, k->index->span, 1);
    return has_next;
}

static void report_index(lowering *l, const ir_var *var, int dimension, const ir_expr *index,
                         double value)
{
    const char *ordinal = var->rank == 1 ? "" : dimension ? "second " : "first ";
    if (value != floor(value)) {
        diagnostics_add_error(l->d, index->span, "an index must be an integer, but this is %.17g",
                              value);
        return;
    }
    bool sized_by_range = var->kind == VAR_STATE && l->block == SYNTAX_INITIAL;
    diagnostics_add_error(
        l->d, index->span, "this index is %.15g, but the %sindex of `%s` runs from 1 to %zu%s",
        value, ordinal, var->name, var->extent[dimension],
        value == 0                    ? "; arrays count from 1"
        : value > 0 && sized_by_range ? "; the first range that sets a state gives its size"
                                      : "");
}

size_t evaluate_element(static_evaluator *e, const ir_var *var, const ir_expr *const index[2])
{
    size_t element = 0;
    bool known = true;
    for (int i = 0; i < var->rank; i++) {
        static_value subscript = evaluate(e, index[i]);
        bool valid = subscript.value >= 1 && subscript.value <= (double)var->extent[i] &&
                     subscript.value == floor(subscript.value);
        if (subscript.known && !valid && !e->quiet)
            report_index(e->l, var, i, index[i], subscript.value);
        known = known && subscript.known && valid;
        if (known)
            element = element * var->extent[i] + (size_t)subscript.value - 1;
    }
    return known ? element : ANY_ELEMENT;
}

static static_value evaluate_read(static_evaluator *e, const ir_expr *x)
{
    const ir_var *var = x->var;
    if (var->kind == VAR_INDEX) {
        double index = e->l->by_id[var->id]->index;
        return (static_value){.known = !isnan(index), .value = index};
    }
    size_t element = evaluate_element(e, var, x->arg);
    if (var->kind != VAR_CONST)
        return (static_value){.counters = e->on_read ? e->on_read(e, x, element) : 0};
    return element == ANY_ELEMENT ? (static_value){0}
                                  : (static_value){.known = true, .value = var->values[element]};
}

static static_value evaluate_sum(static_evaluator *e, const ir_expr *x)
{
    loop_iterator k = loop_start(e, x->var, x->arg[0], x->arg[1]);
    static_value sum = {.known = k.known};
    while (loop_next(&k)) {
        static_value term = evaluate(e, x->arg[2]);
        sum.known &= term.known;
        sum.value += term.value;
        sum.counters |= term.counters;
        k.known = sum.known || !e->quiet;
    }
    return sum;
}

static_value evaluate(static_evaluator *e, const ir_expr *x)
{
    evaluate_add_cost(e->l, x->span, 1);
    if (x->op == OP_NUMBER)
        return (static_value){.known = true, .value = x->number};
    if (x->op == OP_READ)
        return evaluate_read(e, x);
    if (x->op == OP_SUM)
        return evaluate_sum(e, x);
    if (x->op == OP_TIME || x->op == OP_DT)
        return (static_value){0};

    static_value result = evaluate(e, x->arg[0]);
    double arg[3] = {result.value};
    if (result.known && !isnan(result.value)) {
        /* Short-circuit: an unevaluated operand may contain an out-of-range index. */
        bool is_true = result.value != 0;
        if (x->op == OP_IF)
            return evaluate(e, x->arg[is_true ? 1 : 2]);
        if (x->op == (is_true ? OP_OR : OP_AND))
            return (static_value){.known = true, .value = is_true};
    }
    for (int i = 1; i < 3 && x->arg[i]; i++) {
        static_value next = evaluate(e, x->arg[i]);
        arg[i] = next.value;
        result.known &= next.known;
        result.counters |= next.counters;
    }
    result.value = result.known ? ir_op_apply(x->op, arg) : 0;
    return result;
}
