/* Writes a random model with as few brackets as the manual allows. */
#include "random_model.h"

enum { CHOICE, OR, AND, NOT, COMPARE, ADD, MUL, NEGATE, POWER, ATOM };

static const struct {
    const char *syntax;
    int precedence; /* 0 for a function */
} forms[OP_COUNT] = {
    [OP_NORMAL_CDF] = {"normal_cdf", 0},
    [OP_ADD] = {"+", ADD},
    [OP_SUB] = {"-", ADD},
    [OP_MUL] = {"*", MUL},
    [OP_DIV] = {"/", MUL},
    [OP_POW] = {"^", POWER},
    [OP_MOD] = {"mod", 0},
    [OP_MIN] = {"min", 0},
    [OP_MAX] = {"max", 0},
    [OP_LT] = {"<", COMPARE},
    [OP_LE] = {"<=", COMPARE},
    [OP_GT] = {">", COMPARE},
    [OP_GE] = {">=", COMPARE},
    [OP_EQ] = {"==", COMPARE},
    [OP_NE] = {"!=", COMPARE},
    [OP_AND] = {"and", AND},
    [OP_OR] = {"or", OR},
    [OP_NEG] = {"-", NEGATE},
    [OP_NOT] = {"not ", NOT},
    [OP_EXP] = {"exp", 0},
    [OP_EXPM1] = {"expm1", 0},
    [OP_LOG] = {"log", 0},
    [OP_LOG1P] = {"log1p", 0},
    [OP_SQRT] = {"sqrt", 0},
    [OP_ABS] = {"abs", 0},
    [OP_FLOOR] = {"floor", 0},
    [OP_CEIL] = {"ceil", 0},
    [OP_ROUND] = {"round", 0},
    [OP_SIN] = {"sin", 0},
    [OP_COS] = {"cos", 0},
    [OP_TAN] = {"tan", 0},
    [OP_TANH] = {"tanh", 0},
    [OP_ATAN] = {"atan", 0},
    [OP_LOGIT] = {"logit", 0},
    [OP_INV_LOGIT] = {"inv_logit", 0},
    [OP_LGAMMA] = {"lgamma", 0},
    [OP_IS_FINITE] = {"is_finite", 0},
};

static void write_expr(text *out, const char *before, const ir_expr *x, int min_precedence);

static void write_list(text *out, const char *name, const char *brackets,
                       const ir_expr *const *items, int max)
{
    text_printf(out, "%s", name);
    for (int i = 0; i < max && items[i]; i++) {
        text_append(out, i ? ", " : brackets, i ? 2 : 1);
        write_expr(out, "", items[i], CHOICE);
    }
    text_append(out, brackets + 1, items[0] != NULL);
}

static void write_range(text *out, const ir_var *index, const ir_expr *first, const ir_expr *last)
{
    text_printf(out, "%s", index->name);
    write_expr(out, " in ", first, CHOICE);
    write_expr(out, "..", last, CHOICE);
}

static void write_expr(text *out, const char *before, const ir_expr *x, int min_precedence)
{
    int precedence = forms[x->op].precedence ? forms[x->op].precedence
                     : x->op == OP_IF        ? CHOICE
                     : x->number < 0         ? NEGATE
                                             : ATOM;
    text_printf(out, "%s%s", before, precedence < min_precedence ? "(" : "");
    if (x->op == OP_NUMBER) {
        text_printf(out, "%g", x->number);
    } else if (x->op == OP_READ) {
        write_list(out, x->var->name, "[]", x->arg, 2);
    } else if (x->op == OP_TIME || x->op == OP_DT) {
        text_printf(out, "%s", x->op == OP_TIME ? "t" : "dt");
    } else if (x->op == OP_SUM) {
        write_expr(out, "sum(", x->arg[2], CHOICE);
        text_printf(out, " for ");
        write_range(out, x->var, x->arg[0], x->arg[1]);
        text_printf(out, ")");
    } else if (x->op == OP_IF) {
        write_expr(out, "if ", x->arg[0], CHOICE);
        write_expr(out, " then ", x->arg[1], CHOICE);
        write_expr(out, " else ", x->arg[2], CHOICE);
    } else if (precedence == ATOM) {
        write_list(out, forms[x->op].syntax, "()", x->arg, 3);
    } else if (!x->arg[1]) {
        write_expr(out, forms[x->op].syntax, x->arg[0], precedence);
    } else {
        write_expr(out, "", x->arg[0], precedence + (precedence == POWER || precedence == COMPARE));
        text_printf(out, " %s", forms[x->op].syntax);
        write_expr(out, " ", x->arg[1], precedence == POWER ? NEGATE : precedence + 1);
    }
    text_printf(out, "%s", precedence < min_precedence ? ")" : "");
}

