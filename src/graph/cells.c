/* A write-back cache of array elements, and loops that unroll when small. */
#include "graph/cells.h"

#include "graph/core/formula.h"

/* The maximum number of operations in an unrolled loop. */
enum { UNROLL_LIMIT = 600 };

cells *cells_new(cell_set *set, graph_array *array)
{
    arena *memory = set->graph->memory;
    cells *c = ARENA_NEW(memory, cells, 1);
    c->array = array;
    if (array->read_only)
        return c;
    c->known = ARENA_NEW(memory, node *, array->size);
    c->is_dirty = ARENA_NEW(memory, bool, array->size);
    c->next = set->all;
    set->all = c;
    return c;
}

void cells_assume(cells *c, node *value)
{
    for (size_t i = 0; i < c->array->size; i++)
        c->known[i] = value;
}

cells *cells_new_temporary(cell_set *set, size_t size, unsigned varies)
{
    cells *c = cells_new(set, graph_array_new(set->graph, ARRAY_INTERNAL, size, varies));
    if (set->flat)
        cells_assume(c, graph_number(set->graph, 0));
    return c;
}

cell cell_at(cells *c, node *index)
{
    return (cell){c, index, 0, c->array->size};
}

static void store_dirty(graph *g, cells *c, size_t first, size_t count, bool invalidate)
{
    for (size_t i = first; i < first + count; i++) {
        if (c->is_dirty[i])
            graph_store(c->array, graph_number(g, (double)i), i, 1, c->known[i]);
        c->is_dirty[i] = false;
        if (invalidate)
            c->known[i] = NULL;
    }
}

void cells_flush(const cell_set *set)
{
    for (cells *c = set->all; c; c = c->next)
        store_dirty(set->graph, c, 0, c->array->size, true);
}

/* A branch that is not taken may name an element that does not exist. */
static cell clamp_index(cell element)
{
    double offset = element.index->number - (double)element.first;
    if (is_number(element.index) && !(offset >= 0 && offset < (double)element.count))
        element.index = number(element.index, (double)element.first);
    return element;
}

static node *read_by_selection(const cell_set *set, cell element)
{
    node *value = number(element.index, 0);
    for (size_t i = element.first; i < element.first + element.count; i++) {
        node *candidate = cell_read(set, cell_at(element.cells, number(value, (double)i)));
        value = select_value(equals(element.index, (double)i), candidate, value);
    }
    return value;
}

node *cell_read(const cell_set *set, cell element)
{
    element = clamp_index(element);
    cells *c = element.cells;
    if (c->known && is_number(element.index)) {
        size_t i = (size_t)element.index->number;
        if (!c->known[i])
            c->known[i] = graph_load(c->array, element.index, i, 1);
        return c->known[i];
    }
    if (c->known && set->flat)
        return read_by_selection(set, element);
    if (c->known)
        store_dirty(set->graph, c, element.first, element.count, false);
    return graph_load(c->array, element.index, element.first, element.count);
}

void cell_write(const cell_set *set, cell element, node *value)
{
    element = clamp_index(element);
    cells *c = element.cells;
    if (!is_number(element.index)) {
        store_dirty(set->graph, c, element.first, element.count, true);
        graph_store(c->array, element.index, element.first, element.count, value);
        return;
    }
    size_t i = (size_t)element.index->number;
    c->is_dirty[i] |= c->known[i] != value;
    c->known[i] = value;
}

cell cell_new(cell_set *set, unsigned varies, node *value)
{
    cell element = cell_at(cells_new_temporary(set, 1, varies), number(value, 0));
    cell_write(set, element, value);
    return element;
}

void cell_add(const cell_set *set, cell element, node *term)
{
    cell_write(set, element, add(cell_read(set, element), term));
}

loop_builder repeat_begin_range(const cell_set *set, node *first, node *last, double body_size)
{
    double trip_count = last->number - first->number + 1;
    bool is_small = set->flat || trip_count <= 1 || trip_count * body_size <= UNROLL_LIMIT;
    return (loop_builder){set, first, last, NULL, is_number(first) && is_number(last) && is_small};
}

loop_builder repeat_begin_count(const cell_set *set, size_t count, double body_size)
{
    graph *g = set->graph;
    return repeat_begin_range(set, graph_number(g, 0), graph_number(g, (double)count - 1),
                              body_size);
}

bool repeat_next(loop_builder *r)
{
    if (r->unrolled) {
        r->index = r->index ? add_constant(r->index, 1) : r->first;
        return r->index->number <= r->last->number;
    }
    cells_flush(r->set);
    if (r->index) {
        graph_loop_end(r->set->graph);
        return false;
    }
    r->index = graph_loop_begin(r->set->graph, r->first, r->last);
    return true;
}
