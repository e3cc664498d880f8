/* Builds nodes with constant folding and hash-consing, and finds the live ones. */
#include "graph/core/graph.h"

#include <assert.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

enum { BUCKET_COUNT = 1 << 12, MAX_STAGE_NODES = 600, SMALL_GRAPH_NODES = 600 };

graph *graph_new(arena *memory, size_t limit)
{
    graph *g = ARENA_NEW(memory, graph, 1);
    *g = (graph){
        .memory = memory, .limit = limit, .buckets = ARENA_NEW(memory, node *, BUCKET_COUNT)};
    return g;
}

static node *append_node(graph *g, const node *prototype)
{
    if (g->count == g->limit)
        longjmp(*g->memory->on_failure, GRAPH_TOO_LARGE);
    node *n = ARENA_NEW(g->memory, node, 1);
    *n = *prototype;
    n->graph = g;
    n->id = g->count;
    n->span = g->span;
    n->stage = g->stage;
    n->loop = g->loop;
    ARENA_PUSH(g->memory, g->nodes, g->count) = n;
    /* These take long to give their result. Ending the pass with one lets the processor overlap
     * it with the next vector's, at some cost in compiling. */
    g->stage +=
        is_vector(n) && n->op >= OP_EXP && n->op <= OP_LOG1P && g->count < SMALL_GRAPH_NODES;
    return n;
}

static node make_prototype(int op, int arity, node *const *args)
{
    node prototype = {.op = op, .arity = arity};
    for (int i = 0; i < arity; i++) {
        prototype.arg[i] = args[i];
        prototype.varies |= args[i]->varies;
    }
    return prototype;
}

static bool are_equivalent(const node *a, const node *b)
{
    bool same_number = (a->number == b->number && !signbit(a->number) == !signbit(b->number)) ||
                       (isnan(a->number) && isnan(b->number));
    return a->op == b->op && a->mask == b->mask && same_number && a->array == b->array &&
           !memcmp(a->arg, b->arg, sizeof a->arg) && a->primitive == b->primitive;
}

/* What all particles share is computed as soon as its arguments are, which lifts it out of loops.
 */
static void schedule_early(node *n)
{
    n->stage = 0;
    n->loop = NULL;
    for (int i = 0; i < n->arity; i++) {
        if (n->arg[i]->stage >= n->stage) {
            n->stage = n->arg[i]->stage;
            n->loop = n->arg[i]->loop;
        }
    }
}

static node *intern_node(graph *g, const node *prototype)
{
    uint64_t hash =
        XXH3_64bits_withSeed(prototype->arg, sizeof prototype->arg, (uint64_t)prototype->op) ^
        XXH3_64bits(&prototype->number, sizeof prototype->number);
    node **bucket = &g->buckets[hash % BUCKET_COUNT];
    for (node *n = *bucket; n; n = n->next_in_bucket)
        if (are_equivalent(n, prototype) && !(n->loop && n->loop->closed))
            return n;
    node *n = append_node(g, prototype);
    if (!is_vector(n) && (!n->array || n->array->read_only))
        schedule_early(n);
    n->next_in_bucket = *bucket;
    *bucket = n;
    return n;
}

node *graph_number(graph *g, double value)
{
    return intern_node(g, &(node){.op = OP_NUMBER, .number = value});
}

node *graph_boolean(graph *g, bool value)
{
    return intern_node(g, &(node){.op = OP_NUMBER, .number = value, .mask = true});
}

node *graph_input(graph *g, graph_input_id input)
{
    static const node types[INPUT_COUNT] = {
        [INPUT_TIME] = {.varies = VARIES_TIME},
        [INPUT_DT] = {.varies = VARIES_DT},
        [INPUT_AT_MEANS] = {.varies = VARIES_MEMORY, .mask = true},
        [INPUT_COVARIATE_MISSING] = {.varies = VARIES_TIME | VARIES_MEMORY, .mask = true},
        [INPUT_IS_PARTICLE] = {.varies = VARIES_PARTICLE, .mask = true}};
    node prototype = types[input];
    prototype.op = NODE_INPUT;
    prototype.input = input;
    return intern_node(g, &prototype);
}

