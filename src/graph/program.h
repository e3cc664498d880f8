/* A model as graphs, one for each function of a kernel. */
#pragma once

#include "graph/core/graph.h"
#include "runtime/abi.h"

typedef enum {
    VARIANT_STOCHASTIC,
    VARIANT_DETERMINISTIC, /* each draw at its mean, and reactions as an ODE */
    VARIANT_GAUSSIAN       /* the caller supplies the noise, for the Kalman and twisted filters */
} program_variant;

typedef enum {
    FAULT_ARGUMENTS, /* the distribution's arguments, then its bounds */
    FAULT_DENSITY,   /* the log density, the observation */
    FAULT_CONDITION,
    FAULT_RATE,        /* the rate */
    FAULT_NEGATIVE,    /* the value, the state's slot */
    FAULT_NOT_INTEGER, /* the value, the state's slot */
    FAULT_EVENTS,
    FAULT_INDEX /* the index, the extent */
} fault_kind;

typedef struct {
    fault_kind kind;
    ir_span span;
    ir_distribution_kind distribution;
    const char *name; /* of the variable concerned */
} runtime_check;

typedef struct {
    graph *graph; /* NULL if the variant lacks it */
    const graph_array *states, *output;
    size_t noise_count; /* the standard normals that it takes */
    unsigned varies;    /* what its results vary with */
} program_function;

/* Why a model is not Gaussian, or not linear. `reason` is NULL if it is. */
typedef struct {
    const char *reason;
    ir_span span;
} unsupported_reason;

typedef struct {
    /* DISTRIBUTION_COUNT for a `logdensity`, whose argument is the density. */
    ir_distribution_kind kind;
    const node *arg[3];
    const node *limit[3]; /* the lanes that make it, and its bounds */
    ir_span span;
} observation;

typedef struct {
    arena memory;
    const ir_model *model;
    program_variant variant;
    program_function functions[SK_FUNCTION_COUNT];
    runtime_check *checks;
    size_t check_count;
    bool *assigned_once; /* by variable */
    /* By variable. For a clock, which is assigned only sums of constant multiples of `t` and `dt`,
     * the largest multiplier. Otherwise 0 or NaN. */
    double *time_scales;
    bool *is_state_live; /* by slot: whether it can affect a draw or a weight */

    /* For VARIANT_GAUSSIAN. */
    unsupported_reason twisting_unsupported, kalman_unsupported, unimodality_unproven;
    bool linear_dynamics;
    observation *observations; /* on the graph of SK_OBSERVE */
    size_t observation_count;
} program;

MUST_CHECK program *program_build(const ir_model *model, program_variant variant, skua_error *err);
void program_free(program *p); /* accepts NULL */

/* Fills kalman_unsupported, unimodality_unproven and linear_dynamics. */
void program_find_linearity(program *p);

/* Keeps the first reason that is found. */
void unsupported_reason_record(unsupported_reason *o, const char *reason, ir_span span);
