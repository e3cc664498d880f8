/* Reactions as an ODE. */
#include "graph/core/formula.h"
#include "graph/network.h"

/* Fills a temporary from `source`, so that the model's statements cannot change the original. */
static cells *copy_states(graph_builder *b, cells *source, bool clamp_rounding)
{
    size_t count = b->model->state_count;
    cells *copy = cells_new_temporary(&b->set, count, VARIES_PARTICLE);
    for (loop_builder r = repeat_begin_count(&b->set, count, 4); repeat_next(&r);) {
        node *value = cell_read(&b->set, cell_at(source, r.index));
        /* The solver overshoots an emptying state, and a power of the result would be NaN. */
        if (clamp_rounding)
            value = select_value(mask_and(less_than(value, 0), greater_than(value, -1e-6)),
                                 number(value, 0), value);
        cell_write(&b->set, cell_at(copy, r.index), value);
    }
    return copy;
}

void build_derivative(graph_builder *b)
{
    cells *current = b->states;
    /* The rates may read the step's locals, which come from the states as the step found them. */
    b->states = copy_states(b, b->input, false);
    build_block(b, b->model->step);
    b->states = copy_states(b, current, true);

    network *net = network_new(b, false);
    network_build_rates(b, net);
    for (loop_builder r = repeat_begin_count(&b->set, b->model->state_count, 1); repeat_next(&r);)
        cell_write(&b->set, cell_at(b->output, r.index), number(r.index, 0));
    network_apply(b, net, net->rates, b->output);
}
