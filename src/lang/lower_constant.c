/* Lowers top-level `const` and `let`: constants are evaluated here, and values that depend on
 * parameters become statements. */
#include <math.h>
#include <string.h>

#include "lang/lower.h"

static bool finish_array(lowering *l, symbol *s, double *values)
{
    apply_overrides(l, s, values);
    s->var->kind = VAR_CONST;
    s->var->values = values;
    for (size_t i = 0; i < s->var->size; i++) {
        if (isnan(values[i])) {
            diagnostics_add_error(l->d, s->span, "`%s` is not a number (NaN)",
                                  format_element_name(&l->d->scratch, s->var, i));
            return false;
        }
    }
    return true;
}

static const ir_expr *find_block_variable_part(ir_block block)
{
    const ir_expr *found = NULL;
    for (size_t i = 0; i < block.count && !found; i++) {
        const ir_stmt *s = &block.stmts[i];
        found =
            s->kind == STMT_FOR ? find_block_variable_part(s->body) : find_variable_part(s->value);
    }
    return found;
}

static void evaluate_assignments(static_evaluator *e, ir_block block, double *values)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        if (s->kind == STMT_FOR)
            for (loop_iterator k = loop_start(e, s->lvalue.var, s->first, s->last); loop_next(&k);)
                evaluate_assignments(e, s->body, values);
        else
            values[evaluate_element(e, s->lvalue.var, s->lvalue.index)] =
                evaluate(e, s->value).value;
    }
}

/* A `let` that reads a parameter is evaluated for each proposal. */
static bool add_derived_value(lowering *l, const symbol *s, const ir_expr *part,
                              ir_block assignments)
{
    if (s->kind == VAR_CONST) {
        diagnostics_add_error(l->d, part->span,
                              "a constant cannot read `%s`; declare it with `let`, not `const`",
                              part->var->name);
        return false;
    }
    for (size_t i = 0; i < assignments.count; i++)
        block_add(l, &l->model->declare, assignments.stmts[i]);
    return true;
}

static bool lower_scalar(lowering *l, symbol *s)
{
    ir_stmt assignment = {.kind = STMT_ASSIGN, .span = s->declaration->span};
    assignment.value = lower_expression(l, s->declaration->value);
    if (!assignment.value)
        return false;
    const ir_expr *part = find_variable_part(assignment.value);
    if (part) {
        assignment.lvalue.var = symbol_add_var(l, s, 0);
        return add_derived_value(l, s, part, (ir_block){&assignment, 1});
    }
    static_evaluator e = {.l = l};
    static_value result = evaluate(&e, assignment.value);
    apply_overrides(l, s, &result.value);
    if (result.known && isnan(result.value))
        diagnostics_add_error(l->d, assignment.value->span, "this is not a number (NaN)");
    s->alias = make_number(l, s->span, result.value);
    return result.known && !isnan(result.value);
}

bool lower_value(lowering *l, symbol *s)
{
    const statement *definition = s->declaration;
    const ast_node *value = definition->value;
    if (definition->draws) {
        diagnostics_add_error(l->d, definition->span,
                              "an unknown with a prior is declared with `param`");
        return false;
    }
    if (value->kind == AST_CALL && !strcmp(value->name->text, "read")) {
        double *values = lower_read(l, s);
        return values && finish_array(l, s, values);
    }
    if (!definition->target->count && value->kind != AST_LIST)
        return lower_scalar(l, s);

    /* Until it has its values, a constant that reads itself must not be folded. */
    ir_var_kind kind = s->kind;
    ir_block assignments = {0};
    s->kind = VAR_DERIVED;
    bool valid = lower_definition(l, definition, s, &assignments);
    s->kind = kind;
    if (!valid)
        return false;
    const ir_expr *part = find_block_variable_part(assignments);
    if (part)
        return add_derived_value(l, s, part, assignments);
    size_t initial_error_count = l->d->total_error_count;
    double *values = ARENA_NEW(&l->model->memory, double, s->var->size);
    evaluate_assignments(&(static_evaluator){.l = l}, assignments, values);
    return initial_error_count == l->d->total_error_count && finish_array(l, s, values);
}
