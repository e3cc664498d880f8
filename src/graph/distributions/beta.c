/* beta(a, b). */
#include <gsl/gsl_randist.h>

#include "graph/distributions/formulas.h"
#include "runtime/distributions/beta.h"

static node *is_valid(node *const *arg)
{
    return mask_and(is_positive(arg[0]), is_positive(arg[1]));
}

static node *build_log_density(node *const *arg, node *x)
{
    node *constant =
        sub(build_lgamma(add(arg[0], arg[1])), add(build_lgamma(arg[0]), build_lgamma(arg[1])));
    node *kernel = add(mul_unless_zero(add_constant(arg[0], -1), build_log(x)),
                       mul_unless_zero(add_constant(arg[1], -1), build_log1p(negate(x))));
    return select_or_default(is_probability(x), add(constant, kernel), -INFINITY);
}

static node *build_mean(node *const *arg)
{
    return divide(arg[0], add(arg[0], arg[1]));
}

static node *build_variance(node *const *arg)
{
    node *sum = add(arg[0], arg[1]);
    return divide(mul(divide(arg[0], sum), divide(arg[1], sum)), add_constant(sum, 1));
}

static node *build_standard_draw(graph *g, node *const *shape)
{
    return graph_draw(g, SAMPLER_BETA, 2, shape);
}

static node *build_draw_between(node *const *interval)
{
    return graph_draw(interval[0]->graph, SAMPLER_BETA_BETWEEN, 4, interval);
}

static node *build_log_mass(node *const *interval)
{
    return graph_call(FUNCTION_BETA_LOG_MASS, 4, interval);
}

static node *build_truncated_mean(const standard_form *form, node *const *interval, node *mean)
{
    (void)form;
    node *log_mass = build_log_mass(interval);
    node *biased[] = {add_constant(interval[0], 1), interval[1], interval[2], interval[3]};
    return build_size_biased_mean(beta_formulas.family, biased, log_mass, mean);
}

/* GSL's beta functions fail at large shapes. */
static double get_tail(const double *shape, double z, bool is_upper)
{
    sk_tails tails =
        sk_beta_tails(sk_splat(shape[0]), sk_splat(shape[1]), sk_splat(z), sk_splat(1 - z));
    return exp(is_upper ? tails.above[0] : tails.below[0]);
}

static double draw_scalar(const double *shape, rng *r)
{
    return gsl_ran_beta(&r->gsl, shape[0], shape[1]);
}

static double get_exponent_at(const double *shape, double bound)
{
    return bound == 0 ? shape[0] : bound == 1 ? shape[1] : 1;
}

/* Its logit is the difference of the logs of two gamma variables. */
static typical_range get_typical_range(const sk_standard_form *form, bool is_truncated)
{
    double a = form->shape[0], b = form->shape[1];
    if (is_truncated)
        return (typical_range){TYPICAL_VALUE, a / (a + b), sqrt(a * b / (a + b + 1)) / (a + b)};
    typical_range first = get_typical_log_gamma(a), second = get_typical_log_gamma(b);
    return (typical_range){TYPICAL_COORDINATE, first.location - second.location,
                           hypot(first.scale, second.scale)};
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

const distribution_formulas beta_formulas = {
    .is_valid = is_valid,
    .log_density = build_log_density,
    .mean = build_mean,
    .variance = build_variance,
    .family = &family,
};
