/* Runs a random model's tree as the manual says, one particle at a time. */
#pragma once

#include "random_model.h"

enum { REFERENCE_MAX_ITEMS = 1000 };

typedef struct {
    double of[RANDOM_MAX_VARS][RANDOM_MAX_SIZE];
} interpreter_values;

typedef struct {
    double rate;
    double *state[3], count[3];
    size_t changes;
} reference_reaction;

typedef struct {
    const random_model *model;
    gsl_rng *rng;
    interpreter_values values;
    double t, dt, loglik;
    double jitter; /* a relative error, of random sign, put on each result that may be rounded */

    /* If not NULL, a draw into a state takes its value from here. These count such draws, and add
     * up their standardised values and the squares of those. */
    const interpreter_values *outcome;
    double draws, sum, squares;

    bool finding_rates;
    double held[REFERENCE_MAX_ITEMS];
    reference_reaction reactions[REFERENCE_MAX_ITEMS];
    size_t held_count, reaction_count;
} reference_interpreter;

void reference_run(reference_interpreter *p, ir_block block);
/* One step of `reactions`, of length p->dt. */
void reference_run_reactions(reference_interpreter *p);
