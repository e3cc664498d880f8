/* Lowers expressions to graph operations, with three-valued logic for NaN. */
#include "graph/builder.h"

#include "graph/core/formula.h"
#include "graph/rounding.h"

double estimate_range_length(const ir_expr *first, const ir_expr *last, double fallback)
{
    bool known = first->op == OP_NUMBER && last->op == OP_NUMBER;
    return known ? fmax(last->number - first->number + 1, 0) : fallback;
}

double estimate_expression_size(const ir_expr *e, double trip_count)
{
    if (!e || e->op == OP_NUMBER)
        return 0;
    if (e->op == OP_READ)
        return 1;
    if (e->op == OP_SUM)
        return estimate_range_length(e->arg[0], e->arg[1], trip_count) *
               (1 + estimate_expression_size(e->arg[2], trip_count));
    bool is_expensive = e->op == OP_POW || e->op == OP_NORMAL_CDF || e->op >= OP_EXP;
    return (is_expensive ? 15 : 1) + estimate_expression_size(e->arg[0], trip_count) +
           estimate_expression_size(e->arg[1], trip_count) +
           estimate_expression_size(e->arg[2], trip_count);
}

/* Simulated columns differ between particles, as observed ones do not. */
static unsigned get_variable_dependencies(const graph_builder *b, const ir_var *var)
{
    bool column = var->kind == VAR_COLUMN || (var->varies & VARIES_COLUMN);
    bool by_particle = var->kind == VAR_STATE || (b->function == SK_GENERATE && column);
    return var->varies | (by_particle ? VARIES_PARTICLE : 0) | (column ? VARIES_COLUMN : 0);
}

static unsigned get_expression_dependencies(const graph_builder *b, const ir_expr *e)
{
    if (!e)
        return 0;
    unsigned varies = e->op == OP_READ ? get_variable_dependencies(b, e->var) : 0;
    for (int i = 0; i < 3; i++)
        varies |= get_expression_dependencies(b, e->arg[i]);
    return varies;
}

static cells *get_local_cells(graph_builder *b, const ir_var *var)
{
    if (b->local_cells[var->id])
        return b->local_cells[var->id];
    b->local_cells[var->id] =
        var->kind == VAR_CONST
            ? cells_new(&b->set, graph_table(b->set.graph, var->values, var->size))
            : cells_new_temporary(&b->set, var->size, get_variable_dependencies(b, var));
    return b->local_cells[var->id];
}

static cell get_storage(graph_builder *b, const ir_var *var)
{
    cell location = {.first = var->slot, .count = var->size};
    switch (var->kind) {
    case VAR_PARAM:
    case VAR_DERIVED:
        location.cells = b->values;
        break;
    case VAR_COVARIATE:
        location.cells = b->covariates;
        break;
    case VAR_COLUMN:
        location.cells = b->columns;
        break;
    case VAR_STATE:
        location.cells = b->states;
        break;
    case VAR_CONST:
    case VAR_LOCAL:
    case VAR_INDEX:
        location.cells = get_local_cells(b, var);
        location.first = 0;
    }
    return location;
}

/* A draw that reads an element out of range is missing. The caller decides if that is an error. */
static void record_index_failure(graph_builder *b, node *valid)
{
    node *failed = is_vector(b->active) ? mask_not(valid) : mask_and(b->active, mask_not(valid));
    node *earlier = cell_read(&b->set, b->index_failed);
    cell_write(&b->set, b->index_failed, select_value(failed, number(valid, 1), earlier));
}

node *build_is_missing_allowed(graph_builder *b)
{
    if (b->function != SK_GENERATE)
        return b->is_missing_allowed;
    return mask_or(b->is_missing_allowed, greater_than(cell_read(&b->set, b->index_failed), 0));
}

/* The front end has checked every index but those that follow the time. Returns the mask that is
 * false where a read must give NaN. */
