/* Lowers assignments, draws and definitions. A slice assignment becomes nested loops. */
#include <math.h>

#include "lang/lower.h"

void block_add(lowering *l, ir_block *block, ir_stmt s)
{
    ARENA_PUSH(&l->model->memory, block->stmts, block->count) = s;
}

void block_add_in_loops(lowering *l, ir_block *block, const slice *part, ir_stmt s)
{
    for (int i = 2; i-- > 0;) {
        const index_range *range = &part->range[i];
        if (!range->index)
            continue;
        ir_stmt outer = {.kind = STMT_FOR,
                         .span = s.span,
                         .lvalue.var = range->index,
                         .first = range->first,
                         .last = range->last};
        block_add(l, &outer.body, s);
        s = outer;
    }
    block_add(l, block, s);
}

static bool is_integer_constant(const ir_expr *x)
{
    return x->op == OP_NUMBER && x->number == floor(x->number);
}

static bool counts_from_one(const index_range *range)
{
    return range->index && range->first->op == OP_NUMBER && range->first->number == 1 &&
           is_integer_constant(range->last);
}

/* Above the limit it is rejected, so it need not be exact. */
static size_t get_range_extent(const index_range *range)
{
    return range->index ? (size_t)fmin(range->last->number, LIMIT_ARRAY + 1) : 1;
}

bool lower_shape(lowering *l, const ast_node *target, symbol *defined, slice *full_slice)
{
    if (!lower_indices(l, target, true, full_slice))
        return false;
    for (size_t i = 0; i < target->count; i++) {
        const index_range *range = &full_slice->range[i];
        if (!counts_from_one(range)) {
            diagnostics_add_error(
                l->d, target->items[i]->span,
                "an array is declared with a range from 1 to an integer constant, as in "
                "`%s[1..n]`",
                target->name->text);
            return false;
        }
        if (range->last->number < 1) {
            diagnostics_add_error(l->d, range->last->span,
                                  "an array needs at least 1 element, but this is %g",
                                  range->last->number);
            return false;
        }
    }
    full_slice->lvalue.var = symbol_add_var(l, defined, (int)target->count);
    symbol_set_extents(l, defined, get_range_extent(&full_slice->range[0]),
                       get_range_extent(&full_slice->range[1]));
    return true;
}

/* The rank of a list, with its extents; or 0 after an error. */
static int measure_list(lowering *l, const ast_node *list, size_t extent[2])
{
    bool nested = list->count && list->items[0]->kind == AST_LIST;
    extent[0] = list->count;
    extent[1] = nested ? list->items[0]->count : 1;
    if (!extent[0] || !extent[1]) {
        diagnostics_add_error(l->d, list->span, "an array needs at least 1 element");
        return 0;
    }
    for (size_t i = 1; nested && i < list->count; i++) {
        const ast_node *row = list->items[i];
        if (row->kind != AST_LIST || row->count != extent[1]) {
            diagnostics_add_error(l->d, row->span,
                                  "this row must be a list of %zu values, as the first is",
                                  extent[1]);
            return 0;
        }
    }
    return nested ? 2 : 1;
}

/* Sets the elements of `part`, whose ranges are constant, from a list of the same shape. */
static bool lower_list(lowering *l, const statement *s, const slice *part, ir_block *into)
{
    size_t extent[2];
    int rank = measure_list(l, s->value, extent), ranges = 0, dimension[2];
    bool fits = true;
    for (int i = 0; i < 2; i++) {
        const index_range *range = &part->range[i];
        if (!range->first)
            continue;
        fits &= is_integer_constant(range->first) && is_integer_constant(range->last) &&
                range->last->number - range->first->number + 1 == (double)extent[ranges];
        dimension[ranges++] = i;
    }
    if (rank && (!fits || ranges != rank))
        diagnostics_add_error(l->d, s->value->span,
                              "this list of %zu %s does not match the elements on the left",
                              extent[0], rank == 1 ? "values" : "rows");
    if (!rank || !fits || ranges != rank)
        return false;
    bool valid = true;
    for (size_t i = 0; i < extent[0] * extent[1]; i++) {
        size_t position[2] = {i / extent[1], i % extent[1]};
        const ast_node *item = s->value->items[position[0]];
        ir_stmt assignment = {.kind = STMT_ASSIGN, .span = s->span, .lvalue = part->lvalue};
        for (int k = 0; k < rank; k++)
            assignment.lvalue.index[dimension[k]] = make_number(
                l, s->target->span, part->range[dimension[k]].first->number + (double)position[k]);
        assignment.value = lower_expression(l, rank == 2 ? item->items[position[1]] : item);
        if (assignment.value)
            block_add(l, into, assignment);
        valid &= assignment.value != NULL;
    }
    return valid;
}

