/* Propagates the dependence through `observe` to a fixed point. */
#include "plan/column_dependence.h"

#include "ir/statement_operands.h"

typedef struct {
    bool *depends; /* by variable id */
    bool changed;
    bool affects_control_flow; /* a condition or an index depends on it, so the block cannot run
                                  without it */
} dependence_analysis;

static bool analyze_expression(dependence_analysis *analysis, const ir_expr *e)
{
    if (!e)
        return false;
    bool depends = false;
    for (int i = 0; i < 3; i++)
        depends |= analyze_expression(analysis, e->arg[i]);
    if (e->op != OP_READ)
        return depends;
    analysis->affects_control_flow |= depends;
    return depends || (e->var->kind != VAR_COLUMN && analysis->depends[e->var->id]);
}

static void analyze_block(dependence_analysis *analysis, const ir_block *block)
{
    for (const ir_stmt *s = block->stmts; s && s < block->stmts + block->count; s++) {
        bool depends = false;
        for (int i = 0; i < STMT_OPERAND_COUNT; i++)
            depends |= analyze_expression(analysis, get_statement_operand(s, i));
        if (depends && s->kind == STMT_IF)
            analysis->affects_control_flow = true;
        else if (depends && !analysis->depends[s->lvalue.var->id])
            analysis->changed = analysis->depends[s->lvalue.var->id] = true;
        analyze_block(analysis, &s->body);
        analyze_block(analysis, &s->else_body);
    }
}

const bool *find_dependent_columns(const ir_model *model, const ir_var *covariate, arena *memory)
{
    dependence_analysis analysis = {.depends = ARENA_NEW(memory, bool, model->var_count)};
    if (!analysis.depends)
        return NULL;
    analysis.depends[covariate->id] = true;
    do {
        analysis.changed = false;
        analyze_block(&analysis, &model->observe);
    } while (analysis.changed);
    for (size_t id = 0; analysis.affects_control_flow && id < model->var_count; id++)
        analysis.depends[id] = true;
    return analysis.depends;
}
