/* cauchy(location, scale): a t with one degree of freedom. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

#include "graph/distributions/formulas.h"

static node *build_log_density(node *const *arg, node *x)
{
    return student_t_formulas.log_density((node *[]){number(x, 1), arg[0], arg[1]}, x);
}

static node *build_variance(node *const *arg)
{
    return mul_unless_zero(arg[1], number(arg[1], INFINITY));
}

static node *build_standard_draw(graph *g, node *const *shape)
{
    return graph_draw(g, SAMPLER_CAUCHY, 0, shape);
}

static node *build_draw_between(node *const *interval)
{
    return student_t_formulas.family->draw_between(
        (node *[]){number(interval[0], 1), interval[0], interval[1]});
}

static node *build_log_mass(node *const *interval)
{
    return student_t_formulas.family->log_mass(
        (node *[]){number(interval[0], 1), interval[0], interval[1]});
}

static double get_tail(const double *shape, double z, bool is_upper)
{
    (void)shape;
    return gsl_cdf_cauchy_P(is_upper ? -z : z, 1);
}

static double draw_scalar(const double *shape, rng *r)
{
    (void)shape;
    return gsl_ran_cauchy(&r->gsl, 1);
}

static double get_log_density(const double *shape, double z)
{
    (void)shape;
    return log(gsl_ran_cauchy_pdf(z, 1));
}

static const standard_family family = {
    .draw = build_standard_draw,
    .draw_between = build_draw_between,
    .log_mass = build_log_mass,
    .get_tail = get_tail,
    .draw_scalar = draw_scalar,
    .get_log_density = get_log_density,
};

const distribution_formulas cauchy_formulas = {
    .is_valid = is_valid_location_scale,
    .log_density = build_log_density,
    .mean = get_first_argument,
    .variance = build_variance,
    .family = &family,
};
