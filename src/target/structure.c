#include "target/structure.h"

#include <math.h>
#include <string.h>

typedef struct {
    const ir_model *model;
    variable_structure *variables;
    bool has_changed;
} analysis;

typedef void statement_visitor(analysis *a, const ir_stmt *statement);

static void visit_block(analysis *a, ir_block block, statement_visitor *visit)
{
    for (size_t i = 0; i < block.count; i++) {
        visit(a, &block.stmts[i]);
        visit_block(a, block.stmts[i].body, visit);
        visit_block(a, block.stmts[i].else_body, visit);
    }
}

static void visit_model(analysis *a, statement_visitor *visit)
{
    const ir_model *m = a->model;
    const ir_block blocks[] = {m->declare, m->initial, m->step, m->reactions, m->observe};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        visit_block(a, blocks[i], visit);
}

static bool is_discontinuous_or_periodic(ir_op op)
{
    return (op >= OP_LT && op <= OP_NE) || (op >= OP_FLOOR && op <= OP_TAN) || op == OP_MOD;
}

static void mark_multimodal(analysis *a, const ir_expr *e, bool is_inside)
{
    if (!e)
        return;
    if (e->op == OP_READ && is_inside && !a->variables[e->var->id].is_multimodal)
        a->has_changed = a->variables[e->var->id].is_multimodal = true;
    for (size_t i = 0; i < 3; i++)
        mark_multimodal(a, e->arg[i], is_inside || is_discontinuous_or_periodic(e->op));
}

/* Marks pass back through assignments, but not through draws, which smooth a likelihood. */
static void propagate_multimodal(analysis *a, const ir_stmt *statement)
{
    const ir_var *assigned = statement->kind == STMT_ASSIGN ? statement->lvalue.var : NULL;
    mark_multimodal(a, statement->value, assigned && a->variables[assigned->id].is_multimodal);
    for (size_t i = 0; i < 3; i++)
        mark_multimodal(a, statement->distribution.arg[i], false);
}

static bool reads_only_scalar_values(const analysis *a, const ir_expr *e);

static bool is_declared_from_scalars(const analysis *a, const ir_var *variable)
{
    if (variable->rank > 0 || (variable->kind != VAR_PARAM && variable->kind != VAR_DERIVED) ||
        variable == a->model->extra_loglik)
        return false;
    for (size_t i = 0; i < a->model->declare.count; i++) {
        const ir_stmt *s = &a->model->declare.stmts[i];
        if (s->lvalue.var != variable)
            continue;
        const ir_expr *inputs[] = {s->value,
                                   s->distribution.arg[0],
                                   s->distribution.arg[1],
                                   s->distribution.arg[2],
                                   s->distribution.lower,
                                   s->distribution.upper};
        for (size_t k = 0; k < sizeof inputs / sizeof *inputs; k++)
            if (!reads_only_scalar_values(a, inputs[k]))
                return false;
        return true;
    }
    return false;
}

static bool reads_only_scalar_values(const analysis *a, const ir_expr *e)
{
    if (!e || e->op == OP_NUMBER)
        return true;
    if (e->op == OP_READ)
        return is_declared_from_scalars(a, e->var);
    return e->op >= OP_IF && reads_only_scalar_values(a, e->arg[0]) &&
           reads_only_scalar_values(a, e->arg[1]) && reads_only_scalar_values(a, e->arg[2]);
}

static void collect_location_terms(const analysis *a, const ir_expr *e, variable_structure *found,
                                   size_t *count)
{
    if (reads_only_scalar_values(a, e)) {
        if (*count < MAX_LOCATION_TERMS)
            found->location_terms[(*count)++] = e;
    } else if (e->op == OP_ADD) {
        collect_location_terms(a, e->arg[0], found, count);
        collect_location_terms(a, e->arg[1], found, count);
    }
}

/* `sum` is the outermost sum that has `e` as a term. */
static void find_products(analysis *a, const ir_expr *e, const ir_expr *sum)
{
    if (!e)
        return;
    for (size_t side = 0; e->op == OP_MUL && side < 2; side++) {
        const ir_expr *z = e->arg[side], *scale = e->arg[1 - side];
        if (z->op != OP_READ || z->var->kind != VAR_PARAM || z->var->rank == 0 ||
            a->variables[z->var->id].scale || scale->op == OP_NUMBER ||
            !reads_only_scalar_values(a, scale))
            continue;
        variable_structure *found = &a->variables[z->var->id];
        size_t count = 0;
        found->scale = scale;
        collect_location_terms(a, sum, found, &count);
    }
    for (size_t i = 0; i < 3; i++)
        find_products(a, e->arg[i], e->op == OP_ADD ? sum : e->arg[i]);
}

static void find_scaled_arrays(analysis *a, const ir_stmt *statement)
{
    find_products(a, statement->value, statement->value);
    for (size_t i = 0; i < 3; i++)
        find_products(a, statement->distribution.arg[i], statement->distribution.arg[i]);
}

static void unmark_scaled(analysis *a, const ir_expr *e)
{
    if (!e)
        return;
    if (e->op == OP_READ && e->var->kind == VAR_DERIVED && !is_declared_from_scalars(a, e->var))
        for (size_t id = 0; id < a->model->var_count; id++)
            a->variables[id].scale = NULL;
    else if (e->op == OP_READ)
        a->variables[e->var->id].scale = NULL;
    for (size_t i = 0; i < 3; i++)
        unmark_scaled(a, e->arg[i]);
}

/* An array that a prior may read must be known before the location and scale are. */
static void exclude_prior_inputs(analysis *a, const ir_stmt *statement)
{
    if (statement->kind != STMT_PRIOR)
        return;
    for (size_t i = 0; i < 3; i++)
        unmark_scaled(a, statement->distribution.arg[i]);
    unmark_scaled(a, statement->distribution.lower);
    unmark_scaled(a, statement->distribution.upper);
}

void find_structure(const ir_model *model, variable_structure *variables)
{
    analysis a = {model, variables, .has_changed = true};
    memset(variables, 0, model->var_count * sizeof *variables);
    while (a.has_changed) {
        a.has_changed = false;
        visit_model(&a, propagate_multimodal);
    }
    visit_model(&a, find_scaled_arrays);
    visit_block(&a, model->declare, exclude_prior_inputs);
}

static double evaluate_scalar(const ir_expr *e, const double *values)
{
    if (!e || e->op == OP_NUMBER)
        return e ? e->number : 0;
    if (e->op == OP_READ)
        return values[e->var->slot];
    double arguments[3];
    for (size_t i = 0; i < 3; i++)
        arguments[i] = evaluate_scalar(e->arg[i], values);
    return ir_op_apply(e->op, arguments);
}

standardization evaluate_structure(const variable_structure *variable, const double *values)
{
    standardization result = {0, fabs(evaluate_scalar(variable->scale, values))};
    for (size_t i = 0; i < MAX_LOCATION_TERMS; i++)
        result.location += evaluate_scalar(variable->location_terms[i], values);
    return result;
}
