#include "target/prior.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "numeric/sample.h"
#include "target/coordinate.h"
#include "target/prior_distribution.h"
#include "target/structure.h"

/* Below this ratio of scale to location, rounding an effect would distort its standard score. */
static const double MIN_RELATIVE_SCALE = 1e-9;

typedef struct {
    double fixed; /* NaN if free */
    size_t coordinate;
    /* Its distribution with every free parameter at its median. Most priors never have another. */
    sk_prior usual;
    double usual_log_mass;
    bool is_standardized;
    variable_structure structure;
} parameter;

struct prior {
    const ssm *model;
    size_t dimension, param_count, value_count;
    bool has_standardized, has_scaled; /* effects by their prior, and by their use */
    size_t *slots;
    parameter params[];
};

/* One pass through the declarations. The first source that is not NULL gives a free parameter. */
typedef struct {
    const prior *owner;
    const double *from_point, *from_quantiles, *from_params;
    rng *from_draws;
    const pseudo_observation *observations; /* if not NULL, `from_point` is in local coordinates */

    double *point;
    sk_prior *distributions;        /* if not NULL, receives each parameter's */
    standardization *effects;       /* likewise, by coordinate */
    double *limiting_log_densities; /* by slot; NaN where the kernel's density is accurate */
    double log_mass, log_jacobian;
    size_t faults, first_fault;
} visit;

static bool is_usual(const parameter *param, const sk_prior *distribution)
{
    return prior_distribution_has_same_arguments(distribution, &param->usual) &&
           distribution->lower == param->usual.lower && distribution->upper == param->usual.upper;
}

static bool is_given(const visit *v, const sk_prior *distribution)
{
    return v->from_params && !isnan(v->from_params[distribution->slot]);
}

static double choose_value(const visit *v, const sk_prior *distribution, size_t coordinate)
{
    if (!(distribution->lower < distribution->upper))
        return NAN;
    if (v->from_quantiles)
        return prior_distribution_quantile(distribution, v->from_quantiles[coordinate]);
    return is_given(v, distribution) ? v->from_params[distribution->slot]
                                     : prior_distribution_quantile(distribution, 0.5);
}

static double map_from_local(pseudo_observation observed, standardization effect, double local)
{
    affine_map map = get_local_map(observed, effect);
    return (local - map.intercept) / map.slope;
}

/* Returns the value, and sets the coordinate unless it is the source. */
static double pick_free_value(visit *v, const parameter *param, const sk_prior *distribution)
{
    size_t j = param->coordinate;
    standardization effect = {0, 1};
    if (param->is_standardized)
        effect = standardize_prior(distribution);
    if (param->is_standardized && v->effects)
        v->effects[j] = effect;
    bool is_degenerate =
        param->is_standardized &&
        effect.scale < MIN_RELATIVE_SCALE * (fabs(effect.location) + isfinite(distribution->lower));
    bool is_drawn =
        v->from_draws && !is_given(v, distribution) && distribution->lower < distribution->upper;
    double value = NAN, z, log_jacobian = 0;
    if (v->from_point) {
        z = v->from_point[j];
        if (v->observations && param->is_standardized)
            z = map_from_local(v->observations[j], effect, z);
    } else if (is_drawn) {
        z = is_degenerate
                ? draw_limiting(distribution, v->from_draws)
                : (coordinate_draw(distribution, v->from_draws) - effect.location) / effect.scale;
    } else {
        value = choose_value(v, distribution, j);
        z = (coordinate_of_value(distribution, value) - effect.location) / effect.scale;
    }
    if (v->point)
        v->point[j] = z;
    double mapped =
        coordinate_to_value(distribution, effect.location + effect.scale * z, &log_jacobian);
    if (param->is_standardized)
        log_jacobian += log(effect.scale);
    if (is_degenerate)
        v->limiting_log_densities[distribution->slot] =
            get_limiting_log_density(distribution, z) - log_jacobian;
    v->log_jacobian += log_jacobian;
    return v->from_point || is_drawn ? mapped : value;
}

