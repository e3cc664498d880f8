/* Propagates flags over the dependency graph, to find what each variable varies with and to warn of
 * those that have no effect. */
#include "lang/influence.h"

static unsigned get_variation_flags(const ir_var *var)
{
    static const unsigned flags[] = {
        [VAR_PARAM] = VARIES_PARAM,   [VAR_DERIVED] = VARIES_PARAM,  [VAR_COVARIATE] = VARIES_TIME,
        [VAR_COLUMN] = VARIES_COLUMN, [VAR_STATE] = VARIES_PARTICLE, [VAR_INDEX] = VARIES_INDEX};
    return var->varies | flags[var->kind];
}

static void propagate_to_locals(const influence *g, unsigned *flags)
{
    bool *accepts_flags = ARENA_NEW(&g->l->d->scratch, bool, g->count);
    for (size_t v = 0; v < g->count; v++) {
        const ir_var *var = influence_get_var(g, v);
        accepts_flags[v] = var ? var->kind == VAR_LOCAL : influence_is_branch(g, v);
    }
    influence_propagate(g, true, accepts_flags, flags);
}

static void fill_varies(const influence *g)
{
    lowering *l = g->l;
    unsigned *flags = ARENA_NEW(&l->d->scratch, unsigned, g->count);
    for (size_t v = 0; v < g->count; v++) {
        const ir_var *var = influence_get_var(g, v);
        flags[v] = var ? get_variation_flags(var) : 0;
    }
    flags[g->time] = VARIES_TIME;
    flags[g->randomness] = VARIES_PARTICLE;
    propagate_to_locals(g, flags);
    for (size_t v = 0; v < g->time; v++)
        l->model->vars[v]->varies = flags[v];
}

static void check_expr(lowering *l, const ir_expr *x, bool in_index)
{
    if (!x)
        return;
    const ir_var *var = x->op == OP_READ ? x->var : NULL;
    if (var && in_index && (var->varies & ~(unsigned)(VARIES_INDEX | VARIES_TIME)))
        diagnostics_add_error(
            l->d, x->span,
            "an index can depend only on constants, loop indices, `t` and covariates, but "
            "`%s` varies with %s; choose with `if A then B else C`",
            var->name,
            var->varies & VARIES_PARTICLE ? "the states"
            : var->varies & VARIES_PARAM  ? "the parameters"
                                          : "the observations");
    if (var && l->block == SYNTAX_SIMULATE && var->kind == VAR_LOCAL &&
        l->by_id[var->id]->block == SYNTAX_OBSERVE && (var->varies & VARIES_COLUMN))
        diagnostics_add_error(
            l->d, x->span, "`%s` is computed from an observed column, so `simulate` cannot use it",
            var->name);
    for (int i = 0; i < 3; i++)
        check_expr(l, x->arg[i], in_index || var);
}

static bool depends_on_unknowns(const ir_expr *x)
{
    return x && ((x->op == OP_READ && (x->var->varies & (VARIES_PARAM | VARIES_PARTICLE))) ||
                 depends_on_unknowns(x->arg[0]) || depends_on_unknowns(x->arg[1]) ||
                 depends_on_unknowns(x->arg[2]));
}

static bool has_observation(ir_block block)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        if (s->kind == STMT_OBSERVE || s->kind == STMT_LOGDENSITY || has_observation(s->body) ||
            has_observation(s->else_body))
            return true;
    }
    return false;
}

static void check_block(lowering *l, ir_block block)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        for (int k = 0; k < STMT_OPERAND_COUNT; k++)
            check_expr(l, get_statement_operand(s, k), false);
        if (s->kind == STMT_IF && has_observation(s->body) != has_observation(s->else_body) &&
            depends_on_unknowns(s->value))
            diagnostics_add_notice(
                l->d, s->span, true,
                "only one branch here observes, so a particle that takes the other "
                "fits any data; give the column a distribution in both");
        check_block(l, s->body);
        check_block(l, s->else_body);
    }
}

