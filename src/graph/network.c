/* Tabulates the reactions, and factors their rates so that shared coefficients are hoisted. */
#include "graph/network.h"

#include "graph/core/formula.h"

void lookup_push(graph_builder *b, lookup_table *table, double value)
{
    ARENA_PUSH(&b->program->memory, table->values, table->count) = value;
}

node *lookup_get(lookup_table *table, node *index)
{
    if (!table->array)
        table->array = graph_table(index->graph, table->values, table->count);
    return graph_load(table->array, index, 0, table->count);
}

cell network_get_state(graph_builder *b, node *slot)
{
    return cell_at(b->states, slot);
}

node *network_get_rate(graph_builder *b, const network *net, node *reaction)
{
    return cell_read(&b->set, cell_at(net->rates, reaction));
}

/* A reaction under a condition that is false may name an element that does not exist. */
static void list_change(graph_builder *b, network *net, size_t first, const ir_change *change)
{
    cell element = build_element(b, change->state.var, change->state.index, b->set.graph->span);
    double slot = element.index->number, delta = build_expression(b, change->count)->number;
    if (!(slot >= (double)element.first && slot < (double)(element.first + element.count)))
        return;
    for (size_t i = first; i < net->slot.count; i++) {
        if (net->slot.values[i] == slot) {
            net->delta.values[i] += delta;
            return;
        }
    }
    lookup_push(b, &net->reaction, (double)net->count);
    lookup_push(b, &net->slot, slot);
    lookup_push(b, &net->delta, delta);
}

static void list_reaction(graph_builder *b, network *net, const ir_stmt *s)
{
    size_t first = net->slot.count;
    b->set.graph->span = s->span;
    for (size_t i = 0; i < s->change_count; i++)
        list_change(b, net, first, &s->changes[i]);
    double source = -1;
    for (size_t i = first; i < net->slot.count; i++)
        if (net->delta.values[i] < 0)
            source = net->slot.values[i];
    lookup_push(b, &net->source, source);
    lookup_push(b, &net->check_id, build_check_id(b, FAULT_NEGATIVE, 0, NULL)->number);
    lookup_push(b, &net->rate_check_id, build_check_id(b, FAULT_RATE, 0, NULL)->number);
    net->count++;
}

static void list_block(graph_builder *b, network *net, ir_block block)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        if (s->kind == STMT_REACTION) {
            list_reaction(b, net, s);
        } else if (s->kind == STMT_IF) {
            list_block(b, net, s->body);
            list_block(b, net, s->else_body);
        } else if (s->kind == STMT_FOR) {
            node *first = build_expression(b, s->first), *last = build_expression(b, s->last);
            for (loop_builder r = repeat_begin_range(&b->set, first, last, 0); repeat_next(&r);) {
                b->bound[s->lvalue.var->id] = r.index;
                list_block(b, net, s->body);
            }
        }
    }
}

network *network_new(graph_builder *b, bool per_capita)
{
    network *net = ARENA_NEW(&b->program->memory, network, 1);
    net->per_capita = per_capita;
    b->set.flat = true;
    list_block(b, net, b->model->reactions);
    b->set.flat = false;
    net->self_limiting = ARENA_NEW(&b->program->memory, bool, net->count);
    net->rates = cells_new_temporary(&b->set, net->count, VARIES_PARTICLE);
    return net;
}

void network_build_rates(graph_builder *b, network *net)
{
    net->next = cell_new(&b->set, VARIES_INDEX, graph_number(b->set.graph, 0));
    b->network = net;
    build_block(b, b->model->reactions);
    b->network = NULL;
}

enum { MAX_FACTORS = 8 };

/* A rate as a coefficient that all particles share, times and over what they do not. */
typedef struct {
    node *coefficient, *factor[MAX_FACTORS];
    bool divides[MAX_FACTORS];
    int count;
} factored_rate;

/* `capacity` is how many factors this term may become. */
static void factor_rate(factored_rate *p, node *n, bool divides, int capacity)
{
    if (!is_vector(n)) {
        p->coefficient = divides ? divide(p->coefficient, n) : mul(p->coefficient, n);
    } else if ((n->op == OP_MUL || n->op == OP_DIV) && !divides && capacity > 1 &&
               n->loop == n->graph->loop) {
        int before = p->count;
        factor_rate(p, n->arg[0], false, capacity - 1);
        factor_rate(p, n->arg[1], n->op == OP_DIV, capacity - (p->count - before));
    } else {
        p->divides[p->count] = divides;
        p->factor[p->count++] = n;
    }
}

static int find_factor(const factored_rate *p, const node *factor)
{
    for (int i = 0; i < p->count; i++)
        if (p->factor[i] == factor && !p->divides[i])
            return i;
    return -1;
}

static node *multiply_factors(const factored_rate *p, int excluded)
{
    node *result = p->coefficient;
    for (int i = 0; i < p->count; i++)
        if (i != excluded)
            result = p->divides[i] ? divide(result, p->factor[i]) : mul(result, p->factor[i]);
    return result;
}

/* Dividing a factor out leaves a hazard that particles often share. */
static node *build_per_capita_rate(const factored_rate *p, node *source, node *source_count)
{
    int position = find_factor(p, source_count);
    if (position >= 0 && is_number(source) && source->number >= 0)
        return multiply_factors(p, position);
    node *rate = multiply_factors(p, -1);
    return select_value(
        less_than(source, 0), rate,
        select_or_default(greater_than(source_count, 0), divide(rate, source_count), 0));
}

void build_reaction(graph_builder *b, const ir_stmt *s)
{
    network *net = b->network;
    node *index = cell_read(&b->set, net->next), *expression = build_expression(b, s->value);
    cell_write(&b->set, net->next, add_constant(index, 1));
    factored_rate p = {.coefficient = number(index, 1)};
    factor_rate(&p, expression, false, MAX_FACTORS);
    node *rate = multiply_factors(&p, -1), *source = lookup_get(&net->source, index);
    node *source_count = cell_read(&b->set, network_get_state(b, source));
    if (is_number(index))
        net->self_limiting[(size_t)index->number] = find_factor(&p, source_count) >= 0;

    node *check_id = lookup_get(&net->rate_check_id, index);
    if (b->function == SK_DERIVATIVE) {
        /* The solver's trial points stray a rounding error below 0. */
        build_check(b, mask_and(greater_than(rate, -1e-6), less_than(rate, INFINITY)), check_id, 1,
                    &rate);
    } else if (net->per_capita) {
        build_check(b, is_non_negative(rate), check_id, 1, &rate);
        rate = build_per_capita_rate(&p, source, source_count);
        rate = select_or_default(greater_or_equal(rate, 0), rate, 0);
    }
    cell_write(&b->set, cell_at(net->rates, index), select_or_default(b->active, rate, 0));
}

void network_apply(graph_builder *b, network *net, cells *amounts, cells *totals)
{
    for (loop_builder r = repeat_begin_count(&b->set, net->slot.count, 3); repeat_next(&r);) {
        node *amount = cell_read(&b->set, cell_at(amounts, lookup_get(&net->reaction, r.index)));
        cell_add(&b->set, cell_at(totals, lookup_get(&net->slot, r.index)),
                 mul(amount, lookup_get(&net->delta, r.index)));
    }
}