static double pick_value(void *context, const sk_prior *distribution)
{
    visit *v = context;
    const parameter *param = &v->owner->params[distribution->slot];
    if (v->distributions)
        v->distributions[distribution->slot] = *distribution;
    if (!isnan(param->fixed))
        return param->fixed;

    v->limiting_log_densities[distribution->slot] = NAN;
    double x = pick_free_value(v, param, distribution), log_mass = -INFINITY;
    if (x > distribution->lower && x < distribution->upper)
        log_mass = is_usual(param, distribution) ? param->usual_log_mass
                                                 : prior_distribution_log_mass(distribution);
    if (!isfinite(log_mass) && v->faults++ == 0)
        v->first_fault = distribution->slot;
    v->log_mass += log_mass;
    return x;
}

static prior_density declare(visit *v, double *values)
{
    const prior *p = v->owner;
    double log_densities[PRIOR_MAX_PARAMS], limiting[PRIOR_MAX_PARAMS];
    v->limiting_log_densities = limiting;
    ssm_declare(p->model, pick_value, v, values, log_densities);
    v->limiting_log_densities = NULL;
    double sum = 0;
    for (const size_t *slot = p->slots; slot < p->slots + p->dimension; slot++)
        sum += isnan(limiting[*slot]) ? log_densities[*slot] : limiting[*slot];
    if (v->faults || !isfinite(sum + v->log_jacobian))
        return (prior_density){.declared = -INFINITY};
    return (prior_density){.declared = sum - v->log_mass, .jacobian = v->log_jacobian};
}

prior_density prior_at_point(const prior *p, const double *point, double *values)
{
    return declare(&(visit){.owner = p, .from_point = point}, values);
}

prior_density prior_at_quantiles(const prior *p, const double *probabilities, double *point,
                                 double *values)
{
    return declare(&(visit){.owner = p, .from_quantiles = probabilities, .point = point}, values);
}

prior_density prior_draw(const prior *p, rng *r, const double *given, double *point, double *values)
{
    visit v = {.owner = p, .from_params = given, .from_draws = r, .point = point};
    return declare(&v, values);
}

prior_density prior_at_params(const prior *p, const double *params, double *point, double *values)
{
    return prior_draw(p, NULL, params, point, values);
}

/* A scaled array's location and scale read no scaled array, so a first pass finds them. */
prior_density prior_at_local(const prior *p, const pseudo_observation *observations,
                             const double *local, double *point, double *values)
{
    visit v = {.owner = p, .from_point = local, .observations = observations, .point = point};
    prior_density density = declare(&v, values);
    if (!p->has_scaled)
        return density;
    for (size_t j = 0; j < p->dimension; j++) {
        const variable_structure *structure = &p->params[p->slots[j]].structure;
        if (structure->scale)
            point[j] =
                map_from_local(observations[j], evaluate_structure(structure, values), point[j]);
    }
    return prior_at_point(p, point, values);
}

void prior_find_effects(const prior *p, const double *point, standardization *effects,
                        double *values)
{
    declare(&(visit){.owner = p, .from_point = point, .effects = effects}, values);
    for (size_t j = 0; p->has_scaled && j < p->dimension; j++)
        if (p->params[p->slots[j]].structure.scale)
            effects[j] = evaluate_structure(&p->params[p->slots[j]].structure, values);
}

/* Memory for a visit that records the distributions. */
typedef struct {
    arena memory;
    double *point, *values;
    sk_prior *distributions;
} visit_workspace;

static bool workspace_init(visit_workspace *s, const prior *p)
{
    *s = (visit_workspace){0};
    s->point = ARENA_NEW(&s->memory, double, p->dimension + 1);
    s->values = ARENA_NEW(&s->memory, double, p->value_count + 1);
    s->distributions = ARENA_NEW(&s->memory, sk_prior, p->param_count + 1);
    if (s->point && s->values && s->distributions)
        return true;
    arena_free(&s->memory);
    return false;
}

