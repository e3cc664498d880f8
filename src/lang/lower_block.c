/* Lowers the statements of a block, and removes branches whose conditions are constant. */
#include <assert.h>
#include <math.h>

#include "lang/lower.h"

enum { MAX_ALIAS_NODES = 32, MAX_STOICHIOMETRY = 1000000 };

void require_steps(lowering *l, ir_span span, const char *what)
{
    if (l->block == SYNTAX_REACTIONS && !l->has_dt)
        diagnostics_add_error(
            l->d, span,
            "reactions can %s only if they say how often to do so; write, for example, "
            "`reactions (dt = 0.1)`",
            what);
}

static size_t count_nodes(const ir_expr *x)
{
    return x ? 1 + count_nodes(x->arg[0]) + count_nodes(x->arg[1]) + count_nodes(x->arg[2]) : 0;
}

static void lower_let(lowering *l, const statement *s, ir_block *into)
{
    const ast_node *target = s->target;
    symbol *local = scope_define(l, target->name, target->span, VAR_LOCAL);
    if (s->draws && l->block == SYNTAX_OBSERVE) {
        diagnostics_add_error(
            l->d, s->span,
            "`observe` cannot draw; make `%s` a state and draw it in the dynamics, or leave "
            "out `let` if it is a column",
            target->name->text);
        local->status = SYMBOL_BROKEN;
        return;
    }
    if (target->count || s->draws || s->value->kind == AST_LIST) {
        /* The flow check finds an element that is read before this statement has set it. */
        if (!lower_definition(l, s, local, into) && !local->var)
            local->status = SYMBOL_BROKEN;
        return;
    }
    const ir_expr *value = lower_expression(l, s->value);
    if (!value) {
        local->status = SYMBOL_BROKEN;
    } else if (!target->name->reassigned && !find_variable_part(value) &&
               count_nodes(value) <= MAX_ALIAS_NODES) {
        local->alias = value; /* so that `let next = k + 1` can be an index */
    } else {
        ir_lvalue lvalue = {.var = symbol_add_var(l, local, 0)};
        block_add(
            l, into,
            (ir_stmt){.kind = STMT_ASSIGN, .span = s->span, .lvalue = lvalue, .value = value});
    }
}

static bool lower_change(lowering *l, const reaction_term *term, ir_change *change)
{
    const ast_node *n = term->state;
    const symbol *state = n->name->symbol;
    if (!state) {
        scope_report_unknown(l, n,
                             "; set it in `initial` to make it a state, or declare a `counter`");
        return false;
    }
    if (state->status == SYMBOL_BROKEN)
        return false;
    if (state->kind != VAR_STATE) {
        diagnostics_add_error(l->d, n->span,
                              "a reaction changes states and counters, but `%s` is %s",
                              n->name->text, symbol_describe(state));
        return false;
    }
    bool valid = check_rank(l, n, state->var);
    change->state.var = state->var;
    for (size_t i = 0; valid && i < n->count; i++)
        valid = (change->state.index[i] = lower_static(l, n->items[i], "an index in a reaction"));
    double count = 1;
    if (term->count && !lower_constant(l, term->count, "a number of members", &count))
        return false;
    if (term->count && !(count >= 0 && count <= MAX_STOICHIOMETRY && count == floor(count))) {
        diagnostics_add_error(l->d, term->count->span,
                              "a number of members must be an integer from 0 to %d, but this is %g",
                              MAX_STOICHIOMETRY, count);
        return false;
    }
    change->count = make_number(l, n->span, term->consumed ? -count : count);
    return valid;
}

static void lower_reaction(lowering *l, const statement *s, ir_block *into)
{
    if (l->block != SYNTAX_REACTIONS) {
        diagnostics_add_error(l->d, s->span, "a reaction belongs in a `reactions` block");
        return;
    }
    ir_stmt reaction = {.kind = STMT_REACTION, .span = s->span, .change_count = s->term_count};
    reaction.changes = ARENA_NEW(&l->model->memory, ir_change, s->term_count);
    bool valid = true;
    for (size_t i = 0; i < s->term_count; i++)
        valid &= lower_change(l, &s->terms[i], &reaction.changes[i]);
    const ir_expr *rate = reaction.value = lower_expression(l, s->value);
    if (rate && rate->op == OP_NUMBER && !(rate->number >= 0 && isfinite(rate->number)) && !l->dead)
        diagnostics_add_error(l->d, rate->span,
                              "a rate must be finite, and 0 or more, but this is %g", rate->number);
    if (valid && rate)
        block_add(l, into, reaction);
}

