/* The flow-insensitive dependency graph of a model's variables. */
#pragma once

#include "lang/lower.h"

typedef struct {
    size_t *to;
    size_t count;
} edge_list;

typedef struct {
    edge_list successors, predecessors;
    /* Counted in the outermost statements of the blocks added, from 1; 0 for never. */
    size_t first_set, last_set, first_read;
    const ir_stmt *last_setter;
    bool drawn, nested, reacts;
} vertex;

/* The vertices are the variables by id, then the three below, then one for each `if`. */
typedef struct {
    lowering *l;
    vertex *vertices;
    size_t count, position;
    size_t time, randomness, rates;
} influence;

influence influence_new(lowering *l);
void influence_add_block(influence *g, ir_block block);
/* NULL for a vertex that is not a variable. */
const ir_var *influence_get_var(const influence *g, size_t v);
bool influence_is_branch(const influence *g, size_t v);

/* Propagates `flags` along the edges to a fixed point, into each vertex for which `accepts_flags`
 * is set (NULL for all). */
void influence_propagate(const influence *g, bool forward, const bool *accepts_flags,
                         unsigned *flags);