static node *check_index(graph_builder *b, const ir_var *var, node *index, size_t extent,
                         ir_span span)
{
    graph *g = b->set.graph;
    node *last = graph_number(g, (double)extent);
    node *valid = mask_and(is_exact_count(index),
                           mask_and(greater_or_equal(index, 1), less_equal(index, last)));
    node *is_missing = mask_and(b->is_missing_allowed, mask_not(is_not_nan(index)));
    ir_span statement = g->span;
    g->span = span;
    node *check_id = build_check_id(b, FAULT_INDEX, 0, var->name);
    g->span = statement;
    graph_effect(g, NODE_CHECK_INDEX, 4,
                 (node *[]){mask_and(b->active, mask_not(mask_or(valid, is_missing))), check_id,
                            index, last});
    if (b->function == SK_GENERATE)
        record_index_failure(b, valid);
    return b->function == SK_GENERATE || b->function == SK_MOMENTS ? valid : mask_not(is_missing);
}

static cell locate_element(graph_builder *b, const ir_var *var, const ir_expr *const *index,
                           ir_span span, node **exists)
{
    cell location = get_storage(b, var);
    node *offset = graph_number(b->set.graph, 0);
    *exists = graph_boolean(b->set.graph, true);
    for (int axis = 0; axis < var->rank; axis++) {
        node *i = build_expression(b, index[axis]);
        if (i->varies & (VARIES_TIME | VARIES_DT)) {
            i = rounding_snap(b, i, 1);
            *exists = mask_and(*exists, check_index(b, var, i, var->extent[axis], span));
        }
        offset = add(mul_constant(offset, (double)var->extent[axis]), add_constant(i, -1));
    }
    location.index = add_constant(offset, (double)location.first);
    return location;
}

cell build_element(graph_builder *b, const ir_var *var, const ir_expr *const *index, ir_span span)
{
    node *exists;
    return locate_element(b, var, index, span, &exists);
}

static node *build_read(graph_builder *b, const ir_expr *e)
{
    node *exists;
    cell element = locate_element(b, e->var, e->arg, e->span, &exists);
    node *value = cell_read(&b->set, element);
    if (value->op == NODE_LOAD && value->array == element.cells->array)
        value->time_scale = fmax(value->time_scale, b->program->time_scales[e->var->id]);
    return select_or_default(exists, value, NAN);
}

static node *build_sum(graph_builder *b, const ir_expr *e)
{
    node *first = build_expression(b, e->arg[0]), *last = build_expression(b, e->arg[1]);
    double size = 1 + estimate_expression_size(e->arg[2], last->number - first->number + 1);
    cell total = cell_new(&b->set, get_expression_dependencies(b, e), number(first, 0));
    for (loop_builder r = repeat_begin_range(&b->set, first, last, size); repeat_next(&r);) {
        b->bound[e->var->id] = r.index;
        cell_add(&b->set, total, build_expression(b, e->arg[2]));
    }
    return cell_read(&b->set, total);
}

static node *build_masked(graph_builder *b, node *mask, const ir_expr *e)
{
    if (is_value(mask, 0))
        return number(mask, NAN);
    node *outer = b->active;
    b->active = mask_and(outer, mask);
    node *value = build_expression(b, e);
    b->active = outer;
    return value;
}

static condition negate_condition(condition c)
{
    return (condition){c.is_false, c.is_true};
}

/* `a or b` is `not (not a and not b)`. The right side is looked at only where it matters. */
static condition build_junction(graph_builder *b, const ir_expr *e)
{
    bool is_disjunction = e->op == OP_OR;
    condition left = build_condition(b, e->arg[0]);
    left = is_disjunction ? negate_condition(left) : left;
    node *outer = b->active;
    b->active = mask_and(outer, mask_not(left.is_false));
    condition right = build_condition(b, e->arg[1]);
    right = is_disjunction ? negate_condition(right) : right;
    b->active = outer;
    condition result = {mask_and(left.is_true, right.is_true),
                        mask_or(left.is_false, right.is_false)};
    return is_disjunction ? negate_condition(result) : result;
}