static void lower_nested(lowering *l, statement_list list, bool dead, ir_block *into)
{
    size_t outer = l->scope_count;
    bool was_dead = l->dead;
    l->dead |= dead;
    lower_statements(l, list, into);
    l->dead = was_dead;
    scope_leave(l, outer);
}

static void lower_if(lowering *l, const statement *s, ir_block *into)
{
    ir_stmt branch = {.kind = STMT_IF, .span = s->span, .value = lower_expression(l, s->value)};
    bool is_constant = branch.value && branch.value->op == OP_NUMBER;
    bool is_true = is_constant && branch.value->number != 0;
    if (is_constant && isnan(branch.value->number) && !l->dead)
        diagnostics_add_error(l->d, s->value->span, "this condition is not a number (NaN)");
    lower_nested(l, s->body, is_constant && !is_true, is_true ? into : &branch.body);
    lower_nested(l, s->else_body, is_true, is_constant && !is_true ? into : &branch.else_body);
    if (branch.value && !is_constant)
        block_add(l, into, branch);
}

static void lower_for(lowering *l, const statement *s, ir_block *into)
{
    size_t outer = l->scope_count;
    index_range range;
    bool valid = lower_range(l, s->value, &range);
    bool empty = valid && range.first->op == OP_NUMBER && range.last->op == OP_NUMBER &&
                 range.last->number < range.first->number;
    const ast_node *first = s->value->items[0], *last = s->value->items[1];
    if (empty && last->kind == AST_NUMBER && !l->dead &&
        (first->kind == AST_NUMBER || range.first->number > range.last->number + 1))
        diagnostics_add_notice(l->d, s->value->span, true,
                               "this loop never runs, because a range only counts upwards");
    ir_stmt loop = {.kind = STMT_FOR,
                    .span = s->span,
                    .lvalue.var = range.index,
                    .first = range.first,
                    .last = range.last};
    l->loop_depth++;
    lower_nested(l, s->body, empty, &loop.body);
    l->loop_depth--;
    scope_leave(l, outer);
    if (valid && !empty)
        block_add(l, into, loop);
}

static void lower_statement(lowering *l, const statement *s, ir_block *into)
{
    if (s->draws)
        require_steps(l, s->value->span, "draw");
    switch (s->kind) {
    case SYNTAX_LET:
        lower_let(l, s, into);
        break;
    case SYNTAX_REACTION:
        lower_reaction(l, s, into);
        break;
    case SYNTAX_IF:
        lower_if(l, s, into);
        break;
    case SYNTAX_FOR:
        lower_for(l, s, into);
        break;
    case SYNTAX_SET:
    case SYNTAX_LOGDENSITY:
        if (s->kind == SYNTAX_LOGDENSITY && l->block != SYNTAX_OBSERVE)
            diagnostics_add_error(l->d, s->span,
                                  "`logdensity` belongs in `observe`, or at the top level");
        else if (s->kind == SYNTAX_LOGDENSITY && s->draws)
            diagnostics_add_error(l->d, s->span, "write either `logdensity y = ...` or `y ~ ...`");
        else
            lower_assignment(l, s, into);
        break;
    case SYNTAX_CONST:
    case SYNTAX_PARAM:
    case SYNTAX_COUNTER:
    case SYNTAX_COVARIATE:
    case SYNTAX_TIME:
    case SYNTAX_START:
    case SYNTAX_INITIAL:
    case SYNTAX_STEP:
    case SYNTAX_REACTIONS:
    case SYNTAX_OBSERVE:
    case SYNTAX_SIMULATE:
    case SYNTAX_KIND_COUNT:
        assert(false); /* the parser accepts these only at the top level */
    }
}

void lower_statements(lowering *l, statement_list list, ir_block *into)
{
    for (size_t i = 0; i < list.count; i++)
        lower_statement(l, &list.items[i], into);
}
