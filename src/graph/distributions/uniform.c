/* uniform(min, max). */
#include "graph/distributions/formulas.h"

static node *is_valid(node *const *arg)
{
    return is_non_negative(sub(arg[1], arg[0]));
}

static node *build_log_density(node *const *arg, node *x)
{
    node *inside = mask_and(less_equal(arg[0], x), less_equal(x, arg[1]));
    return select_or_default(inside, negate(build_log(sub(arg[1], arg[0]))), -INFINITY);
}

static node *build_mean(node *const *arg)
{
    return mul_constant(add(arg[0], arg[1]), 0.5);
}

static node *build_variance(node *const *arg)
{
    node *width = sub(arg[1], arg[0]);
    return mul_constant(mul(width, width), 1.0 / 12);
}

static node *build_standard_draw(graph *g, node *const *shape)
{
    return graph_draw(g, SAMPLER_UNIFORM, 0, shape);
}

static double get_tail(const double *shape, double z, bool is_upper)
{
    (void)shape;
    return is_upper ? 1 - z : z;
}

static double draw_scalar(const double *shape, rng *r)
{
    (void)shape;
    return rng_uniform(r);
}

/* Its coordinate is already relative to its bounds. */
static typical_range get_typical_range(const sk_standard_form *form, bool is_truncated)
{
    (void)form;
    (void)is_truncated;
    return (typical_range){TYPICAL_COORDINATE, 0, 1};
}

static const standard_family family = {
    .draw = build_standard_draw,
    .get_tail = get_tail,
    .draw_scalar = draw_scalar,
    .get_typical_range = get_typical_range,
};

const distribution_formulas uniform_formulas = {
    .is_valid = is_valid,
    .log_density = build_log_density,
    .mean = build_mean,
    .variance = build_variance,
    .family = &family,
};
