/* Random valid models. Each is generated as a tree and formatted as text, so the tree is
 * independent of the front end. */
#pragma once

#include <gsl/gsl_rng.h>

#include "base/text.h"
#include "ir/ir.h"

enum { RANDOM_MAX_VARS = 400, RANDOM_MAX_SIZE = 40, RANDOM_COLUMNS = 4 };

/* A statement's span.length says how it is written. */
enum { WRITTEN_ASSIGNMENT, WRITTEN_LET, WRITTEN_SLICE /* a loop as `x[k in 1..n] = ...` */ };

typedef struct {
    arena memory;
    ir_var *vars[RANDOM_MAX_VARS];
    size_t var_count;
    ir_dynamics dynamics;
    double max_dt; /* or 0 for one step per gap */
    ir_block declare, initial, step, observe;
    const ir_var *covariate, *counter, *columns;
    text source;
} random_model;

/* A `step` model draws only into states, each at most once a step, so its path shows every draw. */
void random_model_make(random_model *m, gsl_rng *rng, ir_dynamics dynamics);
void random_model_write(random_model *m);
void random_model_free(random_model *m);
