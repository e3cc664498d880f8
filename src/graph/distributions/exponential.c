/* exponential(rate): a gamma with shape 1. */
#include <gsl/gsl_randist.h>

#include "graph/distributions/formulas.h"

static node *is_valid(node *const *arg)
{
    return is_positive(arg[0]);
}

static node *build_log_density(node *const *arg, node *x)
{
    return select_or_default(greater_or_equal(x, 0),
                             sub(build_simplified_log(arg[0]), mul(arg[0], x)), -INFINITY);
}

static node *build_mean(node *const *arg)
{
    return reciprocal(arg[0]);
}

static node *build_variance(node *const *arg)
{
    return reciprocal(mul(arg[0], arg[0]));
}

static node *build_standard_draw(graph *g, node *const *shape)
{
    return graph_draw(g, SAMPLER_EXPONENTIAL, 0, shape);
}

static node *build_draw_between(node *const *interval)
{
    return gamma_formulas.family->draw_between(
        (node *[]){number(interval[0], 1), interval[0], interval[1]});
}

static node *build_log_mass(node *const *interval)
{
    return gamma_formulas.family->log_mass(
        (node *[]){number(interval[0], 1), interval[0], interval[1]});
}

static node *build_truncated_mean(const standard_form *form, node *const *interval, node *mean)
{
    return gamma_formulas.family->truncated_mean(
        form, (node *[]){number(mean, 1), interval[0], interval[1]}, mean);
}

static double get_tail(const double *shape, double z, bool is_upper)
{
    (void)shape;
    return is_upper ? exp(-z) : -expm1(-z);
}

static double draw_scalar(const double *shape, rng *r)
{
    (void)shape;
    return gsl_ran_exponential(&r->gsl, 1);
}

static typical_range get_typical_range(const sk_standard_form *form, bool is_truncated)
{
    (void)is_truncated;
    return (typical_range){TYPICAL_LOG, log(form->scale), 1};
}

static const standard_family family = {
    .draw = build_standard_draw,
    .draw_between = build_draw_between,
    .log_mass = build_log_mass,
    .truncated_mean = build_truncated_mean,
    .get_tail = get_tail,
    .draw_scalar = draw_scalar,
    .get_typical_range = get_typical_range,
};

const distribution_formulas exponential_formulas = {
    .is_valid = is_valid,
    .log_density = build_log_density,
    .mean = build_mean,
    .variance = build_variance,
    .family = &family,
};