static void warn_of_unused_names(const influence *g)
{
    lowering *l = g->l;
    unsigned *affects_likelihood = ARENA_NEW(&l->d->scratch, unsigned, g->count);
    for (size_t v = 0; v < g->time; v++)
        affects_likelihood[v] = influence_get_var(g, v)->kind == VAR_COLUMN ||
                                influence_get_var(g, v) == l->model->extra_loglik;
    influence_propagate(g, false, NULL, affects_likelihood);
    for (size_t i = 0; i < l->scope_count; i++) {
        const symbol *s = l->scope[i];
        const char *name = s->name->text;
        const vertex *v = s->var ? &g->vertices[s->var->id] : NULL;
        if (s->kind == VAR_CONST && !s->used)
            diagnostics_add_notice(l->d, s->span, true, "`%s` is never used", name);
        else if (v && s->kind == VAR_PARAM && !affects_likelihood[s->var->id])
            diagnostics_add_notice(
                l->d, s->span, true,
                "`%s` has no effect on the observations, so its posterior will be its "
                "prior",
                name);
        else if (v && s->is_counter && !v->last_set && !v->reacts)
            diagnostics_add_notice(l->d, s->span, true, "nothing adds to `%s`, so it is always 0",
                                   name);
    }
}

/* Such a state is often a misspelling in `initial`. */
static void warn_of_unused_states(const influence *g, size_t end_of_initial)
{
    lowering *l = g->l;
    for (size_t i = 0; i < l->scope_count; i++) {
        const symbol *s = l->scope[i];
        if (s->kind != VAR_STATE || s->is_counter || s->used)
            continue;
        const vertex *v = &g->vertices[s->var->id];
        if (!v->reacts && v->last_set <= end_of_initial)
            diagnostics_add_notice(l->d, s->span, true, "the state `%s` is never read or changed",
                                   s->name->text);
    }
}

static unsigned find_states_read(const ir_expr *x, const unsigned *states)
{
    if (!x)
        return 0;
    return (x->op == OP_READ ? states[x->var->id] : 0) | find_states_read(x->arg[0], states) |
           find_states_read(x->arg[1], states) | find_states_read(x->arg[2], states);
}

static void check_rates(lowering *l, ir_block block, const unsigned *states,
                        unsigned enclosing_states)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        unsigned read = enclosing_states | find_states_read(s->value, states);
        for (size_t k = 0; k < s->change_count; k++) {
            const ir_var *state = s->changes[k].state.var;
            if (s->changes[k].count->number < 0 && !(read & states[state->id]))
                diagnostics_add_notice(
                    l->d, s->value->span, true,
                    "this rate does not depend on `%s`, which the reaction takes from; multiply "
                    "a rate per member by it, or a steady rate by `(%s%s > 0)`",
                    state->name, state->name, state->rank ? "[...]" : "");
        }
        check_rates(l, s->body, states, read);
        check_rates(l, s->else_body, states, read);
    }
}

/* States may share a bit, which can only hide a warning. */
static void warn_of_per_capita_rates(const influence *g)
{
    lowering *l = g->l;
    unsigned *states = ARENA_NEW(&l->d->scratch, unsigned, g->count), state_count = 0;
    for (size_t v = 0; v < g->count; v++) {
        const ir_var *var = influence_get_var(g, v);
        states[v] = var && var->kind == VAR_STATE ? 1U << (state_count++ % 32) : 0;
    }
    propagate_to_locals(g, states);
    check_rates(l, l->model->reactions, states, 0);
}

void check_dependence(lowering *l)
{
    const ir_model *model = l->model;
    const ir_block blocks[] = {model->declare, model->initial, model->step, model->reactions,
                               model->observe};
    influence g = influence_new(l);
    size_t end_of_initial = 0;
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        influence_add_block(&g, blocks[i]);
        end_of_initial = i == 1 ? g.position : end_of_initial;
    }
    if (!l->input->declarations_only)
        warn_of_unused_names(&g);
    warn_of_unused_states(&g, end_of_initial);
    warn_of_per_capita_rates(&g);
    influence_add_block(&g, model->simulate);
    fill_varies(&g);

    l->block = SYNTAX_LET;
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        check_block(l, blocks[i]);
    l->block = SYNTAX_SIMULATE;
    check_block(l, model->simulate);
}
