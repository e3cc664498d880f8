#include "backend/cpu/emit_operation.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* `$1` is an argument of the operation's own kind. Without a scalar form, lane 0 serves. */
typedef struct {
    const char *vector, *scalar;
} operation_template;

#define INFIX(symbol)                                                                              \
    {                                                                                              \
        "$1 " symbol " $2", "$1 " symbol " $2"                                                     \
    }
#define LIBM(name)                                                                                 \
    {                                                                                              \
        "sk_" name "($1)", "__builtin_" name "($1)"                                                \
    }

static const operation_template templates[NODE_OP_COUNT] = {
    [OP_ADD] = INFIX("+"),
    [OP_SUB] = INFIX("-"),
    [OP_MUL] = INFIX("*"),
    [OP_DIV] = INFIX("/"),
    [OP_POW] = {"sk_pow($1, $2)", "__builtin_pow($1, $2)"},
    [OP_MOD] = {"sk_mod($1, $2)", NULL},
    [OP_MIN] = {"sk_min($1, $2)", NULL},
    [OP_MAX] = {"sk_max($1, $2)", NULL},
    [OP_NEG] = {"-$1", "-$1"},
    [OP_EXP] = LIBM("exp"),
    [OP_EXPM1] = LIBM("expm1"),
    [OP_LOG] = LIBM("log"),
    [OP_LOG1P] = LIBM("log1p"),
    [OP_SQRT] = LIBM("sqrt"),
    [OP_ABS] = {"sk_abs($1)", "__builtin_fabs($1)"},
    [OP_FLOOR] = LIBM("floor"),
    [OP_CEIL] = LIBM("ceil"),
    [OP_ROUND] = {"sk_round($1)", NULL},
    [OP_SIN] = LIBM("sin"),
    [OP_COS] = LIBM("cos"),
    [OP_TAN] = LIBM("tan"),
    [OP_TANH] = LIBM("tanh"),
    [OP_ATAN] = LIBM("atan"),
    [OP_LGAMMA] = {"sk_lgamma($1)", "sk_scalar_lgamma($1)"},
    [NODE_BROADCAST] = {"$1", NULL},
    [NODE_SELECT] = {"sk_select($1, $2, $3)", "$1 ? $2 : $3"},
    [NODE_LESS] = {"sk_lt($1, $2)", "$1 < $2"},
    [NODE_LESS_EQUAL] = {"sk_le($1, $2)", "$1 <= $2"},
    [NODE_EQUAL] = {"sk_eq($1, $2)", "$1 == $2"},
    [NODE_AND] = {"sk_and($1, $2)", "$1 & $2"},
    [NODE_OR] = {"sk_or($1, $2)", "$1 | $2"},
    [NODE_NOT] = {"sk_not($1)", "!$1"},
    [NODE_PARAMETER] = {NULL, "sk_get_parameter(call, $1, $2, "
                              "(sk_standard_form){$3, $4, {$5, $6}}, $7, $8)"},
    [NODE_CHECK] = {"if (SK_UNLIKELY(sk_any($1)))\n"
                    "    sk_fail(call, v, sk_mask_bits($1), $2, (vreal[]){$3, $4, $5, $6, $7})",
                    "if (SK_UNLIKELY($1))\n"
                    "    sk_fail_all(call, $2, (double[]){$3, $4, $5, $6, $7})"},
    [NODE_CHECK_INDEX] = {"if (SK_UNLIKELY(sk_any(sk_and($1, SK_REAL_LANES))))\n"
                          "    sk_fail_index(call, ($2)[0], ($3)[0], ($4)[0])",
                          "if (SK_UNLIKELY($1))\n    sk_fail_index(call, $2, $3, $4)"},
    [NODE_CONTINUE] = {"continuing[k] = (uint8_t)sk_mask_bits($1);\nlimit_check_id = ($2)[0]",
                       NULL},
    [NODE_LOOP] = {NULL, "for (double $0 = $1; $0 <= $2; $0++) {\n"},
};

static const char *const input_expressions[INPUT_COUNT] = {
    [INPUT_TIME] = "call->time",           [INPUT_DT] = "call->dt",
    [INPUT_AT_MEANS] = "call->at_means",   [INPUT_COVARIATE_MISSING] = "call->covariate_missing",
    [INPUT_IS_PARTICLE] = "SK_REAL_LANES",
};

