/* Draws states and observations from a model. */
#pragma once

#include "filter/ssm.h"

typedef struct simulator simulator;

typedef struct {
    const double *values;
    sk_key key;
    size_t runs;
    /* The first `known_rows` rows take their states from `path` (rows x states), and only their
     * observations are drawn. The process continues from the last of them, or from `initial`. */
    const double *path;
    size_t known_rows;
    double *states;       /* runs x rows x states, or NULL */
    double *observations; /* runs x rows x columns, or NULL; missing cells are drawn too */
    /* At the data's rows, an index out of range is no error: in `observe` it makes the cells that
     * read it missing, and elsewhere it is a fault of the run. */
    bool tolerates_bad_index;
    /* Or NULL. Each state whose flag is set takes its new value after the last of the data's rows.
     */
    const bool *state_is_set;
    const double *new_states;
    text *fault; /* or NULL. A run is NaN from its first invalid argument on */
} simulation;

MUST_CHECK simulator *simulator_new(const ssm *s, skua_error *err);
void simulator_free(simulator *sim); /* accepts NULL */
MUST_CHECK bool simulator_run(simulator *sim, const simulation *job, skua_error *err);
