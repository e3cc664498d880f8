/* Splits a `reactions` block into the statements that run once per step and those that run whenever
 * the rates are evaluated. A local is held (computed once per step) or live (recomputed with the
 * rates). A live local that the step also needs is duplicated there. */
#include "lang/influence.h"

enum { FOR_RATES = 1, FOR_STEP = 2 };

/* A variable's replacement: `var`, with `index` prepended to the original indices. */
typedef struct {
    const ir_var *var;
    const ir_expr *index[2];
    int added_rank;
} substitution;

typedef struct enclosing_statement {
    const ir_stmt *stmt;
    const struct enclosing_statement *outer;
    bool live; /* this condition or an outer one depends on the states */
} enclosing_statement;

typedef struct {
    lowering *l;
    influence g;
    unsigned *live, *needed;
    substitution *substitutions;
    ir_block prologue;
    size_t next_branch;
    bool for_rates; /* which of the two blocks is being made */
} reaction_splitter;

static bool is_local(const influence *g, size_t v)
{
    return influence_get_var(g, v) && influence_get_var(g, v)->kind == VAR_LOCAL;
}

/* A state that it reads, and that the step sets only afterwards. */
static const ir_var *find_state_set_later(const influence *g, const vertex *reader)
{
    for (size_t i = 0; i < reader->predecessors.count; i++) {
        const ir_var *var = influence_get_var(g, reader->predecessors.to[i]);
        if (var && var->kind == VAR_STATE && g->vertices[var->id].last_set >= reader->first_set)
            return var;
    }
    return NULL;
}

static bool is_live_source(const influence *g, size_t v)
{
    const vertex *x = &g->vertices[v];
    for (size_t i = 0; i < x->predecessors.count; i++)
        if (g->vertices[x->predecessors.to[i]].reacts)
            return true;
    /* A held local keeps only its last value. */
    bool several_values = x->nested || (x->first_read && x->first_read <= x->last_set);
    return find_state_set_later(g, x) || (is_local(g, v) && several_values);
}

static void classify_locals(reaction_splitter *s)
{
    const influence *g = &s->g;
    bool *accepts_flags = ARENA_NEW(&s->l->d->scratch, bool, g->count);
    for (size_t v = 0; v < g->count; v++) {
        accepts_flags[v] = influence_is_branch(g, v) || (is_local(g, v) && !g->vertices[v].drawn);
        s->live[v] = accepts_flags[v] && is_live_source(g, v);
    }
    influence_propagate(g, true, accepts_flags, s->live);
    for (size_t v = 0; v < g->count; v++) {
        accepts_flags[v] = s->live[v] || influence_is_branch(g, v);
        if (influence_get_var(g, v) && g->vertices[v].last_set && !s->live[v])
            s->needed[v] = FOR_STEP;
    }
    s->needed[g->rates] = FOR_RATES;
    influence_propagate(g, false, accepts_flags, s->needed);
}

static bool feeds_rates(const reaction_splitter *s, size_t v)
{
    const edge_list *feeds = &s->g.vertices[v].successors;
    for (size_t i = 0; i < feeds->count; i++)
        if (s->needed[feeds->to[i]] & FOR_RATES)
            return true;
    return false;
}

static ir_lvalue copy_lvalue(const reaction_splitter *s, const ir_var *var,
                             const ir_expr *const index[2]);

static const ir_expr *copy_expr(const reaction_splitter *s, const ir_expr *x)
{
    if (!x || !(x->arg[0] || x->op == OP_READ))
        return x;
    if (x->op == OP_READ)
        return make_read(s->l, x->span, copy_lvalue(s, x->var, x->arg));
    ir_expr *copy = ARENA_NEW(&s->l->model->memory, ir_expr, 1);
    *copy = *x;
    for (int i = 0; i < 3; i++)
        copy->arg[i] = copy_expr(s, x->arg[i]);
    return copy;
}

static ir_lvalue copy_lvalue(const reaction_splitter *s, const ir_var *var,
                             const ir_expr *const index[2])
{
    const substitution *substitute = &s->substitutions[var->id];
    bool replaced = substitute->var && !(s->for_rates && s->live[var->id]);
    ir_lvalue lvalue = {replaced ? substitute->var : var,
                        {substitute->index[0], substitute->index[1]}};
    for (int i = 0; i < var->rank; i++)
        lvalue.index[substitute->added_rank + i] = copy_expr(s, index[i]);
    return lvalue;
}

static const ir_var *copy_var(lowering *l, const ir_var *var, int rank, const size_t extent[2])
{
    ir_var *copy = scope_add_temporary(l, var->name, var->span, VAR_LOCAL, rank);
    copy->varies = var->varies;
    symbol_set_extents(l, l->by_id[copy->id], extent[0], extent[1]);
    return copy;
}

/* The rates read a draw made inside loops, so it is stored for each iteration. */
static void store_nested_draw(reaction_splitter *s, const ir_var *var,
                              const enclosing_statement *enclosing)
{
    lowering *l = s->l;
    const ir_stmt *loops[2];
    int count = 0;
    bool possible = !enclosing->live;
    for (; enclosing && possible; enclosing = enclosing->outer) {
        const ir_stmt *loop = enclosing->stmt;
        if (loop->kind != STMT_FOR)
            continue;
        possible =
            count + var->rank < 2 && loop->first->op == OP_NUMBER && loop->last->op == OP_NUMBER;
        if (possible)
            loops[count++] = loop;
    }
    substitution *substitute = &s->substitutions[var->id];
    substitute->var = var;
    if (!possible) {
        diagnostics_add_error(l->d, var->span,
                              "`%s` is drawn once per step, but the reactions that read it are "
                              "evaluated again after each event; draw it before this `if` or loop",
                              var->name);
        return;
    }
    size_t extent[2] = {var->extent[0], count == 1 ? var->extent[0] : var->extent[1]};
    for (int i = 0; i < count; i++) {
        const ir_stmt *loop = loops[count - 1 - i];
        double skipped = loop->first->number - 1;
        extent[i] = (size_t)(loop->last->number - skipped);
        substitute->index[i] = make_op(l, OP_SUB, var->span, make_read(l, var->span, loop->lvalue),
                                       make_number(l, var->span, skipped), NULL);
    }
    substitute->added_rank = count;
    substitute->var = copy_var(l, var, var->rank + count, extent);
    block_add_zeros(l, &s->prologue, substitute->var);
}

