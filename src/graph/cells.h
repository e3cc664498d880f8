/* Variables on a graph. An element lives in a node while its index is known, and goes to memory
 * only for a loop that is not unrolled or an index that is computed. */
#pragma once

#include "graph/core/graph.h"

typedef struct cells {
    graph_array *array;
    node **known; /* by element; NULL where only memory has it */
    bool *is_dirty;
    struct cells *next;
} cells;

typedef struct {
    graph *graph;
    cells *all;
    bool flat; /* unroll every loop and use no temporary memory, so the graph is straight-line code
                */
} cell_set;

/* The element `index`, counting from 0, which is one of `count` from `first`. */
typedef struct {
    cells *cells;
    node *index;
    size_t first, count;
} cell;

cells *cells_new(cell_set *set, graph_array *array);
/* A temporary. What is read before it is written is arbitrary. */
cells *cells_new_temporary(cell_set *set, size_t size, unsigned varies);
/* Notes that memory holds `value` throughout. */
void cells_assume(cells *c, node *value);

cell cell_at(cells *c, node *index);
/* A temporary of one element. */
cell cell_new(cell_set *set, unsigned varies, node *value);
node *cell_read(const cell_set *set, cell element);
void cell_write(const cell_set *set, cell element, node *value);
void cell_add(const cell_set *set, cell element, node *term);

/* Stores the dirty elements and invalidates the known ones, as a loop boundary requires. */
void cells_flush(const cell_set *set);

/* A loop that is unrolled if it is small. The body reads r.index:
 *     for (loop_builder r = repeat_begin_range(set, first, last, size); repeat_next(&r);) */
typedef struct {
    const cell_set *set;
    node *first, *last, *index;
    bool unrolled;
} loop_builder;

loop_builder repeat_begin_range(const cell_set *set, node *first, node *last, double body_size);
/* Over 0 to count - 1. */
loop_builder repeat_begin_count(const cell_set *set, size_t count, double body_size);
bool repeat_next(loop_builder *r);