static visit record_distributions(visit_workspace *s, const prior *p, const double *params, rng *r)
{
    visit v = {.owner = p, .from_params = params, .from_draws = r, .point = s->point};
    v.distributions = s->distributions;
    declare(&v, s->values);
    return v;
}

void prior_explain(const prior *p, const double *values, text *reason)
{
    visit_workspace s;
    if (!workspace_init(&s, p)) {
        reason->failed = true;
        return;
    }
    visit v = record_distributions(&s, p, values, NULL);
    const sk_prior *distribution = &s.distributions[v.first_fault];
    const char *name = v.faults ? prior_name(p, v.first_fault) : NULL;
    double x = s.values[v.first_fault];
    if (!name)
        text_printf(reason, "the prior's density is 0");
    else if (isnan(distribution->lower) || isnan(distribution->upper))
        text_printf(reason, "the prior of %s has an invalid argument", name);
    else if (!(distribution->lower < distribution->upper) ||
             !isfinite(prior_distribution_log_mass(distribution)))
        text_printf(reason, "the prior of %s has no mass between its bounds, %g and %g", name,
                    distribution->lower, distribution->upper);
    else
        text_printf(reason, "%s = %g is not strictly between its prior's bounds, %g and %g", name,
                    x, distribution->lower, distribution->upper);
    arena_free(&s.memory);
}

bool prior_marginal_quantiles(const prior *p, const double *probabilities, size_t count,
                              double *quantiles, skua_error *err)
{
    enum { DRAWS = 4000 };
    visit_workspace s;
    if (!workspace_init(&s, p))
        return error_out_of_memory(err);
    double *draws = ARENA_NEW(&s.memory, double, (p->param_count + 1) * DRAWS);
    bool *varies = ARENA_NEW(&s.memory, bool, p->param_count + 1);
    bool ok = draws && varies;
    rng r;
    rng_start(&r, sk_key_from_seed(0));
    size_t valid = 0;
    for (size_t i = 0; ok && i < DRAWS; i++) {
        bool faulty = record_distributions(&s, p, NULL, &r).faults > 0;
        for (size_t slot = 0; slot < p->param_count; slot++) {
            draws[slot * DRAWS + valid] = s.values[slot];
            varies[slot] |= !is_usual(&p->params[slot], &s.distributions[slot]);
        }
        valid += !faulty;
    }
    for (size_t slot = 0; ok && slot < p->param_count; slot++) {
        const parameter *param = &p->params[slot];
        if (varies[slot])
            gsl_sort(&draws[slot * DRAWS], 1, valid);
        for (size_t i = 0; i < count; i++) {
            double *quantile = &quantiles[slot * count + i];
            if (!isnan(param->fixed))
                *quantile = param->fixed;
            else if (!varies[slot] && isfinite(param->usual_log_mass))
                *quantile = prior_distribution_quantile(&param->usual, probabilities[i]);
            else
                *quantile = valid
                                ? sample_get_quantile(&draws[slot * DRAWS], valid, probabilities[i])
                                : NAN;
        }
    }
    arena_free(&s.memory);
    return ok || error_out_of_memory(err);
}

static bool find_usual_distributions(prior *p)
{
    visit_workspace s;
    if (!workspace_init(&s, p))
        return false;
    record_distributions(&s, p, NULL, NULL);
    for (size_t slot = 0; slot < p->param_count; slot++) {
        const sk_prior *distribution = &s.distributions[slot];
        p->params[slot].usual = *distribution;
        p->params[slot].usual_log_mass = distribution->lower < distribution->upper
                                             ? prior_distribution_log_mass(distribution)
                                             : NAN;
    }
    arena_free(&s.memory);
    return true;
}