static void prepare_target(reaction_splitter *s, const ir_var *var,
                           const enclosing_statement *enclosing)
{
    if (s->for_rates || var->kind != VAR_LOCAL || s->substitutions[var->id].var)
        return;
    if (s->live[var->id])
        s->substitutions[var->id].var = copy_var(s->l, var, var->rank, var->extent);
    else if (s->g.vertices[var->id].nested && feeds_rates(s, var->id))
        store_nested_draw(s, var, enclosing);
}

static bool belongs_to_block(const reaction_splitter *s, const ir_stmt *stmt)
{
    if (stmt->kind == STMT_REACTION)
        return s->for_rates;
    return s->needed[stmt->lvalue.var->id] & (s->for_rates ? FOR_RATES : FOR_STEP);
}

/* The rates see only a drawn local's last value, so it may not change after they have read it. */
static void check_no_write_after_read(reaction_splitter *s, const ir_expr *x, const ir_stmt *reader)
{
    if (!x)
        return;
    const vertex *v =
        x->op == OP_READ && x->var->id < s->g.time ? &s->g.vertices[x->var->id] : NULL;
    if (v && v->drawn && x->var->kind == VAR_LOCAL &&
        v->last_setter->span.offset > reader->span.offset)
        diagnostics_add_error(
            s->l->d, v->last_setter->span,
            "this changes `%s` before any reaction runs, though line %u reads it earlier; "
            "give the new value a name of its own",
            x->var->name, x->span.line);
    for (int i = 0; i < 3; i++)
        check_no_write_after_read(s, x->arg[i], reader);
}

static ir_block copy_block(reaction_splitter *s, ir_block block,
                           const enclosing_statement *enclosing)
{
    ir_block result = {0};
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *original = &block.stmts[i];
        ir_stmt copy = *original;
        if (copy.kind == STMT_FOR || copy.kind == STMT_IF) {
            enclosing_statement inner = {original, enclosing, enclosing && enclosing->live};
            inner.live |= copy.kind == STMT_IF && s->live[s->next_branch++];
            const enclosing_statement *within =
                get_innermost_statement(original) == original ? &inner : enclosing;
            copy.body = copy_block(s, copy.body, within);
            copy.else_body = copy_block(s, copy.else_body, within);
            if (!copy.body.count && !copy.else_body.count)
                continue;
        } else if (!belongs_to_block(s, original)) {
            continue;
        } else if (copy.kind != STMT_REACTION) {
            prepare_target(s, copy.lvalue.var, enclosing);
            copy.lvalue = copy_lvalue(s, copy.lvalue.var, copy.lvalue.index);
        }
        if (s->for_rates)
            check_no_write_after_read(s, copy.value, original);
        const ir_expr **parts[] = {&copy.value,
                                   &copy.distribution.arg[0],
                                   &copy.distribution.arg[1],
                                   &copy.distribution.arg[2],
                                   &copy.distribution.lower,
                                   &copy.distribution.upper};
        for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
            *parts[k] = copy_expr(s, *parts[k]);
        block_add(s->l, &result, copy);
    }
    return result;
}

static void warn_of_order(const reaction_splitter *s)
{
    const influence *g = &s->g;
    for (size_t v = 0; v < g->time; v++) {
        const ir_var *state =
            s->needed[v] & FOR_RATES ? find_state_set_later(g, &g->vertices[v]) : NULL;
        if (state && !g->vertices[state->id].reacts &&
            g->vertices[state->id].last_setter->span.offset > influence_get_var(g, v)->span.offset)
            diagnostics_add_notice(
                s->l->d, influence_get_var(g, v)->span, true,
                "`%s` follows `%s`, so the reactions see it as it is after line %u; "
                "move this below that line",
                influence_get_var(g, v)->name, state->name,
                g->vertices[state->id].last_setter->span.line);
    }
}

void split_reactions(lowering *l, ir_span heading)
{
    ir_model *model = l->model;
    reaction_splitter s = {.l = l, .g = influence_new(l)};
    influence_add_block(&s.g, model->step);
    if (!s.g.vertices[s.g.rates].last_set) {
        diagnostics_add_error(l->d, heading,
                              "this block has no reaction, such as `S -> I at RATE`; use `step`");
        return;
    }
    s.live = ARENA_NEW(&l->d->scratch, unsigned, s.g.count);
    s.needed = ARENA_NEW(&l->d->scratch, unsigned, s.g.count);
    s.substitutions = ARENA_NEW(&l->d->scratch, substitution, s.g.count);
    classify_locals(&s);
    warn_of_order(&s);

    s.next_branch = s.g.rates + 1;
    ir_block step = copy_block(&s, model->step, NULL);
    s.for_rates = true;
    s.next_branch = s.g.rates + 1;
    model->reactions = copy_block(&s, model->step, NULL);
    model->step = s.prologue;
    for (size_t i = 0; i < step.count; i++)
        block_add(l, &model->step, step.stmts[i]);
}
