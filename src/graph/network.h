/* The reactions of a model, with their loops written out as tables. */
#pragma once

#include "graph/builder.h"

/* A column of numbers that a graph can index. */
typedef struct {
    double *values;
    size_t count;
    graph_array *array;
} lookup_table;

void lookup_push(graph_builder *b, lookup_table *table, double value);
node *lookup_get(lookup_table *table, node *index);

typedef struct network {
    size_t count;
    /* By reaction: a state that it decrements, or -1, and the check ids of its state and its rate.
     */
    lookup_table source, check_id, rate_check_id;
    /* By net change of one state in one reaction. */
    lookup_table reaction, slot, delta;
    /* By reaction: whether it has rate 0 when its source is empty. */
    bool *self_limiting;

    bool per_capita; /* rates are divided by the size of the source, if there is one */
    cells *rates;
    cell next;
} network;

network *network_new(graph_builder *b, bool per_capita);
/* Fills `rates` from the states as they be accepted. Those of exact events are left unchecked. */
void network_build_rates(graph_builder *b, network *net);

node *network_get_rate(graph_builder *b, const network *net, node *reaction);
/* The state whose slot is `slot`. */
cell network_get_state(graph_builder *b, node *slot);
/* Adds to each of `totals` its changes times the reactions' `amounts`. */
void network_apply(graph_builder *b, network *net, cells *amounts, cells *totals);