static const char *const array_expressions[ARRAY_COUNT] = {
    [ARRAY_VALUES] = "call->values",
    [ARRAY_LOG_PRIORS] = "call->log_priors",
    [ARRAY_COVARIATES] = "call->covariates",
    [ARRAY_OBSERVED] = "call->observed",
    [ARRAY_STATES] = "state",
    [ARRAY_INPUT] = "input",
    [ARRAY_OUTPUT] = "output",
    [ARRAY_LOG_WEIGHT] = "log_weight",
};

static const char *const function_names[FUNCTION_COUNT] = {
    [FUNCTION_ERFC] = "sk_erfc",
    [FUNCTION_LOG_RISING] = "sk_log_rising",
    [FUNCTION_CLAMP_UPPER] = "sk_clamp_upper",
    [FUNCTION_NORMAL_LOG_MASS] = "sk_normal_log_mass",
    [FUNCTION_STUDENT_T_LOG_MASS] = "sk_student_t_log_mass",
    [FUNCTION_GAMMA_LOG_MASS] = "sk_gamma_log_mass",
    [FUNCTION_BETA_LOG_MASS] = "sk_beta_log_mass",
};

/* After `sk_draw_` for a block, and after `sk_` for one vector. */
static const char *const sampler_names[SAMPLER_COUNT] = {
    [SAMPLER_UNIFORM] = "uniform",
    [SAMPLER_EXPONENTIAL] = "exponential",
    [SAMPLER_CAUCHY] = "cauchy",
    [SAMPLER_NORMAL] = "normal",
    [SAMPLER_NORMAL_BETWEEN] = "normal_between",
    [SAMPLER_STUDENT_T] = "student_t",
    [SAMPLER_STUDENT_T_BETWEEN] = "student_t_between",
    [SAMPLER_GAMMA] = "gamma",
    [SAMPLER_GAMMA_BETWEEN] = "gamma_between",
    [SAMPLER_BETA] = "beta",
    [SAMPLER_BETA_BETWEEN] = "beta_between",
    [SAMPLER_POISSON] = "poisson",
    [SAMPLER_BINOMIAL] = "binomial",
};

/* By its bits, which no locale can change. */
void emit_number_literal(text *out, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int exponent = (int)(bits >> 52 & 0x7FF);
    uint64_t mantissa = (bits & 0xFFFFFFFFFFFFF) | (uint64_t)(exponent > 0) << 52;
    const char *sign = signbit(value) ? "-" : "";
    if (isnan(value))
        text_printf(out, "__builtin_nan(\"\")");
    else if (isinf(value))
        text_printf(out, "(%s__builtin_inf())", sign);
    else if (value == floor(value) && fabs(value) < 1e15)
        text_printf(out, "(%s%" PRIu64 ".0)", sign, (uint64_t)fabs(value));
    else
        text_printf(out, "(%s0x%" PRIx64 "p%d)", sign, mantissa, (exponent ? exponent : 1) - 1075);
}

static void emit_spill_location(text *out, const schedule *s, const node *n)
{
    const placement *at = &s->placements[n->id];
    if (is_vector(n))
        text_printf(out, "rows[%zu * SK_ROW + v]", at->slot);
    else
        text_printf(out, "call->%s[%zu]", at->phase == PER_FIT ? "row_terms" : "hoisted", at->slot);
}

static void emit_scalar(text *out, const node *n)
{
    if (!is_number(n))
        text_printf(out, "n%zu", n->id);
    else if (n->mask)
        text_printf(out, "%d", n->number != 0);
    else
        emit_number_literal(out, n->number);
}

static void emit_vector(text *out, const schedule *s, const node *n, size_t stage)
{
    if (!is_vector(n)) {
        text_printf(out, n->mask ? "sk_mask_splat(" : "sk_splat(");
        emit_scalar(out, n);
        text_printf(out, ")");
    } else if (n->stage == stage && n->op != NODE_DRAW) {
        text_printf(out, "n%zu", n->id);
    } else {
        text_printf(out, n->mask ? "sk_gt(" : "(");
        emit_spill_location(out, s, n);
        text_printf(out, n->mask ? ", sk_splat(0))" : ")");
    }
}

static void expand_template(text *out, const schedule *s, const node *n, const char *pattern,
                            bool vector)
{
    for (const char *placeholder; (placeholder = strchr(pattern, '$')); pattern = placeholder + 2) {
        text_append(out, pattern, (size_t)(placeholder - pattern));
        const node *arg = placeholder[1] == '0' ? n : n->arg[placeholder[1] - '1'];
        if (vector)
            emit_vector(out, s, arg, n->stage);
        else
            emit_scalar(out, arg);
    }
    text_printf(out, "%s", pattern);
}

