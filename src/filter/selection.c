/* Every choice among the filters. Other code reads a filter's traits, and never tests its kind. */
#include "filter/selection.h"

#include <gsl/gsl_math.h>

#include "filter/filter.h"

static const struct selection_config {
    size_t default_max_particles, reference_particles, min_forecast_particles;
} CONFIG = {
    .default_max_particles = 1000000, /* that tuning may reach, until memory sets a limit */
    .reference_particles = 128,       /* of a twisted filter that checks a bootstrap estimate */
    /* A fit's own count can estimate the likelihood well and the predictive distribution poorly. */
    .min_forecast_particles = 256,
};

static void add_estimator(estimator_set *set, skua_filter kind, filter_settings settings)
{
    const filter_traits *traits = filter_get_traits(kind);
    settings.kind = kind;
    if (!settings.particles || traits->is_exact)
        settings.particles = traits->initial_particles;
    set->items[set->count++] =
        (estimator){traits->name, settings, traits->is_exact, traits->needs_validation};
}

estimator_set list_estimators(filter_settings settings)
{
    estimator_set set = {.fixed_particles = settings.particles,
                         .max_particles =
                             GSL_MAX(settings.particles, CONFIG.default_max_particles)};
    add_estimator(&set, settings.kind, settings);
    if (set.items[0].needs_validation)
        add_estimator(&set, SKUA_FILTER_BOOTSTRAP, settings);
    return set;
}

estimator_set list_external_estimators(filter_settings settings, bool is_exact)
{
    settings.kind = is_exact ? SKUA_FILTER_KALMAN : SKUA_FILTER_BOOTSTRAP;
    return list_estimators(settings);
}

void limit_particles(estimator_set *set, size_t max_particles)
{
    set->max_particles = max_particles;
    for (estimator *e = set->items; e < set->items + set->count; e++)
        e->settings = get_estimator_settings(set, e, e->settings.particles);
}

/* Where the hidden path may have several modes, either particle filter can miss one while its
 * noise looks small. Efficiency then does not decide, and each is validated by the other. */
static bool select_particle_filters(ssm *model, filter_settings settings, estimator_set *set,
                                    skua_error *err)
{
    bool can_twist = ssm_supports(ssm_get_model(model), SKUA_FILTER_TWISTED, NULL);
    bool is_twisted_first =
        can_twist && !ssm_has_caveat(ssm_get_model(model), SKUA_FILTER_TWISTED, NULL);
    settings.kind = is_twisted_first ? SKUA_FILTER_TWISTED : SKUA_FILTER_BOOTSTRAP;
    *set = list_estimators(settings);
    if (!can_twist)
        return ssm_enable(model, SKUA_FILTER_BOOTSTRAP, err);
    if (!ssm_enable(model, SKUA_FILTER_TWISTED, err))
        return false;
    set->may_fall_back = true;
    set->may_switch = is_twisted_first && ssm_is_log_concave(model);
    if (!is_twisted_first) {
        set->items[0].needs_validation = true;
        add_estimator(set, SKUA_FILTER_TWISTED, settings);
    }
    return true;
}

skua_filter select_exact_filter(const ir_model *model, text *reason)
{
    return ssm_supports(model, SKUA_FILTER_KALMAN, reason) ? SKUA_FILTER_KALMAN : SKUA_FILTER_AUTO;
}

skua_filter select_zero_sd_filter(void)
{
    return SKUA_FILTER_KALMAN;
}

bool select_estimators(ssm *model, filter_settings requested, estimator_set *set, skua_error *err)
{
    if (requested.kind == SKUA_FILTER_AUTO && !requested.particles)
        requested.kind = select_exact_filter(ssm_get_model(model), NULL);
    if (requested.kind == SKUA_FILTER_AUTO)
        return select_particle_filters(model, requested, set, err);
    *set = list_estimators(requested);
    return ssm_enable(model, requested.kind, err);
}

bool select_reference_filter(const ir_model *model, filter_settings *settings)
{
    if (settings->kind != SKUA_FILTER_BOOTSTRAP || !ssm_supports(model, SKUA_FILTER_TWISTED, NULL))
        return false;
    *settings =
        (filter_settings){.kind = SKUA_FILTER_TWISTED, .particles = CONFIG.reference_particles};
    return true;
}

/* Twisted particles have seen later rows, so they cannot forecast. */
filter_settings select_forecast_filter(filter_settings fitted)
{
    if (filter_get_traits(fitted.kind)->is_exact)
        return fitted;
    return (filter_settings){.kind = SKUA_FILTER_BOOTSTRAP,
                             .particles = GSL_MAX(fitted.particles, CONFIG.min_forecast_particles)};
}
