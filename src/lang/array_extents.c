/* Infers the extents of states and columns from the largest index that a block assigns. */
#include <math.h>

#include "lang/lower.h"

static void grow_extents(static_evaluator *e, const ir_lvalue *lvalue)
{
    symbol *s = e->l->by_id[lvalue->var->id];
    size_t extent[2] = {s->var->extent[0], s->var->extent[1]};
    for (int i = 0; i < s->var->rank; i++) {
        static_value index = evaluate(e, lvalue->index[i]);
        if (index.known && !s->has_fixed_extent[i] && index.value > (double)extent[i])
            extent[i] = (size_t)fmin(index.value, LIMIT_ARRAY + 1);
    }
    symbol_set_extents(e->l, s, extent[0], extent[1]);
}

static void measure_block(static_evaluator *e, ir_block block, ir_var_kind kind)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        evaluate_add_cost(e->l, s->span, 1);
        if (s->kind == STMT_FOR) {
            for (loop_iterator k = loop_start(e, s->lvalue.var, s->first, s->last); loop_next(&k);)
                measure_block(e, s->body, kind);
        } else if (s->kind == STMT_IF) {
            static_value condition = evaluate(e, s->value);
            if (!condition.known || condition.value != 0)
                measure_block(e, s->body, kind);
            if (!condition.known || condition.value == 0)
                measure_block(e, s->else_body, kind);
        } else if (s->lvalue.var->kind == kind) {
            grow_extents(e, &s->lvalue);
        }
    }
}

void infer_array_extents(lowering *l, ir_block block, ir_var_kind kind)
{
    measure_block(&(static_evaluator){.l = l, .quiet = true}, block, kind);
    for (size_t i = 0; i < l->model->var_count; i++) {
        const ir_var *source = l->by_id[i]->shape_source;
        if (source)
            symbol_set_extents(l, l->by_id[i], source->extent[0], source->extent[1]);
    }
}
