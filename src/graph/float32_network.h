/* A small reaction network whose rates can be computed in 32-bit lanes. */
#pragma once

#include "graph/network.h"

typedef enum {
    FLOAT32_INTEGER, /* the constant operand[0] */
    FLOAT32_TERM,    /* element operand[0] of `terms` */
    FLOAT32_COUNT,   /* the current value of counts[operand[0]] */
    /* The operands are indices of earlier operations. */
    FLOAT32_ADD,
    FLOAT32_SUB,
    FLOAT32_MUL,
    FLOAT32_DIV
} float32_op;

typedef struct {
    float32_op op;
    int operand[2];
} float32_operation;

/* A state that some reaction changes. */
typedef struct {
    size_t slot;
    bool is_read; /* by a rate */
} float32_count;

typedef struct {
    int reaction, count_index, delta;
} float32_change;

typedef struct float32_network {
    float32_operation *operations;
    int *rates; /* by reaction: an index in `operations` */
    float32_count *counts;
    float32_change *changes;
    cells *terms; /* the values that no event changes */
    size_t operation_count, reaction_count, count_count, change_count, term_count;
    size_t node_count; /* the graph nodes that the rates consist of */
} float32_network;

/* Returns NULL if the network is unsuitable. The states must be in memory. Also fills
 * net->self_limiting. */
MUST_CHECK const float32_network *float32_network_build(graph_builder *b, network *net);
