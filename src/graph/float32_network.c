/* Rates suit 32-bit lanes if they are sums, products and quotients of the counts and of
 * non-negative terms. Nothing cancels in those, so a rate keeps its relative precision. Only
 * integers may be subtracted. */
#include "graph/float32_network.h"

#include <string.h>

#include "graph/core/formula.h"

/* A back end unrolls the network's loops, which must stay quick to compile. */
enum { MAX_REACTIONS = 64, MAX_CHANGES = 256, MAX_NODES = 600, MAX_TERMS = 128 };
/* So that no count outgrows a float in one step. */
enum { MAX_DELTA = 64 };
enum { UNSUITABLE = -1 };

typedef struct {
    bool depends_on_counts, is_integer, is_translated;
    int operation;
} node_properties;

typedef struct {
    graph_builder *b;
    float32_network *result;
    int *count_of_slot;          /* from 1; 0 for a state that no reaction changes */
    node_properties *properties; /* by node */
    node *terms[MAX_TERMS];
} translation;

static bool list_changes(translation *t, const network *net)
{
    arena *memory = &t->b->program->memory;
    float32_network *result = t->result;
    t->count_of_slot = ARENA_NEW(memory, int, t->b->model->state_count);
    for (size_t i = 0; i < net->slot.count; i++) {
        size_t slot = (size_t)net->slot.values[i];
        if (fabs(net->delta.values[i]) > MAX_DELTA)
            return false;
        if (!t->count_of_slot[slot]) {
            ARENA_PUSH(memory, result->counts, result->count_count) = (float32_count){.slot = slot};
            t->count_of_slot[slot] = (int)result->count_count;
        }
        ARENA_PUSH(memory, result->changes, result->change_count) = (float32_change){
            (int)net->reaction.values[i], t->count_of_slot[slot] - 1, (int)net->delta.values[i]};
    }
    return result->count_count > 0 && net->count <= MAX_REACTIONS && net->slot.count <= MAX_CHANGES;
}

/* Builds the rates once more, as straight-line code on the states before the first event. */
static bool build_flat_rates(graph_builder *b, network *net, node **rates)
{
    graph *g = b->set.graph;
    graph_builder flat_builder = *b;
    network copy = *net;
    size_t vars = b->model->var_count, first = g->count;
    flat_builder.local_cells =
        memcpy(ARENA_NEW(g->memory, cells *, vars), b->local_cells, vars * sizeof(cells *));
    flat_builder.set.flat = true;
    copy.rates = cells_new_temporary(&flat_builder.set, net->count, VARIES_PARTICLE);
    network_build_rates(&flat_builder, &copy);
    for (size_t j = 0; j < net->count; j++)
        rates[j] = network_get_rate(&flat_builder, &copy, graph_number(g, (double)j));
    for (size_t id = first; id < g->count; id++)
        if (g->nodes[id]->op == NODE_STORE || g->nodes[id]->op == NODE_LOOP)
            return false;
    return true;
}

static void find_properties(translation *t)
{
    const graph *g = t->b->set.graph;
    t->properties = ARENA_NEW(g->memory, node_properties, g->count);
    for (size_t id = 0; id < g->count; id++) {
        const node *n = g->nodes[id];
        node_properties *p = &t->properties[id];
        bool is_count =
            n->op == NODE_LOAD && n->array == t->b->states->array && t->count_of_slot[n->first];
        p->depends_on_counts = is_count;
        p->is_integer = is_count || n->op == OP_ADD || n->op == OP_SUB ||
                        (is_number(n) && n->number == floor(n->number) && fabs(n->number) < 1e6);
        for (int i = 0; i < n->arity; i++) {
            p->depends_on_counts |= t->properties[n->arg[i]->id].depends_on_counts;
            p->is_integer &= t->properties[n->arg[i]->id].is_integer;
        }
    }
}

/* This and the next three functions return an operation's index, or UNSUITABLE. */
static int add_operation(translation *t, float32_op op, int first, int second)
{
    if (op >= FLOAT32_ADD && (first == UNSUITABLE || second == UNSUITABLE))
        return UNSUITABLE;
    ARENA_PUSH(&t->b->program->memory, t->result->operations, t->result->operation_count) =
        (float32_operation){op, {first, second}};
    return (int)t->result->operation_count - 1;
}

static int add_term(translation *t, node *value)
{
    if (t->result->term_count == MAX_TERMS)
        return UNSUITABLE;
    t->terms[t->result->term_count] = value;
    return add_operation(t, FLOAT32_TERM, (int)t->result->term_count++, 0);
}

static int translate_node(translation *t, node *n);

static int translate_new_node(translation *t, node *n)
{
    node_properties p = t->properties[n->id];
    if (is_number(n) && p.is_integer)
        return add_operation(t, FLOAT32_INTEGER, (int)n->number, 0);
    if (!p.depends_on_counts)
        return add_term(t, n);
    if (n->op == NODE_LOAD && p.is_integer) {
        int index = t->count_of_slot[n->first] - 1;
        t->result->counts[index].is_read = true;
        return add_operation(t, FLOAT32_COUNT, index, 0);
    }
    if (n->op == NODE_SELECT && !t->properties[n->arg[0]->id].depends_on_counts &&
        is_value(n->arg[2], 0)) {
        int indicator = add_term(t, select_or_default(n->arg[0], number(n, 1), 0));
        return add_operation(t, FLOAT32_MUL, indicator, translate_node(t, n->arg[1]));
    }
    static const float32_op arithmetic[] = {[OP_ADD] = FLOAT32_ADD,
                                            [OP_SUB] = FLOAT32_SUB,
                                            [OP_MUL] = FLOAT32_MUL,
                                            [OP_DIV] = FLOAT32_DIV};
    if (n->op < OP_ADD || n->op > OP_DIV)
        return UNSUITABLE;
    bool may_cancel = n->op == OP_SUB;
    for (int i = 0; i < 2; i++)
        may_cancel |= is_number(n->arg[i]) && n->arg[i]->number < 0;
    int first = may_cancel && !p.is_integer ? UNSUITABLE : translate_node(t, n->arg[0]);
    if (first == UNSUITABLE)
        return UNSUITABLE;
    return add_operation(t, arithmetic[n->op], first, translate_node(t, n->arg[1]));
}

static int translate_node(translation *t, node *n)
{
    node_properties *p = &t->properties[n->id];
    if (!p->is_translated)
        p->operation = ++t->result->node_count < MAX_NODES ? translate_new_node(t, n) : UNSUITABLE;
    p->is_translated = true;
    return p->operation;
}

const float32_network *float32_network_build(graph_builder *b, network *net)
{
    float32_network *result = ARENA_NEW(&b->program->memory, float32_network, 1);
    translation t = {.b = b, .result = result};
    node *rates[MAX_REACTIONS];
    if (!list_changes(&t, net) || !build_flat_rates(b, net, rates))
        return NULL;
    find_properties(&t);
    for (size_t j = 0; j < net->count; j++) {
        int rate = translate_node(&t, rates[j]);
        if (rate == UNSUITABLE)
            return NULL;
        ARENA_PUSH(&b->program->memory, result->rates, result->reaction_count) = rate;
    }
    result->terms = cells_new_temporary(&b->set, result->term_count + 1, VARIES_PARTICLE);
    for (size_t i = 0; i < result->term_count; i++)
        cell_write(&b->set, cell_at(result->terms, graph_number(b->set.graph, (double)i)),
                   t.terms[i]);
    return result;
}
