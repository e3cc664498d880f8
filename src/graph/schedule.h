/* Where each of a function's operations runs, and where values are spilled between stages. */
#pragma once

#include "graph/program.h"

/* How often a value that all particles share is computed. */
typedef enum { PER_CALL, PER_PROPOSAL, PER_FIT, PHASE_COUNT } phase;

typedef struct {
    bool needed[PHASE_COUNT];
    bool is_on_hot_path; /* needed when no check fails */
    phase phase;
    /* In memory: an earlier phase's result, or a vector that a later stage reads. */
    bool is_spilled;
    size_t slot; /* in that phase's results, or a row of scratch memory */
    const node *next_in_stage;
} placement;

typedef struct {
    const graph *graph;
    placement *placements; /* by node */
    const node **stages;   /* the first node of each */
    size_t vector_rows, scalar_count;
} schedule;

/* `results` counts the slots that earlier phases fill, over all functions. */
schedule schedule_function(arena *memory, const program_function *f, sk_function_id id,
                           size_t results[PHASE_COUNT]);
