/* beta_binomial(n, a, b): a binomial whose p is beta(a, b). */
#include "graph/distributions/formulas.h"

static node *is_valid(node *const *arg)
{
    return mask_and(is_exact_count(arg[0]), beta_formulas.is_valid(arg + 1));
}

static node *build_log_density(node *const *arg, node *x)
{
    node *n = maximum(arg[0], x), *a = arg[1], *b = arg[2];
    node *kernel = sub(add(build_log_rising(a, x), build_log_rising(b, sub(n, x))),
                       build_log_rising(add(a, b), n));
    return select_or_default(less_equal(x, arg[0]), add(build_log_choose(n, x), kernel), -INFINITY);
}

static node *build_mean(node *const *arg)
{
    return mul(arg[0], beta_formulas.mean(arg + 1));
}

static node *build_variance(node *const *arg)
{
    return mul(mul(arg[0], add(arg[0], add(arg[1], arg[2]))), beta_formulas.variance(arg + 1));
}

static node *build_draw(node *const *arg, node *valid)
{
    node *safe[] = {select_or_default(valid, arg[1], 1), select_or_default(valid, arg[2], 1)};
    node *p = graph_draw(valid->graph, SAMPLER_BETA, 2, safe);
    return binomial_formulas.draw((node *[]){arg[0], p}, valid);
}

const distribution_formulas beta_binomial_formulas = {
    .is_valid = is_valid,
    .log_density = build_log_density,
    .mean = build_mean,
    .variance = build_variance,
    .draw = build_draw,
};
