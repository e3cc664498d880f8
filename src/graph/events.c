/* Gillespie's direct method, with the lanes of a vector in lockstep. */
#include "graph/core/formula.h"
#include "graph/float32_network.h"

typedef struct {
    lookup_table slot, check_id;
} decremented_states;

/* With `unguarded`, only those that a reaction can take below 0 while its rate stays valid. */
static decremented_states list_decremented(graph_builder *b, const network *net, bool unguarded)
{
    decremented_states list = {0};
    bool *listed = ARENA_NEW(&b->program->memory, bool, b->model->state_count);
    for (size_t i = 0; i < net->slot.count; i++) {
        size_t reaction = (size_t)net->reaction.values[i], slot = (size_t)net->slot.values[i];
        bool guarded = net->self_limiting[reaction] && net->delta.values[i] == -1 &&
                       net->source.values[reaction] == (double)slot;
        if (net->delta.values[i] >= 0 || listed[slot] || (unguarded && guarded))
            continue;
        listed[slot] = true;
        lookup_push(b, &list.slot, (double)slot);
        lookup_push(b, &list.check_id, net->check_id.values[reaction]);
    }
    return list;
}

static void check_not_below_zero(graph_builder *b, const network *net, bool unguarded)
{
    decremented_states list = list_decremented(b, net, unguarded);
    for (loop_builder r = repeat_begin_count(&b->set, list.slot.count, 6); repeat_next(&r);) {
        node *slot = lookup_get(&list.slot, r.index);
        node *value = cell_read(&b->set, network_get_state(b, slot));
        build_check(b, greater_or_equal(value, 0), lookup_get(&list.check_id, r.index), 2,
                    (node *[]){value, slot});
    }
}

/* Element j is the sum of the rates before reaction j. */
static cells *accumulate_rates(graph_builder *b, const network *net)
{
    cells *sums = cells_new_temporary(&b->set, net->count + 1, VARIES_PARTICLE);
    node *zero = graph_number(b->set.graph, 0);
    cell_write(&b->set, cell_at(sums, zero), zero);
    for (loop_builder r = repeat_begin_count(&b->set, net->count, 2); repeat_next(&r);) {
        node *sum =
            add(cell_read(&b->set, cell_at(sums, r.index)), network_get_rate(b, net, r.index));
        cell_write(&b->set, cell_at(sums, add_constant(r.index, 1)), sum);
    }
    return sums;
}

/* A rate that is NaN or infinite shows in the total. In unrolled code the C compiler moves the
 * search for the invalid rate to the branch that reports it. */
static void check_rates(graph_builder *b, network *net, node *total)
{
    cell min_rate = cell_new(&b->set, VARIES_PARTICLE, number(total, 0));
    cell check_id = cell_new(&b->set, VARIES_PARTICLE, build_check_id(b, FAULT_RATE, 0, NULL));
    cell invalid_rate = cell_new(&b->set, VARIES_PARTICLE, total);
    for (loop_builder r = repeat_begin_count(&b->set, net->count, 2); repeat_next(&r);) {
        node *rate = network_get_rate(b, net, r.index), *valid = is_non_negative(rate);
        node *pair[] = {rate, cell_read(&b->set, min_rate)};
        cell_write(&b->set, min_rate, graph_call(FUNCTION_CLAMP_UPPER, 2, pair));
        cell_write(&b->set, invalid_rate,
                   select_value(valid, cell_read(&b->set, invalid_rate), rate));
        cell_write(&b->set, check_id,
                   select_value(valid, cell_read(&b->set, check_id),
                                lookup_get(&net->rate_check_id, r.index)));
    }
    node *is_valid =
        mask_and(greater_or_equal(cell_read(&b->set, min_rate), 0), less_than(total, INFINITY));
    build_check(b, is_valid, cell_read(&b->set, check_id), 1,
                (node *[]){cell_read(&b->set, invalid_rate)});
}

