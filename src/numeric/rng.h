/* A key's scalar random stream, which GSL's samplers can draw from. */
#pragma once

#include <gsl/gsl_rng.h>
#include <stdbool.h>

#include "runtime/core/key.h"

/* It points into itself, so start it where it will stay. */
typedef struct {
    gsl_rng gsl;
    uint64_t state[4];
    double spare; /* normal draws come in pairs */
    bool has_spare;
} rng;

void rng_start(rng *r, sk_key key);

double rng_uniform(rng *r); /* never 0 or 1 */
double rng_normal(rng *r);
sk_key rng_key(rng *r);
