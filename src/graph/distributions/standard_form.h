/* sk_standard_form, on a graph. */
#pragma once

#include "graph/core/graph.h"

typedef struct {
    node *location, *scale, *shape[2];
    int shape_count;
} standard_form;
