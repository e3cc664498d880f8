/* bernoulli(p). */
#include "graph/distributions/formulas.h"

static node *is_valid(node *const *arg)
{
    return is_probability(arg[0]);
}

static node *build_log_density(node *const *arg, node *x)
{
    node *probability = select_value(
        equals(x, 1), arg[0], select_or_default(equals(x, 0), add_constant(negate(arg[0]), 1), 0));
    return build_log(probability);
}

static node *build_variance(node *const *arg)
{
    return mul(arg[0], sub(number(arg[0], 1), arg[0]));
}

static node *build_draw(node *const *arg, node *valid)
{
    node *uniform = graph_draw(valid->graph, SAMPLER_UNIFORM, 0, NULL);
    return select_or_default(less(uniform, arg[0]), number(valid, 1), 0);
}

const distribution_formulas bernoulli_formulas = {
    .is_valid = is_valid,
    .log_density = build_log_density,
    .mean = get_first_argument,
    .variance = build_variance,
    .draw = build_draw,
};