static node *fold_constants(int op, node *a, node *b)
{
    double arg[3] = {a->number, b ? b->number : 0, 0};
    if (op == NODE_LESS)
        return graph_boolean(a->graph, arg[0] < arg[1]);
    if (op == NODE_LESS_EQUAL)
        return graph_boolean(a->graph, arg[0] <= arg[1]);
    if (op == NODE_EQUAL)
        return graph_boolean(a->graph, arg[0] == arg[1]);
    if (op == NODE_NOT)
        return graph_boolean(a->graph, arg[0] == 0);
    return graph_number(a->graph, ir_op_apply((ir_op)op, arg));
}

static bool are_complementary(const node *a, const node *b)
{
    return (a->op == NODE_NOT && a->arg[0] == b) || (b->op == NODE_NOT && b->arg[0] == a);
}

static node *simplify_logic(bool absorbing_value, node *a, node *b)
{
    if (are_complementary(a, b) || is_value(a, absorbing_value) || is_value(b, absorbing_value))
        return graph_boolean(a->graph, absorbing_value);
    if (is_number(a) || a == b)
        return b;
    return is_number(b) ? a : NULL;
}

static bool is_power_of_two(const node *n)
{
    int exponent;
    return is_number(n) && frexp(n->number, &exponent) == 0.5 && isnormal(1 / n->number);
}

/* Only rules that leave every result as it was. */
static node *simplify_operation(int op, node *a, node *b, node *c)
{
    switch (op) {
    case NODE_SELECT:
        return b == c || is_value(a, 1) ? b : is_value(a, 0) ? c : NULL;
    case NODE_AND:
    case NODE_OR:
        return simplify_logic(op == NODE_OR, a, b);
    default:
        break;
    }
    if (is_number(a) && (!b || is_number(b)))
        return fold_constants(op, a, b);
    if (!b)
        return (op == OP_NEG || op == NODE_NOT) && a->op == op ? a->arg[0] : NULL;
    switch (op) {
    case OP_ADD:
        return is_value(a, 0) ? b : is_value(b, 0) ? a : NULL;
    case OP_SUB:
        return is_value(b, 0) ? a : NULL;
    case OP_MUL:
        return is_value(a, 1) ? b : is_value(b, 1) ? a : NULL;
    case OP_DIV:
        return is_power_of_two(b) ? graph_op(OP_MUL, a, graph_number(a->graph, 1 / b->number), NULL)
                                  : NULL;
    case OP_POW:
        return is_value(b, 1) ? a : is_value(b, 2) ? graph_op(OP_MUL, a, a, NULL) : NULL;
    default:
        return NULL;
    }
}

node *graph_op(int op, node *a, node *b, node *c)
{
    node *simplified = simplify_operation(op, a, b, c);
    if (simplified)
        return simplified;
    node prototype = make_prototype(op, c ? 3 : b ? 2 : 1, (node *[]){a, b, c});
    prototype.mask = op >= NODE_LESS;
    return intern_node(a->graph, &prototype);
}

node *graph_call(graph_function_id function, int arity, node *const *args)
{
    node prototype = make_prototype(NODE_CALL, arity, args);
    prototype.function = function;
    return intern_node(args[0]->graph, &prototype);
}

graph_array *graph_array_new(graph *g, graph_array_id id, size_t size, unsigned varies)
{
    graph_array *array = ARENA_NEW(g->memory, graph_array, 1);
    *array = (graph_array){.id = id, .size = size, .varies = varies, .next = g->arrays};
    g->arrays = array;
    return array;
}

graph_array *graph_table(graph *g, const double *values, size_t size)
{
    graph_array *array = graph_array_new(g, ARRAY_INTERNAL, size, 0);
    array->table = values;
    array->read_only = true;
    return array;
}

static node make_access_prototype(int op, graph_array *array, node *index, size_t first,
                                  size_t count)
{
    node prototype = make_prototype(op, 1, &index);
    prototype.array = array;
    prototype.varies |= array->varies | (array->read_only ? 0 : VARIES_MEMORY);
    prototype.first = is_number(index) ? (size_t)index->number : first;
    prototype.count = is_number(index) ? 1 : count;
    return prototype;
}

