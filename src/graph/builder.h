/* Turns the IR's blocks into one function's graph. */
#pragma once

#include "graph/distribution.h"
#include "graph/program.h"

#include "graph/cells.h"

typedef struct {
    program *program;
    const ir_model *model;
    sk_function_id function;
    program_function *result;
    cell_set set;
    cells *states, *values, *covariates, *columns, *input, *output, *log_priors;
    cells **local_cells; /* by variable: a local's or a constant's elements */
    node **bound;        /* by variable: a loop's index, or a local that is assigned once */
    node *active;        /* the lanes that take the branch being built */
    /* The lanes whose branch depends on a missing cell. All their results are NaN. */
    node *undefined_lanes;
    /* Whether the row lacks a covariate that only missing cells would need. */
    node *is_missing_allowed;
    cell index_failed; /* in SK_GENERATE: 1 once an index has been out of range */
    cells *log_weight;
    struct network *network;
} graph_builder;

typedef struct {
    node *is_true, *is_false; /* masks; neither is set for NaN */
} condition;

/* expression.c */
node *build_expression(graph_builder *b, const ir_expr *e);
node *build_time(graph_builder *b);
/* Whether NaN at this row means a missing value, not a fault. */
node *build_is_missing_allowed(graph_builder *b);
condition build_condition(graph_builder *b, const ir_expr *e);
cell build_element(graph_builder *b, const ir_var *var, const ir_expr *const *index, ir_span span);
/* Roughly how many operations it becomes, with loops of unknown length taken `trip_count` times. */
double estimate_expression_size(const ir_expr *e, double trip_count);
double estimate_range_length(const ir_expr *first, const ir_expr *last, double fallback);

/* statement.c */
void build_block(graph_builder *b, ir_block block);
/* The number by which a kernel reports a failed check at the current statement. */
node *build_check_id(graph_builder *b, fault_kind kind, ir_distribution_kind distribution_kind,
                     const char *name);
/* Fails the active lanes that are not `valid`. Values past `count` are reported as 0. */
void build_check(graph_builder *b, node *valid, node *check_id, int count, node *const *values);

/* network.c, then one file for each way to run it. */
void build_reaction(graph_builder *b, const ir_stmt *s);
void build_events(graph_builder *b);
void build_leap(graph_builder *b);
void build_derivative(graph_builder *b);