/* Lowers the right side into statements that set `part`. */
static bool lower_right_side(lowering *l, const statement *s, const slice *part, size_t outer,
                             ir_block *into)
{
    if (s->value->kind == AST_LIST && !s->draws && s->kind != SYNTAX_LOGDENSITY) {
        scope_leave(l, outer); /* a list has no use for the names of the ranges */
        return lower_list(l, s, part, into);
    }
    ir_stmt assignment = {.kind = STMT_ASSIGN, .span = s->span, .lvalue = part->lvalue};
    if (s->kind == SYNTAX_LOGDENSITY)
        assignment.kind = STMT_LOGDENSITY;
    else if (s->kind == SYNTAX_PARAM)
        assignment.kind = STMT_PRIOR;
    else if (s->draws)
        assignment.kind = l->block == SYNTAX_OBSERVE ? STMT_OBSERVE : STMT_DRAW;
    if (s->draws ? !lower_distribution(l, s, &assignment)
                 : !(assignment.value = lower_expression(l, s->value)))
        return false;
    block_add_in_loops(l, into, part, assignment);
    return true;
}

/* `let a = [1, 2]` takes its shape from the list. */
static bool infer_shape_from_list(lowering *l, const ast_node *list, symbol *defined,
                                  slice *full_slice)
{
    size_t extent[2];
    int rank = measure_list(l, list, extent);
    if (!rank)
        return false;
    full_slice->lvalue.var = symbol_add_var(l, defined, rank);
    symbol_set_extents(l, defined, extent[0], extent[1]);
    for (int i = 0; i < rank; i++)
        full_slice->range[i] =
            (index_range){NULL, make_number(l, list->span, 1), defined->extent[i]};
    return true;
}

bool lower_definition(lowering *l, const statement *s, symbol *defined, ir_block *into)
{
    size_t outer = l->scope_count;
    slice full_slice = {0};
    bool listed = !s->target->count && s->value->kind == AST_LIST && !s->draws;
    bool valid = (listed ? infer_shape_from_list(l, s->value, defined, &full_slice)
                         : lower_shape(l, s->target, defined, &full_slice)) &&
                 lower_right_side(l, s, &full_slice, outer, into);
    scope_leave(l, outer);
    return valid;
}

/* Whether it reads an element of the array other than the one being set. */
static bool reads_other_element(const ir_expr *x, const ir_lvalue *lvalue)
{
    if (!x)
        return false;
    for (int i = 0; x->op == OP_READ && x->var == lvalue->var && i < x->var->rank; i++) {
        const ir_expr *read = x->arg[i], *assignment = lvalue->index[i];
        bool same = read->op == assignment->op &&
                    (read->op == OP_NUMBER
                         ? read->number == assignment->number
                         : read->op == OP_READ && !read->var->rank && read->var == assignment->var);
        if (read != assignment && !same)
            return true;
    }
    return reads_other_element(x->arg[0], lvalue) || reads_other_element(x->arg[1], lvalue) ||
           reads_other_element(x->arg[2], lvalue);
}

static ir_stmt *get_loop_body(ir_stmt *s)
{
    while (s->kind == STMT_FOR)
        s = s->body.stmts;
    return s;
}

static bool has_aliasing(ir_block assignments)
{
    for (size_t i = 0; i < assignments.count; i++) {
        const ir_stmt *s = get_loop_body(&assignments.stmts[i]);
        for (int k = 0; k < STMT_OPERAND_COUNT; k++)
            if (reads_other_element(get_statement_operand(s, k), &s->lvalue))
                return true;
    }
    return false;
}

/* In `x[k in 2..n] = x[k - 1]` every element must see the old values, so the results go to a
 * temporary. */
static void assign_through_temporary(lowering *l, const slice *part, ir_block *assignments,
                                     ir_block *into)
{
    const ir_var *var = part->lvalue.var;
    ir_span span = assignments->stmts->span;
    ir_var *copy = scope_add_temporary(l, var->name, span, VAR_LOCAL, var->rank);
    l->by_id[copy->id]->shape_source = var;
    symbol_set_extents(l, l->by_id[copy->id], var->extent[0], var->extent[1]);
    block_add_zeros(l, into, copy);
    for (size_t i = 0; i < assignments->count; i++) {
        get_loop_body(&assignments->stmts[i])->lvalue.var = copy;
        block_add(l, into, assignments->stmts[i]);
    }
    ir_lvalue source = part->lvalue;
    source.var = copy;
    block_add_in_loops(l, into, part,
                       (ir_stmt){.kind = STMT_ASSIGN,
                                 .span = span,
                                 .lvalue = part->lvalue,
                                 .value = make_read(l, span, source)});
}

