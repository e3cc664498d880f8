#include "graph/distributions/formulas.h"

const distribution_formulas *const formulas_by_distribution[DISTRIBUTION_COUNT] = {
#define DISTRIBUTION(id, name, ...) &name##_formulas,
#include "ir/distributions.def"
};

node *build_simplified_log(node *x)
{
    return x->op == OP_EXP ? x->arg[0] : build_log(x);
}

node *mul_unless_zero(node *x, node *y)
{
    return select_value(equals(x, 0), number(x, 0), mul(x, y));
}

node *build_log_rising(node *a, node *n)
{
    return graph_call(FUNCTION_LOG_RISING, 2, (node *[]){a, n});
}

node *build_log_choose(node *n, node *k)
{
    return sub(build_log_rising(add_constant(sub(n, k), 1), k), build_lgamma(add_constant(k, 1)));
}

node *build_standard_score(node *x, node *location, node *scale)
{
    node *distance = sub(x, location);
    return is_vector(scale) ? divide(distance, scale) : mul(distance, reciprocal(scale));
}

node *select_point_mass(node *is_degenerate, node *x, node *point, node *log_density)
{
    node *point_mass = select_or_default(equal(x, point), number(x, INFINITY), -INFINITY);
    return select_value(is_degenerate, point_mass, log_density);
}

node *is_probability(node *p)
{
    return mask_and(greater_or_equal(p, 0), less_equal(p, number(p, 1)));
}

node *get_first_argument(node *const *arg)
{
    return arg[0];
}

node *multiply_arguments(node *const *arg)
{
    return mul(arg[0], arg[1]);
}

node *is_valid_location_scale(node *const *arg)
{
    return mask_and(is_finite(arg[0]), is_non_negative(arg[1]));
}

node *build_size_biased_mean(const standard_family *family, node *const *biased_interval,
                             node *log_mass, node *mean)
{
    return mul(mean, build_exp(sub(family->log_mass(biased_interval), log_mass)));
}
