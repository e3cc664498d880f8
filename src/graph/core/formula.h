/* Short names for building formulas on a graph. */
#pragma once

#include <math.h>

#include "graph/core/graph.h"

#define FORMULA_UNARY(name, op)                                                                    \
    static inline node *name(node *a)                                                              \
    {                                                                                              \
        return graph_op(op, a, NULL, NULL);                                                        \
    }
#define FORMULA_BINARY(name, op)                                                                   \
    static inline node *name(node *a, node *b)                                                     \
    {                                                                                              \
        return graph_op(op, a, b, NULL);                                                           \
    }

FORMULA_BINARY(add, OP_ADD)
FORMULA_BINARY(sub, OP_SUB)
FORMULA_BINARY(mul, OP_MUL)
FORMULA_BINARY(divide, OP_DIV)
FORMULA_BINARY(minimum, OP_MIN)
FORMULA_BINARY(maximum, OP_MAX)
FORMULA_BINARY(less, NODE_LESS)
FORMULA_BINARY(less_equal, NODE_LESS_EQUAL)
FORMULA_BINARY(equal, NODE_EQUAL)
FORMULA_BINARY(mask_and, NODE_AND)
FORMULA_BINARY(mask_or, NODE_OR)
FORMULA_UNARY(negate, OP_NEG)
FORMULA_UNARY(mask_not, NODE_NOT)
FORMULA_UNARY(build_exp, OP_EXP)
FORMULA_UNARY(build_expm1, OP_EXPM1)
FORMULA_UNARY(build_log, OP_LOG)
FORMULA_UNARY(build_log1p, OP_LOG1P)
FORMULA_UNARY(build_lgamma, OP_LGAMMA)
FORMULA_UNARY(build_abs, OP_ABS)
FORMULA_UNARY(build_floor, OP_FLOOR)
FORMULA_UNARY(build_round, OP_ROUND)

/* A number on the same graph as `peer`. */
static inline node *number(const node *peer, double value)
{
    return graph_number(peer->graph, value);
}

static inline node *add_constant(node *a, double b)
{
    return add(a, number(a, b));
}

static inline node *mul_constant(node *a, double b)
{
    return mul(a, number(a, b));
}

static inline node *reciprocal(node *a)
{
    return divide(number(a, 1), a);
}

static inline node *select_value(node *mask, node *if_true, node *if_false)
{
    return graph_op(NODE_SELECT, mask, if_true, if_false);
}

static inline node *select_or_default(node *mask, node *value, double fallback)
{
    return select_value(mask, value, number(mask, fallback));
}

static inline node *equals(node *a, double b)
{
    return equal(a, number(a, b));
}

static inline node *greater_than(node *a, double b)
{
    return less(number(a, b), a);
}

static inline node *greater_or_equal(node *a, double b)
{
    return less_equal(number(a, b), a);
}

static inline node *less_than(node *a, double b)
{
    return less(a, number(a, b));
}

static inline node *is_not_nan(node *a)
{
    return equal(a, a);
}

static inline node *is_finite(node *a)
{
    return less_than(build_abs(a), INFINITY);
}

static inline node *is_positive(node *a)
{
    return mask_and(greater_than(a, 0), less_than(a, INFINITY));
}

static inline node *is_non_negative(node *a)
{
    return mask_and(greater_or_equal(a, 0), less_than(a, INFINITY));
}

/* A count that doubles hold exactly. */
static inline node *is_exact_count(node *a)
{
    return mask_and(equal(build_floor(build_abs(a)), a), less_than(a, 0x1p53));
}
