/* normal(mean, sd). */
#include <gsl/gsl_cdf.h>

#include "graph/distributions/formulas.h"

/* The standard density at z, divided by exp(log_divisor). */
static node *build_density_over(node *z, node *log_divisor)
{
    return build_exp(
        sub(add_constant(mul_constant(mul(z, z), -0.5), -0.5 * log(2 * M_PI)), log_divisor));
}

static node *build_log_density(node *const *arg, node *x)
{
    node *z = build_standard_score(x, arg[0], arg[1]);
    node *constant = add_constant(build_simplified_log(arg[1]), 0.5 * log(2 * M_PI));
    return select_point_mass(equals(arg[1], 0), x, arg[0],
                             sub(mul_constant(mul(z, z), -0.5), constant));
}

static node *build_variance(node *const *arg)
{
    return mul(arg[1], arg[1]);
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
    node *log_mass = build_log_mass(interval);
    node *shift =
        sub(build_density_over(interval[0], log_mass), build_density_over(interval[1], log_mass));
    return add(mean, mul(form->scale, shift));
}

static double get_tail(const double *shape, double z, bool is_upper)
{
    (void)shape;
    return gsl_cdf_ugaussian_P(is_upper ? -z : z);
}

static double draw_scalar(const double *shape, rng *r)
{
    (void)shape;
    return rng_normal(r);
}

static double get_log_density(const double *shape, double z)
{
    (void)shape;
    return -0.5 * (z * z + log(2 * M_PI));
}

static const standard_family family = {
    .draw = build_standard_draw,
    .draw_between = build_draw_between,
    .log_mass = build_log_mass,
    .truncated_mean = build_truncated_mean,
    .get_tail = get_tail,
    .draw_scalar = draw_scalar,
    .get_log_density = get_log_density,
};

const distribution_formulas normal_formulas = {
    .is_valid = is_valid_location_scale,
    .log_density = build_log_density,
    .mean = get_first_argument,
    .variance = build_variance,
    .family = &family,
};
