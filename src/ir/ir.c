/* Constant folding: the value of each IR operation. */
#include "ir/ir.h"

#include <assert.h>
#include <math.h>

#include "base/system.h"

/* The result has the sign of the divisor, as in R. */
static double compute_modulo(double x, double y)
{
    double remainder = fmod(x, y);
    return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

static double compute_normal_cdf(double x, double mean, double sd)
{
    if (isnan(x) || isnan(mean) || !(sd >= 0))
        return NAN;
    return sd == 0 ? x >= mean : 0.5 * erfc((mean - x) / sd * M_SQRT1_2);
}

static double apply_binary(ir_op op, double x, double y)
{
    if (op == OP_AND && (x == 0 || y == 0))
        return 0;
    if (op == OP_OR && (fabs(x) > 0 || fabs(y) > 0))
        return 1;
    if (isnan(x) || isnan(y))
        return NAN;
    switch (op) {
    case OP_ADD:
        return x + y;
    case OP_SUB:
        return x - y;
    case OP_MUL:
        return x * y;
    case OP_DIV:
        return x / y;
    case OP_POW:
        return pow(x, y);
    case OP_MOD:
        return compute_modulo(x, y);
    case OP_MIN:
        return fmin(x, y);
    case OP_MAX:
        return fmax(x, y);
    case OP_LT:
        return x < y;
    case OP_LE:
        return x <= y;
    case OP_GT:
        return x > y;
    case OP_GE:
        return x >= y;
    case OP_EQ:
        return x == y;
    case OP_NE:
        return x != y;
    default:
        assert(op == OP_AND || op == OP_OR);
        return op == OP_AND;
    }
}

static double apply_unary(ir_op op, double x)
{
    static double (*const functions[OP_COUNT])(double) = {
        [OP_EXP] = exp,     [OP_EXPM1] = expm1,     [OP_LOG] = log,   [OP_LOG1P] = log1p,
        [OP_SQRT] = sqrt,   [OP_ABS] = fabs,        [OP_SIN] = sin,   [OP_COS] = cos,
        [OP_TAN] = tan,     [OP_TANH] = tanh,       [OP_ATAN] = atan, [OP_CEIL] = ceil,
        [OP_FLOOR] = floor, [OP_ROUND] = nearbyint,
    };
    switch (op) {
    case OP_NEG:
        return -x;
    case OP_NOT:
        return isnan(x) ? x : x == 0;
    case OP_LOGIT:
        return log(x / (1 - x));
    case OP_INV_LOGIT:
        return 1 / (1 + exp(-x));
    case OP_LGAMMA:
        return system_compute_lgamma(x);
    case OP_IS_FINITE:
        return isfinite(x) != 0;
    default:
        assert(functions[op]);
        return functions[op](x);
    }
}

double ir_op_apply(ir_op op, const double arg[3])
{
    if (op == OP_IF)
        return isnan(arg[0]) ? arg[0] : arg[arg[0] != 0 ? 1 : 2];
    if (op == OP_NORMAL_CDF)
        return compute_normal_cdf(arg[0], arg[1], arg[2]);
    return op < OP_NEG ? apply_binary(op, arg[0], arg[1]) : apply_unary(op, arg[0]);
}