static void emit_element(text *out, const node *n)
{
    const graph_array *array = n->array;
    bool vector = array->varies & VARIES_PARTICLE;
    bool is_external = array->id != ARRAY_INTERNAL;
    if (array->table)
        text_printf(out, "table%zu[(", array->offset);
    else if (is_external)
        text_printf(out, "%s[(", array_expressions[array->id]);
    else
        text_printf(out, "%s[(%zu + ", vector ? "rows" : "scalars", array->offset);
    if (is_number(n->arg[0]))
        text_printf(out, "%zu", n->first);
    else
        text_printf(out, "sk_index(n%zu, %zu)", n->arg[0]->id, array->size);
    text_printf(out, !vector ? ")]" : is_external ? ") * stride + v]" : ") * SK_ROW + v]");
}

static bool is_in_same_stage(const node *n, const node *arg, int op)
{
    return arg->op == op && is_vector(arg) && arg->stage == n->stage;
}

/* Pairs of vector operations that one instruction does. */
static bool emit_fused(text *out, const schedule *s, const node *n)
{
    node fused = *n;
    if (n->op == NODE_AND && is_in_same_stage(n, n->arg[1], NODE_NOT)) {
        fused.arg[1] = n->arg[1]->arg[0];
        expand_template(out, s, &fused, "sk_and_not($1, $2)", true);
        return true;
    }
    if (n->op == NODE_SELECT && is_in_same_stage(n, n->arg[1], OP_ADD) &&
        n->arg[1]->arg[0] == n->arg[2]) {
        fused.arg[1] = n->arg[1]->arg[1];
        expand_template(out, s, &fused, "sk_add_where($1, $3, $2)", true);
        return true;
    }
    return false;
}

static void emit_value(text *out, const schedule *s, const node *n)
{
    static const char *const arguments[] = {"", "$1", "$1, $2", "$1, $2, $3", "$1, $2, $3, $4"};
    const operation_template *patterns = &templates[n->op];
    bool vector = is_vector(n) || !patterns->scalar;
    if (n->op == NODE_INPUT) {
        text_printf(out, "%s", input_expressions[n->input]);
    } else if (n->op == NODE_LOAD) {
        emit_element(out, n);
    } else if (n->op == NODE_RANDOM) {
        text_printf(out, "sk_%s(&rng)", sampler_names[n->sampler]);
    } else if (n->op == NODE_CALL) {
        text_printf(out, "%s(", function_names[n->function]);
        expand_template(out, s, n, arguments[n->arity], true);
        text_printf(out, is_vector(n) ? ")" : ")[0]");
    } else if (!emit_fused(out, s, n)) {
        expand_template(out, s, n, vector ? patterns->vector : patterns->scalar, vector);
        if (vector && !is_vector(n))
            text_printf(out, "[0]");
    }
}

static void emit_declaration(text *out, const node *n)
{
    static const char *const types[2][2] = {{"double", "bool"}, {"vreal", "vmask"}};
    text_printf(out, "const %s n%zu = ", types[is_vector(n)][n->mask], n->id);
}

void emit_operation(text *out, const schedule *s, const node *n)
{
    if (is_number(n))
        return;
    if (n->op == NODE_STORE) {
        emit_element(out, n);
        expand_template(out, s, n, " = $2", is_vector(n));
    } else {
        if (n->op < NODE_CHECK)
            emit_declaration(out, n);
        emit_value(out, s, n);
    }
    text_printf(out, ";\n");
}

void emit_spill(text *out, const schedule *s, const node *n)
{
    emit_spill_location(out, s, n);
    if (is_vector(n) && n->mask)
        text_printf(out, " = sk_select(n%zu, sk_splat(1), sk_splat(0));\n", n->id);
    else
        text_printf(out, " = n%zu;\n", n->id);
}

void emit_reload(text *out, const schedule *s, const node *n)
{
    emit_declaration(out, n);
    emit_spill_location(out, s, n);
    text_printf(out, n->mask ? " != 0;\n" : ";\n");
}

void emit_draw(text *out, const schedule *s, const node *n)
{
    text_printf(out, "sk_draw_%s(call->rng, vectors, rows + %zu * SK_ROW",
                sampler_names[n->sampler], s->placements[n->id].slot);
    for (int i = 0; i < n->arity; i++)
        text_printf(out, ", rows + %zu * SK_ROW", s->placements[n->arg[i]->id].slot);
    text_printf(out, ");\n");
}

void emit_loop(text *out, const schedule *s, const node *n)
{
    expand_template(out, s, n, templates[NODE_LOOP].scalar, false);
}