prior *prior_new(const ssm *model, const double *fixed, skua_error *err)
{
    size_t count = ssm_get_model(model)->param_count;
    if (count > PRIOR_MAX_PARAMS) {
        error_record(err, SKUA_ERR_MODEL, "the model has %zu parameters, and the limit is %d",
                     count, PRIOR_MAX_PARAMS);
        return NULL;
    }
    prior *p = calloc(1, sizeof *p + count * (sizeof(parameter) + sizeof(size_t)));
    if (p) {
        *p = (prior){.model = model,
                     .param_count = count,
                     .value_count = ssm_get_model(model)->value_count,
                     .slots = (size_t *)(p->params + count)};
        for (size_t slot = 0; slot < count; slot++) {
            p->params[slot] =
                (parameter){.fixed = fixed ? fixed[slot] : NAN, .coordinate = p->dimension};
            if (isnan(p->params[slot].fixed))
                p->slots[p->dimension++] = slot;
        }
    }
    if (p && find_usual_distributions(p))
        return p;
    free(p);
    error_out_of_memory(err);
    return NULL;
}

/* A prior reads a free parameter if its arguments differ between two arbitrary points. A
 * dependence that this misses only costs efficiency. */
static void find_effects(prior *p, visit_workspace *s, const variable_structure *structures)
{
    for (size_t j = 0; j < p->dimension; j++)
        s->point[j] = 0.3 + 0.1 * sin((double)j);
    declare(&(visit){.owner = p, .from_point = s->point, .distributions = s->distributions},
            s->values);
    for (size_t j = 0; j < p->dimension; j++) {
        parameter *param = &p->params[p->slots[j]];
        const sk_prior *other = &s->distributions[p->slots[j]];
        param->structure = structures[ssm_get_model(p->model)->values[p->slots[j]].var->id];
        param->is_standardized = !prior_distribution_is_scale_free(other) &&
                                 !prior_distribution_has_same_arguments(other, &param->usual);
        if (param->is_standardized || isfinite(other->lower) || isfinite(other->upper))
            param->structure.scale = NULL;
        p->has_standardized |= param->is_standardized;
        p->has_scaled |= param->structure.scale != NULL;
    }
}

prior *prior_new_noncentered(const prior *centered, skua_error *err)
{
    const ir_model *model = ssm_get_model(centered->model);
    size_t size = sizeof(prior) + centered->param_count * (sizeof(parameter) + sizeof(size_t));
    prior *p = malloc(size);
    variable_structure *structures = calloc(model->var_count + 1, sizeof *structures);
    visit_workspace s;
    if (p && structures && workspace_init(&s, centered)) {
        memcpy(p, centered, size);
        p->slots = (size_t *)(p->params + p->param_count);
        find_structure(model, structures);
        find_effects(p, &s, structures);
        arena_free(&s.memory);
    } else {
        free(p);
        p = NULL;
        error_out_of_memory(err);
    }
    free(structures);
    return p;
}

bool prior_is_multimodal(const prior *p, size_t coordinate)
{
    return p->params[p->slots[coordinate]].structure.is_multimodal;
}

bool prior_is_standardized(const prior *p, size_t coordinate)
{
    return p->params[p->slots[coordinate]].is_standardized;
}

bool prior_is_effect(const prior *p, size_t coordinate)
{
    const parameter *param = &p->params[p->slots[coordinate]];
    return param->is_standardized || param->structure.scale;
}

bool prior_has_effects(const prior *p)
{
    return p->has_standardized || p->has_scaled;
}

void prior_free(prior *p)
{
    free(p);
}

size_t prior_dimension(const prior *p)
{
    return p->dimension;
}

size_t prior_param_count(const prior *p)
{
    return p->param_count;
}

size_t prior_value_count(const prior *p)
{
    return p->value_count;
}

size_t prior_slot(const prior *p, size_t coordinate)
{
    return p->slots[coordinate];
}

const char *prior_name(const prior *p, size_t slot)
{
    return ssm_get_model(p->model)->values[slot].name;
}

bool prior_is_reported(const prior *p, size_t slot)
{
    return slot < p->param_count || ssm_get_model(p->model)->values[slot].var->rank == 0;
}
