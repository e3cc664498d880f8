/* The metadata of each distribution. The rows are in distributions.def. */
#pragma once

#include <stdbool.h>

typedef enum {
#define DISTRIBUTION(id, ...) DISTRIBUTION_##id,
#include "ir/distributions.def"
#undef DISTRIBUTION
    DISTRIBUTION_COUNT
} ir_distribution_kind;

/* The values that a constant argument may take. */
typedef enum {
    DOMAIN_FINITE,
    DOMAIN_NON_NEGATIVE,
    DOMAIN_POSITIVE,
    DOMAIN_POSITIVE_OR_INFINITE,
    DOMAIN_PROBABILITY,
    DOMAIN_COUNT /* 0, 1, 2, ... */
} ir_domain;

/* A continuous variable is location + scale * Z, or the exponential of that, where the standard
 * variable Z depends only on the shapes. The location defaults to 0 and the scale to 1. */
typedef enum {
    ROLE_SHAPE,
    ROLE_LOCATION,
    ROLE_SCALE,
    ROLE_RATE, /* 1 / scale */
    ROLE_MAX   /* location + scale; it follows the location, and the two bound the support */
} ir_role;

/* How an argument may depend on the states, for an affine function f of them. */
enum {
    LINK_AFFINE = 1,             /* f */
    LINK_EXPONENTIAL = 2,        /* c * exp(f) */
    LINK_LOG_OF_EXPONENTIAL = 4, /* log(c * exp(f)) */
    LINK_LOGISTIC = 8            /* inv_logit(f) */
};

enum { IR_MAX_ALIASES = 6 };

typedef struct {
    const char *name;
    int arity;
    const char *argument[3];
    ir_domain domain[3];
    bool requires_names;             /* because textbooks disagree on the arguments' order */
    const char *reciprocal_argument; /* under this name, a call gives 1 / the last argument */
    /* Its names in other languages, for diagnostics. */
    const char *aliases[IR_MAX_ALIASES];

    bool is_discrete; /* its values are 0, 1, 2, ... */
    bool has_trials;  /* the first argument is their number */
    bool is_binary;   /* its values are 0 and 1 */

    /* For a continuous distribution. */
    ir_role role[3];
    double support[2]; /* whatever the arguments */
    bool is_exponentiated, is_gaussian;

    bool has_heavy_tails;
    /* By argument: the links under which the log density is concave in the states. */
    unsigned concave_links[3];
} ir_distribution_info;

extern const ir_distribution_info ir_distributions[DISTRIBUTION_COUNT];

static inline const ir_distribution_info *ir_distribution_get_info(ir_distribution_kind kind)
{
    return &ir_distributions[kind];
}

/* Whether the two arguments are the bounds of the support. */
static inline bool ir_distribution_is_bounded_by_arguments(const ir_distribution_info *info)
{
    return info->role[1] == ROLE_MAX;
}
