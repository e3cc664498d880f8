/* Evaluates batches of likelihoods on a pool of threads. */
#pragma once

#include "base/pool.h"
#include "likelihood/evaluator.h"

/* Divides each batch among a pool's threads, or keeps it on the caller's where the counted cost of
 * earlier batches says that waking them would cost more. */
typedef struct threaded_evaluator threaded_evaluator;

/* Borrows `threads`, which may be NULL. */
MUST_CHECK threaded_evaluator *threaded_evaluator_new(likelihood source, pool *threads,
                                                      skua_error *err);
void threaded_evaluator_free(threaded_evaluator *e); /* accepts NULL */
likelihood_evaluator threaded_evaluator_interface(threaded_evaluator *e);
