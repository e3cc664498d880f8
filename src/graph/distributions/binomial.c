/* binomial(n, p). */
#include "graph/distributions/formulas.h"

static node *is_valid(node *const *arg)
{
    return mask_and(is_exact_count(arg[0]), is_probability(arg[1]));
}

static node *build_log_density(node *const *arg, node *x)
{
    node *n = arg[0], *p = arg[1];
    node *kernel = add(mul_unless_zero(x, build_simplified_log(p)),
                       mul_unless_zero(sub(n, x), build_log1p(negate(p))));
    return select_or_default(less_equal(x, n), add(build_log_choose(maximum(n, x), x), kernel),
                             -INFINITY);
}

static node *build_variance(node *const *arg)
{
    return mul(arg[0], bernoulli_formulas.variance(arg + 1));
}

static node *build_draw(node *const *arg, node *valid)
{
    node *safe[] = {select_or_default(valid, arg[0], 0), select_or_default(valid, arg[1], 0)};
    return graph_draw(valid->graph, SAMPLER_BINOMIAL, 2, safe);
}

const distribution_formulas binomial_formulas = {
    .is_valid = is_valid,
    .log_density = build_log_density,
    .mean = multiply_arguments,
    .variance = build_variance,
    .draw = build_draw,
};
