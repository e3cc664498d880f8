/* What a graph takes from its back end, by id: inputs, arrays, special functions and samplers. */
#pragma once

typedef enum {
    INPUT_TIME,
    INPUT_DT,
    INPUT_AT_MEANS,          /* mask: sk_call.at_means */
    INPUT_COVARIATE_MISSING, /* mask: sk_call.covariate_missing */
    INPUT_IS_PARTICLE,       /* mask: the lane holds a particle, not padding */
    INPUT_COUNT
} graph_input_id;

/* An array is internal (a constant table or a temporary), or is one of sk_call's. */
typedef enum {
    ARRAY_INTERNAL,
    ARRAY_VALUES,
    ARRAY_LOG_PRIORS,
    ARRAY_COVARIATES,
    ARRAY_OBSERVED,
    ARRAY_STATES,
    ARRAY_INPUT,
    ARRAY_OUTPUT,
    ARRAY_LOG_WEIGHT,
    ARRAY_COUNT
} graph_array_id;

/* Pure functions. A log mass is the log probability of an interval, at location 0 and scale 1. */
typedef enum {
    FUNCTION_ERFC,               /* (x) */
    FUNCTION_LOG_RISING,         /* (a, n): lgamma(a + n) - lgamma(a) */
    FUNCTION_CLAMP_UPPER,        /* (x, bound): the minimum, which need not propagate NaN */
    FUNCTION_NORMAL_LOG_MASS,    /* (lower, upper) */
    FUNCTION_STUDENT_T_LOG_MASS, /* (df, lower, upper) */
    FUNCTION_GAMMA_LOG_MASS,     /* (shape, lower, upper) */
    FUNCTION_BETA_LOG_MASS,      /* (a, b, lower, upper) */
    FUNCTION_COUNT
} graph_function_id;

/* The continuous samplers have location 0 and scale 1. */
typedef enum {
    SAMPLER_UNIFORM,
    SAMPLER_EXPONENTIAL,
    SAMPLER_CAUCHY,
    SAMPLER_NORMAL,
    SAMPLER_NORMAL_BETWEEN,    /* (lower, upper) */
    SAMPLER_STUDENT_T,         /* (df) */
    SAMPLER_STUDENT_T_BETWEEN, /* (df, lower, upper) */
    SAMPLER_GAMMA,             /* (shape) */
    SAMPLER_GAMMA_BETWEEN,     /* (shape, lower, upper) */
    SAMPLER_BETA,              /* (a, b) */
    SAMPLER_BETA_BETWEEN,      /* (a, b, lower, upper) */
    SAMPLER_POISSON,           /* (mean) */
    SAMPLER_BINOMIAL,          /* (trials, p) */
    SAMPLER_COUNT
} graph_sampler_id;