void block_add_zeros(lowering *l, ir_block *block, const ir_var *var)
{
    slice full_slice = make_full_slice(l, var, var->span);
    block_add_in_loops(l, block, &full_slice,
                       (ir_stmt){.kind = STMT_ASSIGN,
                                 .span = var->span,
                                 .lvalue = full_slice.lvalue,
                                 .value = make_number(l, var->span, 0)});
}

/* The first range that sets a state gives its size, so that a stray index cannot add to it. */
static void fix_extents(lowering *l, symbol *state, const slice *part)
{
    size_t extent[2] = {state->var->extent[0], state->var->extent[1]};
    for (int i = 0; i < 2; i++) {
        state->has_fixed_extent[i] =
            counts_from_one(&part->range[i]) && part->range[i].last->number >= 1;
        if (state->has_fixed_extent[i])
            extent[i] = get_range_extent(&part->range[i]);
    }
    symbol_set_extents(l, state, extent[0], extent[1]);
}

static const char *get_unassignable_reason(const lowering *l, const statement *s,
                                           const symbol *target)
{
    if (target->kind == VAR_COLUMN && l->block == SYNTAX_OBSERVE)
        return s->draws || s->kind == SYNTAX_LOGDENSITY ? NULL
                                                        : "so it takes `~` and its distribution";
    if (target->kind == VAR_COLUMN)
        return l->block == SYNTAX_SIMULATE ? NULL : "which only `observe` can use";
    if (l->block == SYNTAX_OBSERVE && (s->draws || s->kind == SYNTAX_LOGDENSITY))
        return "but `observe` needs a column of the data here, with a name of its own";
    if (target->kind == VAR_LOCAL)
        return l->block != target->block ? "which `simulate` can read but not change" : NULL;
    if (target->kind != VAR_STATE)
        return "which cannot be changed; a state needs a name of its own";
    if (l->block == SYNTAX_OBSERVE || l->block == SYNTAX_SIMULATE)
        return "which only the model's dynamics can change";
    return target->is_counter && l->block == SYNTAX_INITIAL ? "which starts at 0 by itself" : NULL;
}

static symbol *find_target(lowering *l, const statement *s)
{
    const ast_node *n = s->target;
    symbol *target = n->name->symbol;
    if (!target) {
        scope_report_unknown(
            l, n,
            l->block == SYNTAX_OBSERVE
                ? "; write `let` before a new local, or `~` and a distribution for a column"
                : "; write `let` before a new local, or set it in `initial` to "
                  "make it a state");
        return NULL;
    }
    if (target->status == SYMBOL_BROKEN)
        return NULL;
    const char *reason = get_unassignable_reason(l, s, target);
    if (reason) {
        diagnostics_add_error(l->d, n->span, "`%s` is %s (line %u), %s", n->name->text,
                              symbol_describe(target), target->span.line, reason);
        return NULL;
    }
    if (target->kind == VAR_STATE)
        require_steps(l, n->span, "set a state");
    return check_rank(l, n, target->var) ? target : NULL;
}

void lower_assignment(lowering *l, const statement *s, ir_block *into)
{
    if (!s->draws && find_called_distribution(s->value) != DISTRIBUTION_COUNT &&
        !s->value->name->symbol) {
        diagnostics_add_error(l->d, s->value->span, "write `~`, not `=`, before a distribution%s",
                              s->kind == SYNTAX_LOGDENSITY ? ", and leave out `logdensity`" : "");
        return;
    }
    symbol *target = find_target(l, s);
    size_t outer = l->scope_count;
    slice part = {.lvalue.var = target ? target->var : NULL};
    if (!lower_indices(l, s->target, true, &part) || !target) {
        /* The right side may have errors of its own. */
        l->target_value = NULL;
        if (s->value->kind != AST_LIST)
            lower_right_side(l, s, &part, outer, &(ir_block){0});
        scope_leave(l, outer);
        return;
    }
    if (target->kind == VAR_STATE && target->span.offset == s->target->span.offset)
        fix_extents(l, target, &part);
    if (target->kind == VAR_LOCAL && l->loop_depth > target->loop_depth)
        target->var->varies |= VARIES_INDEX;
    l->target_value = make_read(l, s->target->span, part.lvalue);
    ir_block assignments = {0};
    bool ranged = part.range[0].index || part.range[1].index;
    if (lower_right_side(l, s, &part, outer, &assignments)) {
        if (ranged && target->kind != VAR_COLUMN && has_aliasing(assignments))
            assign_through_temporary(l, &part, &assignments, into);
        else
            for (size_t i = 0; i < assignments.count; i++)
                block_add(l, into, assignments.stmts[i]);
    }
    scope_leave(l, outer);
}

const ir_stmt *get_innermost_statement(const ir_stmt *s)
{
    while (s->kind == STMT_FOR && s->body.count == 1 &&
           s->body.stmts->span.offset == s->span.offset)
        s = s->body.stmts;
    return s;
}
