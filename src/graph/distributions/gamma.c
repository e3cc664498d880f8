/* gamma(shape, scale). */
#include <gsl/gsl_randist.h>

#include "graph/distributions/formulas.h"
#include "runtime/distributions/gamma.h"

static node *is_valid(node *const *arg)
{
    return mask_and(is_non_negative(arg[0]), is_non_negative(arg[1]));
}

static node *build_log_density(node *const *arg, node *x)
{
    node *shape = arg[0], *scale = arg[1], *zero = number(x, 0);
    node *kernel = sub(mul_unless_zero(add_constant(shape, -1), build_log(x)),
                       build_standard_score(x, zero, scale));
    node *density = sub(kernel, add(build_lgamma(shape), mul(shape, build_simplified_log(scale))));
    return select_point_mass(mask_or(equals(shape, 0), equals(scale, 0)), x, zero,
                             select_or_default(greater_or_equal(x, 0), density, -INFINITY));
}

static node *build_variance(node *const *arg)
{
    return mul(multiply_arguments(arg), arg[1]);
}

static node *build_standard_draw(graph *g, node *const *shape)
{
    return graph_draw(g, SAMPLER_GAMMA, 1, shape);
}

static node *build_draw_between(node *const *interval)
{
    return graph_draw(interval[0]->graph, SAMPLER_GAMMA_BETWEEN, 3, interval);
}

static node *build_log_mass(node *const *interval)
{
    return graph_call(FUNCTION_GAMMA_LOG_MASS, 3, interval);
}

static node *build_truncated_mean(const standard_form *form, node *const *interval, node *mean)
{
    (void)form;
    node *log_mass = build_log_mass(interval);
    node *biased[] = {add_constant(interval[0], 1), interval[1], interval[2]};
    return build_size_biased_mean(gamma_formulas.family, biased, log_mass, mean);
}

/* GSL's gamma functions fail at large shapes. */
static double get_tail(const double *shape, double z, bool is_upper)
{
    sk_tails tails = sk_gamma_tails(sk_splat(shape[0]), sk_splat(z));
    return exp(is_upper ? tails.above[0] : tails.below[0]);
}

static double draw_scalar(const double *shape, rng *r)
{
    return gsl_ran_gamma(&r->gsl, shape[0], 1);
}

static double get_exponent_at(const double *shape, double bound)
{
    return bound == 0 ? shape[0] : 1;
}

static typical_range get_typical_range(const sk_standard_form *form, bool is_truncated)
{
    (void)is_truncated;
    typical_range range = get_typical_log_gamma(form->shape[0]);
    range.location += log(form->scale);
    return range;
}

static const standard_family family = {
    .draw = build_standard_draw,
    .draw_between = build_draw_between,
    .log_mass = build_log_mass,
    .truncated_mean = build_truncated_mean,
    .get_tail = get_tail,
    .draw_scalar = draw_scalar,
    .get_exponent_at = get_exponent_at,
    .get_typical_range = get_typical_range,
};

const distribution_formulas gamma_formulas = {
    .is_valid = is_valid,
    .log_density = build_log_density,
    .mean = multiply_arguments,
    .variance = build_variance,
    .family = &family,
};
