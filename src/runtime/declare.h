/* How a kernel asks its caller for the parameters, each after those that its prior reads. */
#pragma once

#include <stddef.h>

/* A continuous distribution's arguments by role: see ir_role. Unused shapes are 0. */
typedef struct {
    double location, scale, shape[2];
} sk_standard_form;

typedef struct {
    size_t slot;
    unsigned distribution; /* an ir_distribution_kind */
    sk_standard_form form;
    double lower, upper; /* the support, narrowed by any truncation; invalid arguments give NaN */
} sk_prior;

/* Returns the parameter's value. */
typedef double sk_parameter_callback(void *context, const sk_prior *prior);