static void fire_reaction(graph_builder *b, network *net, cells *sums, node *target)
{
    for (loop_builder r = repeat_begin_count(&b->set, net->slot.count, 2); repeat_next(&r);) {
        node *reaction = lookup_get(&net->reaction, r.index);
        node *from = cell_read(&b->set, cell_at(sums, reaction));
        node *to = cell_read(&b->set, cell_at(sums, add_constant(reaction, 1)));
        node *fires = less(target, to);
        if (!is_value(from, 0))
            fires = mask_and(fires, mask_not(less(target, from)));
        cell state = network_get_state(b, lookup_get(&net->slot, r.index));
        node *value = cell_read(&b->set, state);
        cell_write(&b->set, state,
                   select_value(fires, add(value, lookup_get(&net->delta, r.index)), value));
    }
}

static void copy_states(graph_builder *b, cells *from, cells *to)
{
    for (loop_builder r = repeat_begin_count(&b->set, b->model->state_count, 2); repeat_next(&r);)
        cell_write(&b->set, cell_at(to, r.index), cell_read(&b->set, cell_at(from, r.index)));
}

static void build_event(graph_builder *b, network *net, cell time_left)
{
    graph *g = b->set.graph;
    /* In a pass of their own, these overlap from one vector to the next. */
    node *exponential = graph_random(g, SAMPLER_EXPONENTIAL);
    node *uniform = graph_random(g, SAMPLER_UNIFORM);
    g->stage++;

    network_build_rates(b, net);
    cells *sums = accumulate_rates(b, net);
    node *total = cell_read(&b->set, cell_at(sums, graph_number(g, (double)net->count)));
    check_rates(b, net, total);
    node *left = cell_read(&b->set, time_left), *has_event = less(exponential, mul(left, total));
    cell_write(&b->set, time_left,
               select_or_default(has_event, sub(left, divide(exponential, total)), 0));
    fire_reaction(b, net, sums, select_or_default(has_event, mul(uniform, total), INFINITY));
    check_not_below_zero(b, net, true);
    graph_effect(g, NODE_CONTINUE, 2,
                 (node *[]){has_event, build_check_id(b, FAULT_EVENTS, 0, NULL)});
}

/* 32-bit lanes go first, if they can. They do not look for a count below 0. */
static void begin_loop(graph_builder *b, network *net, cell time_left)
{
    graph *g = b->set.graph;
    cells_flush(&b->set);
    const float32_network *float32 = float32_network_build(b, net);
    cells_flush(&b->set);
    if (!float32 || list_decremented(b, net, true).slot.count > 0) {
        graph_loop_begin(g, NULL, NULL);
        return;
    }
    const cells *arrays[] = {b->states, float32->terms, time_left.cells};
    node *args[3];
    for (int i = 0; i < 3; i++)
        args[i] = graph_load(arrays[i]->array, graph_number(g, 0), 0, 1);
    node *loop = graph_loop_begin(g, NULL, NULL);
    loop->network = float32;
    for (; loop->arity < 3; loop->arity++)
        loop->arg[loop->arity] = args[loop->arity];
}

void build_events(graph_builder *b)
{
    graph *g = b->set.graph;
    network *net = network_new(b, false);
    node *real = graph_input(g, INPUT_IS_PARTICLE);
    node *dt = graph_input(g, INPUT_DT);
    cell time_left = cell_new(&b->set, VARIES_PARTICLE, select_or_default(real, dt, 0));
    /* Scratch memory has a fixed stride, which saves the loop its address arithmetic. */
    cells *states = b->states;
    b->states = cells_new_temporary(&b->set, b->model->state_count, VARIES_PARTICLE);
    copy_states(b, states, b->states);

    begin_loop(b, net, time_left);
    build_event(b, net, time_left);
    cells_flush(&b->set);
    graph_loop_end(g);

    check_not_below_zero(b, net, false);
    copy_states(b, b->states, states);
    b->states = states;
}
