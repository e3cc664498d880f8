/* Builds the dependency graph, with a vertex for each variable and each `if`, and propagates flags
 * over it with a worklist. */
#include "lang/influence.h"

#define NO_VERTEX SIZE_MAX

static size_t add_vertex(influence *g)
{
    ARENA_PUSH(&g->l->d->scratch, g->vertices, g->count) = (vertex){0};
    return g->count - 1;
}

influence influence_new(lowering *l)
{
    influence g = {.l = l};
    for (size_t i = 0; i < l->model->var_count; i++)
        add_vertex(&g);
    g.time = add_vertex(&g);
    g.randomness = add_vertex(&g);
    g.rates = add_vertex(&g);
    return g;
}

const ir_var *influence_get_var(const influence *g, size_t v)
{
    return v < g->time ? g->l->model->vars[v] : NULL;
}

bool influence_is_branch(const influence *g, size_t v)
{
    return v > g->rates;
}

static void add_edge(influence *g, size_t from, size_t to)
{
    if (from == NO_VERTEX || from == to)
        return;
    vertex *source = &g->vertices[from], *target = &g->vertices[to];
    if (source->successors.count && source->successors.to[source->successors.count - 1] == to)
        return;
    if (!source->first_read)
        source->first_read = g->position;
    ARENA_PUSH(&g->l->d->scratch, source->successors.to, source->successors.count) = to;
    ARENA_PUSH(&g->l->d->scratch, target->predecessors.to, target->predecessors.count) = from;
}

static void add_read_edges(influence *g, const ir_expr *x, size_t to)
{
    if (!x)
        return;
    if (x->op == OP_READ)
        add_edge(g, x->var->id, to);
    else if (x->op == OP_TIME || x->op == OP_DT)
        add_edge(g, g->time, to);
    for (int i = 0; i < 3; i++)
        add_read_edges(g, x->arg[i], to);
}

static void add_statements(influence *g, ir_block block, size_t branch, bool nested);

static void add_statement(influence *g, const ir_stmt *s, size_t branch, bool nested)
{
    if (s->kind == STMT_FOR) {
        add_statements(g, s->body, branch, true);
        return;
    }
    size_t to = s->kind == STMT_IF         ? add_vertex(g)
                : s->kind == STMT_REACTION ? g->rates
                                           : s->lvalue.var->id;
    vertex *target = &g->vertices[to];
    if (!target->first_set) {
        target->first_set = g->position;
        target->nested = nested;
    }
    target->last_set = g->position;
    target->last_setter = s;
    target->drawn |= s->kind == STMT_DRAW;
    for (int i = 0; i < STMT_OPERAND_COUNT; i++)
        add_read_edges(g, get_statement_operand(s, i), to);
    add_edge(g, branch, to);
    if (s->kind == STMT_DRAW)
        add_edge(g, g->randomness, to);
    for (size_t i = 0; i < s->change_count; i++) {
        g->vertices[s->changes[i].state.var->id].reacts = true;
        add_edge(g, g->rates, s->changes[i].state.var->id);
    }
    add_statements(g, s->body, to, true);
    add_statements(g, s->else_body, to, true);
}

/* The loops of `let a[1..n] = 0` are part of the statement, and do not enclose it. */
static void add_statements(influence *g, ir_block block, size_t branch, bool nested)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        g->position += !nested;
        add_statement(g, get_innermost_statement(s), branch, nested);
    }
}

void influence_add_block(influence *g, ir_block block)
{
    add_statements(g, block, NO_VERTEX, false);
}

void influence_propagate(const influence *g, bool forward, const bool *accepts_flags,
                         unsigned *flags)
{
    size_t *stack = ARENA_NEW(&g->l->d->scratch, size_t, g->count), height = 0;
    bool *is_on_stack = ARENA_NEW(&g->l->d->scratch, bool, g->count);
    for (size_t v = 0; v < g->count; v++) {
        is_on_stack[v] = flags[v] != 0;
        if (is_on_stack[v])
            stack[height++] = v;
    }
    while (height) {
        size_t v = stack[--height];
        is_on_stack[v] = false;
        const edge_list *next = forward ? &g->vertices[v].successors : &g->vertices[v].predecessors;
        for (size_t i = 0; i < next->count; i++) {
            size_t w = next->to[i];
            if ((accepts_flags && !accepts_flags[w]) || !(flags[v] & ~flags[w]))
                continue;
            flags[w] |= flags[v];
            if (!is_on_stack[w])
                stack[height++] = w;
            is_on_stack[w] = true;
        }
    }
}
