/* rounded_normal(mean, sd): a normal rounded to the nearest count. */
#include "graph/distributions/formulas.h"

static node *round_to_count(node *x)
{
    return maximum(build_floor(add_constant(x, 0.5)), number(x, 0));
}

static node *build_log_density(node *const *arg, node *x)
{
    node *sd = select_or_default(greater_than(arg[1], 0), arg[1], 1);
    node *interval[] = {select_or_default(greater_than(x, 0),
                                          build_standard_score(add_constant(x, -0.5), arg[0], sd),
                                          -INFINITY),
                        build_standard_score(add_constant(x, 0.5), arg[0], sd)};
    node *point_mass = select_or_default(equal(x, round_to_count(arg[0])), number(x, 0), -INFINITY);
    return select_value(greater_than(arg[1], 0), graph_call(FUNCTION_NORMAL_LOG_MASS, 2, interval),
                        point_mass);
}

static node *build_mean(node *const *arg)
{
    return maximum(arg[0], number(arg[0], 0));
}

/* Sheppard's correction. As with the mean, this is accurate only if sd is about 1 or more, and
 * the mean is several sd above 0. */
static node *build_variance(node *const *arg)
{
    return select_or_default(greater_than(arg[1], 0), add_constant(mul(arg[1], arg[1]), 1.0 / 12),
                             0);
}

static node *build_draw(node *const *arg, node *valid)
{
    node *z = graph_draw(valid->graph, SAMPLER_NORMAL, 0, NULL);
    return round_to_count(add(arg[0], mul(arg[1], z)));
}

const distribution_formulas rounded_normal_formulas = {
    .is_valid = is_valid_location_scale,
    .log_density = build_log_density,
    .mean = build_mean,
    .variance = build_variance,
    .draw = build_draw,
};
