/* laplace(location, scale). The standard density is exp(-|z|) / 2. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

#include "graph/distributions/formulas.h"

static node *build_log_density(node *const *arg, node *x)
{
    node *z = build_standard_score(x, arg[0], arg[1]);
    node *constant = add_constant(build_simplified_log(arg[1]), M_LN2);
    return select_point_mass(equals(arg[1], 0), x, arg[0], sub(negate(build_abs(z)), constant));
}

static node *build_variance(node *const *arg)
{
    return mul_constant(mul(arg[1], arg[1]), 2);
}

/* An interval, mirrored so that most of it is above 0, as two truncated exponentials that extend
 * left and right from its mode. Masses are relative to the density there, so none underflows. */
typedef struct {
    node *sign, *mode;
    node *left_width, *right_width, *left_mass, *right_mass, *mass;
} split_interval;

static split_interval split_at_mode(node *const *interval)
{
    node *lower = interval[0], *upper = interval[1], *zero = number(lower, 0);
    node *from = maximum(lower, negate(upper));
    node *to = maximum(upper, negate(lower));
    split_interval s;
    s.sign = select_or_default(less(lower, negate(upper)), number(lower, -1), 1);
    s.mode = maximum(from, zero);
    s.left_width = sub(s.mode, from);
    s.right_width = sub(to, s.mode);
    s.left_mass = negate(build_expm1(negate(s.left_width)));
    s.right_mass = negate(build_expm1(negate(s.right_width)));
    s.mass = add(s.left_mass, s.right_mass);
    return s;
}

static node *build_log_mass(node *const *interval)
{
    split_interval s = split_at_mode(interval);
    return sub(build_log(s.mass), add_constant(s.mode, M_LN2));
}

/* By inversion. `offset` is the signed mass between the mode and the draw. */
static node *build_draw_between(node *const *interval)
{
    split_interval s = split_at_mode(interval);
    node *uniform = graph_draw(s.mode->graph, SAMPLER_UNIFORM, 0, NULL);
    node *offset = sub(mul(uniform, s.mass), s.left_mass);
    node *log_rest = build_log1p(negate(build_abs(offset)));
    return mul(s.sign, select_value(less_than(offset, 0), log_rest, sub(s.mode, log_rest)));
}

static node *build_standard_draw(graph *g, node *const *shape)
{
    (void)shape;
    node *infinity = graph_number(g, INFINITY);
    return build_draw_between((node *[]){negate(infinity), infinity});
}

/* The integral of x exp(-x) from 0 to `width`, given that of exp(-x). */
static node *build_first_moment(node *width, node *mass)
{
    return sub(mass, mul_unless_zero(build_exp(negate(width)), width));
}

static node *build_truncated_mean(const standard_form *form, node *const *interval, node *mean)
{
    split_interval s = split_at_mode(interval);
    node *left_moment = build_first_moment(s.left_width, s.left_mass);
    node *moment = sub(build_first_moment(s.right_width, s.right_mass), left_moment);
    return add(mean, mul(form->scale, mul(s.sign, add(s.mode, divide(moment, s.mass)))));
}

static double get_tail(const double *shape, double z, bool is_upper)
{
    (void)shape;
    return gsl_cdf_laplace_P(is_upper ? -z : z, 1);
}

static double draw_scalar(const double *shape, rng *r)
{
    (void)shape;
    return gsl_ran_laplace(&r->gsl, 1);
}

static double get_log_density(const double *shape, double z)
{
    (void)shape;
    return -fabs(z) - M_LN2;
}

static const standard_family family = {
    .draw = build_standard_draw,
    .draw_between = build_draw_between,
    .log_mass = build_log_mass,
    .truncated_mean = build_truncated_mean,
    .get_tail = get_tail,
    .draw_scalar = draw_scalar,
    .get_log_density = get_log_density,
};

const distribution_formulas laplace_formulas = {
    .is_valid = is_valid_location_scale,
    .log_density = build_log_density,
    .mean = get_first_argument,
    .variance = build_variance,
    .family = &family,
};
