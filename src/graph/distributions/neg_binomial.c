/* neg_binomial(mean, size): a Poisson whose mean is a gamma with shape `size`. */
#include "graph/distributions/formulas.h"

static node *get_positive_size(node *const *arg)
{
    return select_or_default(greater_than(arg[1], 0), arg[1], 1);
}

/* A size of 0 goes with a mean of 0, as when both are proportional to an empty state. */
static node *is_valid(node *const *arg)
{
    node *is_size_valid = mask_or(greater_than(arg[1], 0), equals(arg[0], 0));
    return mask_and(mask_and(is_non_negative(arg[0]), is_non_negative(arg[1])), is_size_valid);
}

static node *build_log_density(node *const *arg, node *x)
{
    node *size = get_positive_size(arg), *odds = build_standard_score(arg[0], number(x, 0), size);
    node *constant = sub(build_log_rising(size, x), build_lgamma(add_constant(x, 1)));
    node *kernel = sub(mul_unless_zero(x, build_log(odds)), mul(add(x, size), build_log1p(odds)));
    return add(constant, kernel);
}

static node *build_variance(node *const *arg)
{
    return add(arg[0], divide(mul(arg[0], arg[0]), get_positive_size(arg)));
}

static node *build_draw(node *const *arg, node *valid)
{
    node *size = select_or_default(valid, get_positive_size(arg), 1);
    node *gamma = graph_draw(valid->graph, SAMPLER_GAMMA, 1, &size);
    return poisson_formulas.draw((node *[]){mul(gamma, divide(arg[0], size))}, valid);
}

const distribution_formulas neg_binomial_formulas = {
    .is_valid = is_valid,
    .log_density = build_log_density,
    .mean = get_first_argument,
    .variance = build_variance,
    .draw = build_draw,
};
