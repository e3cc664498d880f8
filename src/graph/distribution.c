/* Adds truncation and the location-scale transform to the formulas in graph/distributions. */
#include "graph/distribution.h"

#include <assert.h>

#include "graph/distributions/formulas.h"

enum { MAX_INTERVAL_SIZE = 4 }; /* two shapes and two bounds */

static const standard_family *get_family(const distribution *d)
{
    assert(!ir_distribution_get_info(d->kind)->is_discrete);
    return formulas_by_distribution[d->kind]->family;
}

standard_form distribution_build_standard_form(const distribution *d)
{
    const ir_distribution_info *info = ir_distribution_get_info(d->kind);
    node *zero = number(d->arg[0], 0);
    standard_form form = {.location = zero, .shape = {zero, zero}};
    for (int i = 0; i < info->arity; i++) {
        switch (info->role[i]) {
        case ROLE_SHAPE:
            form.shape[form.shape_count++] = d->arg[i];
            break;
        case ROLE_LOCATION:
            form.location = d->arg[i];
            break;
        case ROLE_SCALE:
            form.scale = d->arg[i];
            break;
        case ROLE_RATE:
            form.scale = reciprocal(d->arg[i]);
            break;
        case ROLE_MAX:
            form.scale = sub(d->arg[i], form.location);
            break;
        }
    }
    if (!form.scale)
        form.scale = number(d->arg[0], 1);
    return form;
}

void distribution_build_support(const distribution *d, node **lower, node **upper)
{
    const ir_distribution_info *info = ir_distribution_get_info(d->kind);
    bool from_arguments = ir_distribution_is_bounded_by_arguments(info);
    *lower = from_arguments ? d->arg[0] : number(d->arg[0], info->support[0]);
    *upper = from_arguments ? d->arg[1] : number(d->arg[0], info->support[1]);
    if (d->lower) {
        *lower = maximum(*lower, d->lower);
        *upper = minimum(*upper, d->upper);
    }
}

/* A truncated uniform is a narrower uniform. */
static distribution simplify_truncation(const distribution *d)
{
    distribution simple = *d;
    if (d->lower && !get_family(d)->log_mass) {
        distribution_build_support(d, &simple.arg[0], &simple.arg[1]);
        simple.lower = simple.upper = NULL;
    }
    return simple;
}

/* Fills `interval` as standard_family takes it. Returns the number of shapes. */
static int build_interval(const distribution *d, node *interval[MAX_INTERVAL_SIZE])
{
    standard_form form = distribution_build_standard_form(d);
    bool is_exponentiated = ir_distribution_get_info(d->kind)->is_exponentiated;
    interval[0] = form.shape[0];
    interval[1] = form.shape[1];
    node **bound = interval + form.shape_count;
    distribution_build_support(d, &bound[0], &bound[1]);
    for (int i = 0; i < 2; i++)
        bound[i] = divide(sub(is_exponentiated ? build_log(bound[i]) : bound[i], form.location),
                          form.scale);
    return form.shape_count;
}

/* As build_interval, with valid placeholders in the lanes outside `valid`. */
static void build_safe_interval(const distribution *d, node *valid,
                                node *interval[MAX_INTERVAL_SIZE])
{
    int shape_count = build_interval(d, interval);
    for (int i = 0; i < shape_count + 2; i++)
        interval[i] = select_or_default(valid, interval[i], i == shape_count ? 0 : 1);
}

node *distribution_build_is_valid(const distribution *d)
{
    distribution simple = simplify_truncation(d);
    if (d->fractional && ir_distribution_get_info(d->kind)->has_trials)
        simple.arg[0] = build_floor(d->arg[0]);
    node *valid = formulas_by_distribution[d->kind]->is_valid(simple.arg);
    if (!simple.lower)
        return valid;
    node *interval[MAX_INTERVAL_SIZE];
    int shape_count = build_interval(d, interval);
    valid = mask_and(valid, greater_than(distribution_build_standard_form(d).scale, 0));
    if (shape_count > 0)
        valid = mask_and(valid, greater_than(interval[0], 0));
    return mask_and(valid, less(interval[shape_count], interval[shape_count + 1]));
}

node *distribution_build_log_density(const distribution *d, node *x)
{
    distribution simple = simplify_truncation(d);
    node *density = formulas_by_distribution[d->kind]->log_density(simple.arg, x);
    if (!simple.lower)
        return density;
    node *interval[MAX_INTERVAL_SIZE];
    build_safe_interval(d, distribution_build_is_valid(d), interval);
    node *inside = mask_and(less_equal(d->lower, x), less_equal(x, d->upper));
    return select_or_default(inside, sub(density, get_family(d)->log_mass(interval)), -INFINITY);
}

/* Rounding must not move a value past a bound. */
static node *clamp_to_bounds(const distribution *d, node *x)
{
    return d->lower ? minimum(maximum(x, d->lower), d->upper) : x;
}

node *distribution_build_mean(const distribution *d)
{
    distribution simple = simplify_truncation(d);
    node *mean = formulas_by_distribution[d->kind]->mean(simple.arg);
    if (simple.lower && get_family(d)->truncated_mean) {
        standard_form form = distribution_build_standard_form(d);
        node *interval[MAX_INTERVAL_SIZE];
        build_safe_interval(d, distribution_build_is_valid(d), interval);
        mean = get_family(d)->truncated_mean(&form, interval, mean);
    }
    return clamp_to_bounds(&simple, mean);
}

node *distribution_build_variance(const distribution *d)
{
    distribution simple = simplify_truncation(d);
    return formulas_by_distribution[d->kind]->variance(simple.arg);
}

bool distribution_is_gaussian(const distribution *d)
{
    return d->kind != DISTRIBUTION_COUNT && ir_distribution_get_info(d->kind)->is_gaussian &&
           !d->lower;
}

node *distribution_transform_standard(const distribution *d, node *standard)
{
    standard_form form = distribution_build_standard_form(d);
    node *x = add(form.location, mul(form.scale, standard));
    return clamp_to_bounds(d,
                           ir_distribution_get_info(d->kind)->is_exponentiated ? build_exp(x) : x);
}

static node *draw_standard(const distribution *d, node *valid)
{
    standard_form form = distribution_build_standard_form(d);
    if (d->lower) {
        node *interval[MAX_INTERVAL_SIZE];
        build_safe_interval(d, valid, interval);
        return get_family(d)->draw_between(interval);
    }
    for (int i = 0; i < form.shape_count; i++)
        form.shape[i] = select_or_default(valid, form.shape[i], 1);
    return get_family(d)->draw(valid->graph, form.shape);
}

node *distribution_build_draw(const distribution *d, node *valid)
{
    if (ir_distribution_get_info(d->kind)->is_discrete)
        return formulas_by_distribution[d->kind]->draw(d->arg, valid);
    distribution simple = simplify_truncation(d);
    return distribution_transform_standard(&simple, draw_standard(&simple, valid));
}
