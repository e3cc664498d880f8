/* Discontinuous operations on time, made insensitive to floating-point rounding. Each equals the
 * ordinary operation where no argument is computed from `t` or `dt`. */
#pragma once

#include "graph/builder.h"

/* Fills program.time_scales. */
void rounding_find_time_scales(program *p);

/* `op` is from OP_LT to OP_NE. Values that differ only by rounding are equal. */
condition rounding_compare(graph_builder *b, ir_op op, node *x, node *y);
/* The multiple of `unit` that differs from x only by rounding, or else x. */
node *rounding_snap(graph_builder *b, node *x, double unit);
/* mod(x, y), which is 0 where x differs from a multiple of y only by rounding. */
node *rounding_mod(graph_builder *b, node *x, node *y);