static bool is_condition(ir_op op)
{
    return (op >= OP_LT && op <= OP_OR) || op == OP_NOT || op == OP_IS_FINITE;
}

condition build_condition(graph_builder *b, const ir_expr *e)
{
    if (!is_condition(e->op)) {
        node *value = build_expression(b, e);
        return rounding_compare(b, OP_NE, value, number(value, 0));
    }
    if (e->op == OP_AND || e->op == OP_OR)
        return build_junction(b, e);
    if (e->op == OP_NOT)
        return negate_condition(build_condition(b, e->arg[0]));
    node *x = build_expression(b, e->arg[0]);
    if (e->op == OP_IS_FINITE)
        return (condition){is_finite(x), mask_not(is_finite(x))};
    return rounding_compare(b, e->op, x, build_expression(b, e->arg[1]));
}

static node *select_by_condition(condition c, node *if_true, node *if_false)
{
    return select_value(c.is_true, if_true, select_or_default(c.is_false, if_false, NAN));
}

static node *build_normal_cdf(node *x, node *mean, node *sd)
{
    node *z = mul_constant(divide(sub(mean, x), sd), M_SQRT1_2);
    node *smooth = mul_constant(graph_call(FUNCTION_ERFC, 1, &z), 0.5);
    node *step = select_by_condition((condition){less_equal(mean, x), less(x, mean)}, number(x, 1),
                                     number(x, 0));
    return select_by_condition((condition){greater_than(sd, 0), equals(sd, 0)}, smooth, step);
}

static node *build_function(graph_builder *b, const ir_expr *e)
{
    node *x = build_expression(b, e->arg[0]);
    node *y = e->arg[1] ? build_expression(b, e->arg[1]) : NULL;
    if (!y && e->op == OP_LOGIT)
        return build_log(divide(x, sub(number(x, 1), x)));
    if (!y && e->op == OP_INV_LOGIT)
        return reciprocal(add_constant(build_exp(negate(x)), 1));
    if (y && e->op == OP_NORMAL_CDF)
        return build_normal_cdf(x, y, build_expression(b, e->arg[2]));
    if (y && e->op == OP_MOD)
        return rounding_mod(b, x, y);
    if (e->op >= OP_FLOOR && e->op <= OP_ROUND)
        x = rounding_snap(b, x, e->op == OP_ROUND ? 0.5 : 1);
    node *result = graph_op((int)e->op, x, y, NULL);
    /* C's pow has NaN^0 and 1^NaN as 1. */
    if (y && e->op == OP_POW && (!is_number(y) || y->number == 0 || isnan(y->number)))
        return select_or_default(mask_and(is_not_nan(x), is_not_nan(y)), result, NAN);
    return result;
}

node *build_time(graph_builder *b)
{
    return graph_input(b->set.graph, INPUT_TIME);
}

node *build_expression(graph_builder *b, const ir_expr *e)
{
    graph *g = b->set.graph;
    if (is_condition(e->op))
        return select_by_condition(build_condition(b, e), graph_number(g, 1), graph_number(g, 0));
    switch (e->op) {
    case OP_NUMBER:
        return graph_number(g, e->number);
    case OP_TIME:
        return build_time(b);
    case OP_DT:
        return graph_input(g, INPUT_DT);
    case OP_READ:
        return b->bound[e->var->id] ? b->bound[e->var->id] : build_read(b, e);
    case OP_SUM:
        return build_sum(b, e);
    case OP_IF: {
        condition c = build_condition(b, e->arg[0]);
        node *if_true = build_masked(b, c.is_true, e->arg[1]);
        return select_by_condition(c, if_true, build_masked(b, c.is_false, e->arg[2]));
    }
    default:
        return build_function(b, e);
    }
}