node *graph_load(graph_array *array, node *index, size_t first, size_t count)
{
    graph *g = index->graph;
    if (array->table && is_number(index))
        return graph_number(g, array->table[(size_t)index->number]);
    node prototype = make_access_prototype(NODE_LOAD, array, index, first, count);
    if (!array->read_only)
        prototype.number = array->version + g->epoch;
    return intern_node(g, &prototype);
}

void graph_store(graph_array *array, node *index, size_t first, size_t count, node *value)
{
    node prototype = make_access_prototype(NODE_STORE, array, index, first, count);
    prototype.arg[prototype.arity++] = value;
    array->version++;
    append_node(index->graph, &prototype);
}

node *graph_draw(graph *g, graph_sampler_id sampler, int arity, node *const *args)
{
    node prototype = {
        .op = NODE_DRAW, .sampler = sampler, .arity = arity, .varies = VARIES_PARTICLE};
    bool needs_new_stage = false;
    for (int i = 0; i < arity; i++) {
        node broadcast = {
            .op = NODE_BROADCAST, .arity = 1, .arg = {args[i]}, .varies = VARIES_PARTICLE};
        prototype.arg[i] = is_vector(args[i]) ? args[i] : intern_node(g, &broadcast);
        needs_new_stage |= prototype.arg[i]->stage == g->stage;
    }
    /* A draw opens its stage, and needs its arguments for the whole block. */
    g->stage += needs_new_stage;
    return append_node(g, &prototype);
}

node *graph_random(graph *g, graph_sampler_id sampler)
{
    assert(sampler == SAMPLER_UNIFORM || sampler == SAMPLER_EXPONENTIAL);
    return append_node(
        g,
        &(node){.op = NODE_RANDOM, .sampler = sampler, .varies = VARIES_MEMORY | VARIES_PARTICLE});
}

node *graph_effect(graph *g, int op, int arity, node *const *args)
{
    node prototype = make_prototype(op, arity, args);
    prototype.varies |= VARIES_MEMORY | (op == NODE_CONTINUE ? VARIES_PARTICLE : 0);
    return append_node(g, &prototype);
}

void graph_split_long_stage(graph *g)
{
    if (g->count - g->last_split < MAX_STAGE_NODES)
        return;
    g->last_split = g->count;
    g->stage++;
}

node *graph_loop_begin(graph *g, node *first, node *last)
{
    graph_loop *loop = ARENA_NEW(g->memory, graph_loop, 1);
    loop->outer = g->loop;
    g->loop = loop;
    g->stage++;
    g->epoch++;
    node prototype =
        make_prototype(first ? NODE_LOOP : NODE_EVENTS, first ? 2 : 0, (node *[]){first, last});
    prototype.varies = VARIES_INDEX;
    return append_node(g, &prototype);
}

void graph_loop_end(graph *g)
{
    g->loop->closed = true;
    g->loop = g->loop->outer;
    g->stage++;
    g->epoch++;
    append_node(g, &(node){.op = NODE_END});
}

static bool has_effect(const node *n, const graph_array *array, const bool *needed)
{
    if (n->op != NODE_STORE)
        return n->op > NODE_STORE;
    if (needed && n->array == array)
        return memchr(needed + n->first, true, n->count) != NULL;
    return n->array->id != ARRAY_INTERNAL || n->array->live;
}

bool graph_mark_live(graph *g, const graph_array *array, bool *needed)
{
    bool has_new_elements = false;
    /* In a loop, a load can make a later store matter. */
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t id = g->count; id-- > 0;) {
            node *n = g->nodes[id];
            if (!n->live && !has_effect(n, array, needed))
                continue;
            n->live = true;
            for (int i = 0; i < n->arity; i++)
                n->arg[i]->live = true;
            if (n->op != NODE_LOAD)
                continue;
            changed |= !n->array->live;
            n->array->live = true;
            if (needed && n->array == array && memchr(needed + n->first, false, n->count)) {
                memset(needed + n->first, true, n->count);
                changed = has_new_elements = true;
            }
        }
    }
    return has_new_elements;
}