static void write_reaction(text *out, const ir_stmt *s)
{
    const char *separator = "-> ";
    for (const ir_change *c = s->changes; c < s->changes + s->change_count; c++) {
        if (c->count->number > 0) {
            text_printf(out, "%s%s", separator, c->count->number > 1 ? "2 " : "");
            separator = "+ ";
        }
        write_list(out, c->state.var->name, "[]", c->state.index, 2);
        text_printf(out, " ");
    }
    write_expr(out, *separator == '-' ? "-> at " : "at ", s->value, CHOICE);
}

static void write_block(text *out, const char *heading, ir_block block);

static void write_statement(text *out, const ir_stmt *s)
{
    text_printf(out, "%s",
                s->span.length == WRITTEN_LET ? "let "
                : s->kind == STMT_LOGDENSITY  ? "logdensity "
                                              : "");
    if (s->span.length == WRITTEN_SLICE) {
        const ir_stmt *set = s->body.stmts;
        text_printf(out, "%s%s[", set->span.length == WRITTEN_LET ? "let " : "",
                    set->lvalue.var->name);
        write_range(out, s->lvalue.var, s->first, s->last);
        write_expr(out, "] = ", set->value, CHOICE);
    } else if (s->kind == STMT_FOR) {
        text_printf(out, "for ");
        write_range(out, s->lvalue.var, s->first, s->last);
        write_block(out, " ", s->body);
    } else if (s->kind == STMT_IF) {
        write_expr(out, "if ", s->value, CHOICE);
        write_block(out, " ", s->body);
        if (s->else_body.count)
            write_block(out, " else ", s->else_body);
    } else if (s->kind == STMT_REACTION) {
        write_reaction(out, s);
    } else {
        write_list(out, s->lvalue.var->name, "[]", s->lvalue.index, 2);
        if (s->value) {
            write_expr(out, " = ", s->value, CHOICE);
        } else {
            text_printf(out, " ~ ");
            write_list(out, ir_distribution_get_info(s->distribution.kind)->name, "()",
                       s->distribution.arg, 3);
        }
    }
    text_printf(out, "\n");
}

static void write_block(text *out, const char *heading, ir_block block)
{
    text_printf(out, "%s{\n", heading);
    for (size_t i = 0; i < block.count; i++)
        write_statement(out, &block.stmts[i]);
    text_printf(out, "}");
}

static void write_table(text *out, const ir_var *table)
{
    text_printf(out, "const %s = %s", table->name, table->rank == 2 ? "[[" : "[");
    for (size_t i = 0; i < table->size; i++) {
        bool new_row = table->rank == 2 && i % table->extent[1] == 0;
        text_printf(out, "%s%g", !i ? "" : new_row ? "], [" : ", ", table->values[i]);
    }
    text_printf(out, "%s\n", table->rank == 2 ? "]]" : "]");
}

void random_model_write(random_model *m)
{
    text *out = &m->source;
    write_statement(out, m->declare.stmts);
    for (size_t i = 0; i < m->var_count; i++) {
        const ir_var *var = m->vars[i];
        if (var->kind == VAR_CONST)
            write_table(out, var);
        if (var->kind == VAR_PARAM)
            text_printf(out, "param %s%s ~ normal(0, 1)\n", var->name, var->rank ? "[1..3]" : "");
    }
    text_printf(out, "covariate %s (between = constant)\ncounter %s (window = gap)\nstart 0\n",
                m->covariate->name, m->counter->name);
    write_block(out, "initial ", m->initial);
    text_printf(out, "\n%s ", m->dynamics == DYNAMICS_STEP ? "step (dt = gap)" : "reactions");
    if (m->max_dt > 0)
        text_printf(out, "(dt = %g, method = %s) ", m->max_dt,
                    m->dynamics == DYNAMICS_LEAP ? "leap" : "exact");
    write_block(out, "", m->step);
    write_block(out, "\nobserve ", m->observe);
}
