/* student_t(df, location, scale). */
#include <gsl/gsl_randist.h>

#include "graph/distributions/formulas.h"
#include "runtime/distributions/student_t.h"

static node *is_valid(node *const *arg)
{
    return mask_and(is_positive(arg[0]), is_valid_location_scale(arg + 1));
}

static node *build_log_density(node *const *arg, node *x)
{
    node *df = arg[0], *z = build_standard_score(x, arg[1], arg[2]);
    node *constant = sub(build_log_rising(mul_constant(df, 0.5), number(x, 0.5)),
                         mul_constant(build_log(mul_constant(df, M_PI)), 0.5));
    node *tail =
        mul(mul_constant(add_constant(df, 1), 0.5), build_log1p(mul(mul(z, z), reciprocal(df))));
    return select_point_mass(equals(arg[2], 0), x, arg[1],
                             sub(sub(constant, build_simplified_log(arg[2])), tail));
}

static node *build_mean(node *const *arg)
{
    return arg[1];
}

static node *build_variance(node *const *arg)
{
    node *ratio = divide(arg[0], add_constant(arg[0], -2));
    return mul_unless_zero(mul(arg[2], arg[2]),
                           select_or_default(greater_than(arg[0], 2), ratio, INFINITY));
}

static node *build_standard_draw(graph *g, node *const *shape)
{
    return graph_draw(g, SAMPLER_STUDENT_T, 1, shape);
}

static node *build_draw_between(node *const *interval)
{
    return graph_draw(interval[0]->graph, SAMPLER_STUDENT_T_BETWEEN, 3, interval);
}

static node *build_log_mass(node *const *interval)
{
    return graph_call(FUNCTION_STUDENT_T_LOG_MASS, 3, interval);
}

static double get_tail(const double *shape, double z, bool is_upper)
{
    return exp(sk_student_t_log_above(sk_splat(shape[0]), sk_splat(is_upper ? z : -z))[0]);
}

static double draw_scalar(const double *shape, rng *r)
{
    return gsl_ran_tdist(&r->gsl, shape[0]);
}

static double get_log_density(const double *shape, double z)
{
    return log(gsl_ran_tdist_pdf(z, shape[0]));
}

static const standard_family family = {
    .draw = build_standard_draw,
    .draw_between = build_draw_between,
    .log_mass = build_log_mass,
    .get_tail = get_tail,
    .draw_scalar = draw_scalar,
    .get_log_density = get_log_density,
};

const distribution_formulas student_t_formulas = {
    .is_valid = is_valid,
    .log_density = build_log_density,
    .mean = build_mean,
    .variance = build_variance,
    .family = &family,
};
