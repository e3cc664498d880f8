/* A libFuzzer target for the front end. `make fuzz` runs it. */
#include <stdlib.h>
#include <string.h>

#include "lang/describe.h"
#include "lang/lang.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool read_table(void *context, const char *name, text *contents, skua_error *err)
{
    (void)context;
    (void)err;
    text_printf(contents, "%s", strlen(name) % 2 ? "1,2,3\n4,5,6\n7,8,9\n" : "1\n2\n");
    return true;
}

/* What the compiler relies on: no part is missing, and no local is read before it is set. */
static void check_expr(const ir_expr *x, bool *set)
{
    require(x);
    int arity = x->op >= OP_NEG ? 1 : x->op >= OP_ADD ? 2 : x->op >= OP_SUM ? 3 : 0;
    if (x->op == OP_SUM)
        set[x->var->id] = true;
    if (x->op == OP_READ) {
        arity = x->var->rank;
        require(set[x->var->id] || x->var->kind < VAR_LOCAL || x->var->rank);
        require(x->var->kind != VAR_CONST || x->var->values);
    }
    for (int i = 0; i < arity; i++)
        check_expr(x->arg[i], set);
}

static void check_block(ir_block block, bool *set)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        if (s->kind == STMT_FOR) {
            check_expr(s->first, set);
            check_expr(s->last, set);
        } else if (s->kind == STMT_DRAW || s->kind == STMT_PRIOR || s->kind == STMT_OBSERVE) {
            for (int k = 0; k < ir_distribution_get_info(s->distribution.kind)->arity; k++)
                check_expr(s->distribution.arg[k], set);
        } else {
            check_expr(s->value, set);
        }
        if (s->kind != STMT_IF && s->kind != STMT_REACTION) {
            for (int k = 0; k < s->lvalue.var->rank; k++)
                check_expr(s->lvalue.index[k], set);
            set[s->lvalue.var->id] = true;
        }
        check_block(s->body, set);
        check_block(s->else_body, set);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    lang_input input = {.file = "fuzz.skua",
                        .source = (const char *)bytes,
                        .length = length,
                        .overrides = &(lang_override){"K", 2},
                        .override_count = length % 8 == 0,
                        .read_file = read_table};
    skua_error err = {0};
    ir_model *model = lang_compile(&input, &err);
    if (!model) {
        require(err.code != SKUA_OK && err.message[0]);
        return 0;
    }
    bool *set = calloc(model->var_count, sizeof(bool));
    const ir_block blocks[] = {model->declare,   model->initial, model->step,
                               model->reactions, model->observe, model->simulate};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        check_block(blocks[i], set);
    free(set);

    text out = {0};
    lang_describe(model, &out);
    for (size_t i = 0; i < model->param_count; i++)
        lang_describe_prior(model, i, &out);
    for (size_t i = 0; i < model->diagnostic_count; i++)
        lang_format_diagnostic(model, model->diagnostics[i].span, model->diagnostics[i].message,
                               &out);
    text_free(&out);
    ir_model_free(model);
    return 0;
}
