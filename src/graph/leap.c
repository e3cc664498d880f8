/* Euler-multinomial steps. */
#include "graph/core/formula.h"
#include "graph/network.h"

enum { DRAW_SIZE = 20 };

/* The reactions in order of the state that they decrement. Group i is positions first[i] to
 * first[i + 1] - 1. */
typedef struct {
    lookup_table reaction, first, slot, check_id, births;
} exit_table;

static exit_table group_by_source(graph_builder *b, const network *net)
{
    size_t states = b->model->state_count;
    lookup_table *by_source = ARENA_NEW(&b->program->memory, lookup_table, states);
    exit_table e = {0};
    for (size_t j = 0; j < net->count; j++) {
        double source = net->source.values[j];
        lookup_push(b, source < 0 ? &e.births : &by_source[(size_t)source], (double)j);
    }
    for (size_t slot = 0; slot < states; slot++) {
        if (!by_source[slot].count)
            continue;
        lookup_push(b, &e.first, (double)e.reaction.count);
        lookup_push(b, &e.slot, (double)slot);
        size_t check_id = (size_t)net->check_id.values[(size_t)by_source[slot].values[0]];
        b->set.graph->span = b->program->checks[check_id - 1].span;
        lookup_push(b, &e.check_id, build_check_id(b, FAULT_NOT_INTEGER, 0, NULL)->number);
        for (size_t i = 0; i < by_source[slot].count; i++)
            lookup_push(b, &e.reaction, by_source[slot].values[i]);
    }
    lookup_push(b, &e.first, (double)e.reaction.count);
    return e;
}

typedef struct {
    network *net;
    exit_table exits;
    node *dt;
    cells *counts;      /* by reaction */
    cells *suffix_sums; /* by position: the hazard of that exit and the later ones of its group */
} leap_step;

static node *get_hazard(graph_builder *b, leap_step *step, node *position)
{
    return network_get_rate(b, step->net, lookup_get(&step->exits.reaction, position));
}

static void set_count(graph_builder *b, leap_step *step, node *position, node *count)
{
    cell_write(&b->set, cell_at(step->counts, lookup_get(&step->exits.reaction, position)), count);
}

static node *draw_binomial(node *n, node *p)
{
    return graph_draw(n->graph, SAMPLER_BINOMIAL, 2, (node *[]){n, p});
}

/* Draws how many leave the state, then splits them among its exits. */
static void draw_exits(graph_builder *b, leap_step *step, node *group)
{
    node *first = lookup_get(&step->exits.first, group);
    node *last = add_constant(lookup_get(&step->exits.first, add_constant(group, 1)), -1);
    cell total = cell_new(&b->set, VARIES_PARTICLE, number(group, 0));
    for (loop_builder r = repeat_begin_range(&b->set, first, last, 2); repeat_next(&r);) {
        node *position = sub(add(first, last), r.index);
        cell_add(&b->set, total, get_hazard(b, step, position));
        cell_write(&b->set, cell_at(step->suffix_sums, position), cell_read(&b->set, total));
    }

    node *slot = lookup_get(&step->exits.slot, group);
    node *source_count = cell_read(&b->set, network_get_state(b, slot));
    build_check(b, is_exact_count(source_count), lookup_get(&step->exits.check_id, group), 2,
                (node *[]){source_count, slot});
    node *probability = negate(build_expm1(mul(cell_read(&b->set, total), negate(step->dt))));
    cell remaining =
        cell_new(&b->set, VARIES_PARTICLE,
                 draw_binomial(select_or_default(is_exact_count(source_count), source_count, 0),
                               probability));

    for (loop_builder r = repeat_begin_range(&b->set, first, add_constant(last, -1), DRAW_SIZE);
         repeat_next(&r);) {
        node *suffix_sum = cell_read(&b->set, cell_at(step->suffix_sums, r.index));
        node *fraction = select_or_default(is_positive(suffix_sum),
                                           divide(get_hazard(b, step, r.index), suffix_sum), 0);
        node *count = draw_binomial(cell_read(&b->set, remaining), fraction);
        set_count(b, step, r.index, count);
        cell_write(&b->set, remaining, sub(cell_read(&b->set, remaining), count));
    }
    set_count(b, step, last, cell_read(&b->set, remaining));
}

void build_leap(graph_builder *b)
{
    leap_step step = {.net = network_new(b, true), .dt = graph_input(b->set.graph, INPUT_DT)};
    network_build_rates(b, step.net);
    step.exits = group_by_source(b, step.net);
    step.counts = cells_new_temporary(&b->set, step.net->count, VARIES_PARTICLE);
    step.suffix_sums = cells_new_temporary(&b->set, step.exits.reaction.count, VARIES_PARTICLE);

    size_t groups = step.exits.slot.count;
    double group_size = DRAW_SIZE * (1 + (double)step.exits.reaction.count / (double)(groups + 1));
    for (loop_builder r = repeat_begin_count(&b->set, groups, group_size); repeat_next(&r);)
        draw_exits(b, &step, r.index);
    for (loop_builder r = repeat_begin_count(&b->set, step.exits.births.count, DRAW_SIZE);
         repeat_next(&r);) {
        node *reaction = lookup_get(&step.exits.births, r.index);
        distribution births = {.kind = DISTRIBUTION_POISSON,
                               .arg = {mul(network_get_rate(b, step.net, reaction), step.dt)}};
        cell_write(&b->set, cell_at(step.counts, reaction),
                   distribution_build_draw(&births, distribution_build_is_valid(&births)));
    }
    network_apply(b, step.net, step.counts, b->states);
}
