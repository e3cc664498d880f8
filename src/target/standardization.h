/* Where a prior puts a parameter's unbounded coordinate, given the parameters that it reads. */
#pragma once

#include "numeric/rng.h"
#include "runtime/declare.h"

/* A typical value and spread. They need only be smooth in the prior's arguments: the sampler is
 * exact with any, and efficient if (coordinate - location) / scale hardly depends on them. */
typedef struct {
    double location, scale;
} standardization;

/* The scale is NaN where the arguments are invalid. */
standardization standardize_prior(const sk_prior *distribution);

/* The distribution of (coordinate - location) / scale, in the limit of a small scale. */
double get_limiting_log_density(const sk_prior *distribution, double z);
double draw_limiting(const sk_prior *distribution, rng *r);
