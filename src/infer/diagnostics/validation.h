/* Validates an estimator against its reference.
 *
 * Every estimator is unbiased, but one may reach only one mode of the hidden path. Almost all its
 * estimates are then too low, with little noise to show it. */
#pragma once

#include "target/point_evaluator.h"

enum { VALIDATION_POINT_COUNT = 48 };

typedef struct {
    const double *const *values; /* VALIDATION_POINT_COUNT sets, which may be the same */
    size_t estimator_index, particles;
    double run_cost; /* of the sampling that depends on it; the check takes a small part */
} validation_query;

/* Whether the estimates are clearly below the reference's. */
MUST_CHECK bool validate_estimator(point_evaluator *e, const validation_query *query, rng *r,
                                   bool *falls_short, skua_error *err);

/* The same for the target's first estimator, at one set of values. It takes some 300 small filters
 * and 40 ms more. */
MUST_CHECK bool validate_estimator_at(const target *t, const double *values, sk_key key,
                                      bool *falls_short, skua_error *err);
