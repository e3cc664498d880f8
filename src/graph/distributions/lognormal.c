/* lognormal(meanlog, sdlog): the exponential of a normal. */
#include "graph/distributions/formulas.h"

/* A meanlog of -inf is a mean of 0. */
static node *is_valid(node *const *arg)
{
    return mask_and(less_than(arg[0], INFINITY), is_non_negative(arg[1]));
}

static node *build_log_density(node *const *arg, node *x)
{
    return select_or_default(greater_than(x, 0),
                             sub(normal_formulas.log_density(arg, build_log(x)), build_log(x)),
                             -INFINITY);
}

static node *build_mean(node *const *arg)
{
    return build_exp(add(arg[0], mul_constant(mul(arg[1], arg[1]), 0.5)));
}

static node *build_variance(node *const *arg)
{
    node *mean = build_mean(arg);
    return mul(mul(mean, mean), build_expm1(mul(arg[1], arg[1])));
}

static node *build_standard_draw(graph *g, node *const *shape)
{
    return graph_draw(g, SAMPLER_NORMAL, 0, shape);
}

static node *build_draw_between(node *const *interval)
{
    return graph_draw(interval[0]->graph, SAMPLER_NORMAL_BETWEEN, 2, interval);
}

static node *build_log_mass(node *const *interval)
{
    return graph_call(FUNCTION_NORMAL_LOG_MASS, 2, interval);
}

static node *build_truncated_mean(const standard_form *form, node *const *interval, node *mean)
{
    node *log_mass = build_log_mass(interval), *lower = sub(interval[0], form->scale);
    node *biased[] = {lower, sub(interval[1], form->scale)};
    return build_size_biased_mean(normal_formulas.family, biased, log_mass, mean);
}

static double get_tail(const double *shape, double z, bool is_upper)
{
    return normal_formulas.family->get_tail(shape, z, is_upper);
}

static double draw_scalar(const double *shape, rng *r)
{
    (void)shape;
    return rng_normal(r);
}

static typical_range get_typical_range(const sk_standard_form *form, bool is_truncated)
{
    (void)is_truncated;
    return (typical_range){TYPICAL_LOG, form->location, form->scale};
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

const distribution_formulas lognormal_formulas = {
    .is_valid = is_valid,
    .log_density = build_log_density,
    .mean = build_mean,
    .variance = build_variance,
    .family = &family,
};
