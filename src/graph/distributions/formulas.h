/* What the file of each distribution defines, and the terms that several of them share. */
#pragma once

#include "graph/core/formula.h"
#include "graph/distributions/standard_form.h"
#include "numeric/rng.h"
#include "runtime/declare.h"

/* A typical value and spread of a prior, on one of three scales. */
typedef struct {
    enum { TYPICAL_VALUE, TYPICAL_LOG, TYPICAL_COORDINATE } transform;
    double location, scale;
} typical_range;

/* The standard variable Z of a continuous distribution. `interval` is the shapes, then a lower and
 * an upper bound on Z. */
typedef struct {
    node *(*draw)(graph *g, node *const *shape);
    /* These two are NULL if truncation only narrows the arguments, as for the uniform. */
    node *(*draw_between)(node *const *interval);
    node *(*log_mass)(node *const *interval);
    /* Of the variable itself, given its untruncated `mean`. If NULL, `mean` is used. */
    node *(*truncated_mean)(const standard_form *form, node *const *interval, node *mean);

    /* The rest is for priors, which run in the library, one value at a time. */

    /* P(Z > z) or P(Z < z), each with a small relative error. z is finite. */
    double (*get_tail)(const double *shape, double z, bool is_upper);
    double (*draw_scalar)(const double *shape, rng *r);
    /* Only if Z is unbounded. */
    double (*get_log_density)(const double *shape, double z);
    /* The mass within a small distance of `bound` grows as this power of the distance. NULL for 1.
     */
    double (*get_exponent_at)(const double *shape, double bound);
    /* NULL if the location and scale are typical. */
    typical_range (*get_typical_range)(const sk_standard_form *form, bool is_truncated);
} standard_family;

/* `arg` is the arguments, in the row's order. None of these knows of truncation. */
typedef struct {
    node *(*is_valid)(node *const *arg); /* a mask */
    node *(*log_density)(node *const *arg, node *x);
    node *(*mean)(node *const *arg);     /* the location, where there is no mean */
    node *(*variance)(node *const *arg); /* infinite, where there is none */
    /* If discrete. Only the lanes of the mask `valid` have valid arguments. */
    node *(*draw)(node *const *arg, node *valid);
    /* If continuous. */
    const standard_family *family;
} distribution_formulas;

#define DISTRIBUTION(id, name, ...) extern const distribution_formulas name##_formulas;
#include "ir/distributions.def"
#undef DISTRIBUTION

/* By ir_distribution_kind. */
extern const distribution_formulas *const formulas_by_distribution[DISTRIBUTION_COUNT];

/* log(x), which cancels an exponential that x was computed by. */
node *build_simplified_log(node *x);
/* x * y, but 0 where x is, even if y is infinite. */
node *mul_unless_zero(node *x, node *y);
/* lgamma(a + n) - lgamma(a) */
node *build_log_rising(node *a, node *n);
node *build_log_choose(node *n, node *k);
node *build_standard_score(node *x, node *location, node *scale);
/* The log density of a point mass at `point` where `is_degenerate`, and `log_density` elsewhere. */
node *select_point_mass(node *is_degenerate, node *x, node *point, node *log_density);
node *is_probability(node *p);
/* A truncated mean, where x times the density is proportional to the family's density on
 * `biased_interval`. `log_mass` is that of the original interval. */
node *build_size_biased_mean(const standard_family *family, node *const *biased_interval,
                             node *log_mass, node *mean);

node *get_first_argument(node *const *arg);
node *multiply_arguments(node *const *arg);
node *is_valid_location_scale(node *const *arg);

/* Close to the mean and the sd of the log of a gamma variable with scale 1, for any shape. */
static inline typical_range get_typical_log_gamma(double shape)
{
    return (typical_range){TYPICAL_LOG, log(shape + 0.5) - 1 / shape,
                           sqrt(1 / (shape * shape) + 1 / (shape + 0.5))};
}
