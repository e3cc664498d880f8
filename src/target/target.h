/* What an algorithm works on: a prior, and a likelihood with the estimators to choose among. */
#pragma once

#include "base/pool.h"
#include "likelihood/evaluator.h"
#include "target/prior.h"

/* Everything is borrowed. */
typedef struct {
    const prior *prior;
    likelihood_evaluator likelihood;
    estimator_set estimators;
    pool *threads; /* for the algorithm's own arithmetic; may be NULL */
} target;
