/* poisson(mean). */
#include "graph/distributions/formulas.h"

static node *is_valid(node *const *arg)
{
    return is_non_negative(arg[0]);
}

static node *build_log_density(node *const *arg, node *x)
{
    return sub(sub(mul_unless_zero(x, build_simplified_log(arg[0])), arg[0]),
               build_lgamma(add_constant(x, 1)));
}

/* Past the sampler's range a draw is its mean, to within 3 parts in 100 million. */
static node *build_draw(node *const *arg, node *valid)
{
    node *in_range = less_than(arg[0], 1e15);
    node *mean = select_or_default(mask_and(valid, in_range), arg[0], 0);
    node *count = graph_draw(mean->graph, SAMPLER_POISSON, 1, &mean);
    return select_value(in_range, count, build_floor(arg[0]));
}

const distribution_formulas poisson_formulas = {
    .is_valid = is_valid,
    .log_density = build_log_density,
    .mean = get_first_argument,
    .variance = get_first_argument,
    .draw = build_draw,
};
