/* One kernel function as a list of operations, each after its arguments. Equal operations are
 * shared and constants are folded. Branches are masks, so loops are the only control flow.
 *
 * The list is cut into stages, at loops and at draws. A stage computes what all particles share,
 * then makes one pass over the block's vectors. */
#pragma once

#include "graph/core/primitives.h"
#include "ir/ir.h"

/* Beyond the IR's OP_NUMBER and its arithmetic. */
enum {
    NODE_INPUT = OP_COUNT, /* `input` */
    NODE_BROADCAST,        /* a shared value, in every lane */
    NODE_CALL,             /* `function` of the arguments */
    NODE_SELECT,
    /* Masks. */
    NODE_LESS,
    NODE_LESS_EQUAL,
    NODE_EQUAL,
    NODE_AND,
    NODE_OR,
    NODE_NOT,
    /* The rest are never shared, but for loads with no store between them. */
    NODE_LOAD,
    NODE_STORE,
    NODE_DRAW,        /* a whole block, from `sampler` */
    NODE_RANDOM,      /* one vector from `sampler`, inside an event loop */
    NODE_PARAMETER,   /* a parameter, from the caller: the fields of sk_prior */
    NODE_CHECK,       /* (failing mask, check id, values...) */
    NODE_CHECK_INDEX, /* (failing mask, check id, index, extent) */
    NODE_LOOP,        /* (first, last); its value is the index */
    /* A loop that each vector leaves when no lane continues. A back end may first run `network`, if
     * there is one, on the arrays that the arguments load from: (states, terms, time left). */
    NODE_EVENTS,
    NODE_CONTINUE, /* (mask, check id of the event limit) */
    NODE_END,
    NODE_OP_COUNT
};

/* On a graph, dt is distinguished from the time. */
enum { VARIES_MEMORY = 32, VARIES_DT = 64, NODE_MAX_ARGS = 8 };

typedef struct graph_array {
    graph_array_id id;
    size_t size;
    unsigned varies;
    bool read_only;
    const double *table;
    unsigned version; /* counts stores */
    bool live;
    size_t offset; /* of a temporary in the scratch memory, or the number of a table */
    struct graph_array *next;
} graph_array;

typedef struct graph_loop {
    struct graph_loop *outer;
    bool closed;
} graph_loop;

typedef struct node {
    struct graph *graph;
    int op;
    size_t id, stage;
    unsigned varies;
    bool mask, live;
    int arity;
    struct node *arg[NODE_MAX_ARGS];
    double number;
    double time_scale; /* of a load: see program.time_scales */
    union {
        graph_input_id input;
        graph_function_id function;
        graph_sampler_id sampler;
        unsigned primitive; /* whichever of those applies */
    };
    const struct float32_network *network;
    graph_array *array;
    size_t first, count; /* the elements that a load or store may touch */
    const graph_loop *loop;
    ir_span span; /* of the statement that made it */
    struct node *next_in_bucket;
} node;

typedef struct graph {
    arena *memory;
    node **nodes, **buckets;
    size_t count, stage, limit, last_split;
    unsigned epoch; /* counts loop boundaries */
    graph_loop *loop;
    graph_array *arrays;
    ir_span span;
} graph;

/* Growing past `limit` nodes jumps to the arena's on_failure with GRAPH_TOO_LARGE. */
enum { GRAPH_TOO_LARGE = 2 };
graph *graph_new(arena *memory, size_t limit);

node *graph_number(graph *g, double value);
node *graph_boolean(graph *g, bool value);
node *graph_input(graph *g, graph_input_id input);
/* Arithmetic, masks and selection. Arguments past the operation's own are NULL. */
node *graph_op(int op, node *a, node *b, node *c);
node *graph_call(graph_function_id function, int arity, node *const *args);

graph_array *graph_array_new(graph *g, graph_array_id id, size_t size, unsigned varies);
graph_array *graph_table(graph *g, const double *values, size_t size);
/* The index counts from 0, and lies in [first, first + count). */
node *graph_load(graph_array *array, node *index, size_t first, size_t count);
void graph_store(graph_array *array, node *index, size_t first, size_t count, node *value);

node *graph_draw(graph *g, graph_sampler_id sampler, int arity, node *const *args);
/* SAMPLER_UNIFORM or SAMPLER_EXPONENTIAL, inside an event loop. */
node *graph_random(graph *g, graph_sampler_id sampler);
/* Any other operation that has an effect. */
node *graph_effect(graph *g, int op, int arity, node *const *args);

/* Begins a new stage if this one has grown long, which keeps the C compiler's time linear. */
void graph_split_long_stage(graph *g);

/* With NULL bounds, an event loop. */
node *graph_loop_begin(graph *g, node *first, node *last);
void graph_loop_end(graph *g);

/* Marks what the function's effects need. `needed`, if not NULL, limits the stores to `array` that
 * count, and gains the elements that are loaded; the result says whether it gained any. */
bool graph_mark_live(graph *g, const graph_array *array, bool *needed);

static inline bool is_number(const node *n)
{
    return n->op == OP_NUMBER;
}

static inline bool is_value(const node *n, double value)
{
    return is_number(n) && n->number == value;
}

static inline bool is_transcendental(const node *n)
{
    return n->op == NODE_CALL || n->op == OP_POW || (n->op >= OP_EXP && n->op <= OP_LOG1P) ||
           (n->op >= OP_SIN && n->op <= OP_LGAMMA);
}

static inline bool is_vector(const node *n)
{
    return n->varies & VARIES_PARTICLE;
}
