#include "infer/tuning/estimator_tuner.h"

#include <gsl/gsl_math.h>

#include "infer/tuning/noise.h"

enum { FEASIBILITY_RUNS = 16 };

static const struct feasibility_config {
    size_t min_particles;
    double max_noise_level;
} CONFIG = {
    /* Tempering gets here only where the data are hard to filter, and by then is near the mode. */
    .min_particles = 2048,
    .max_noise_level = 3, /* sd at which an effective draw takes thousands of iterations */
};

estimator_tuner tuner_new(point_evaluator *e)
{
    return (estimator_tuner){.evaluator = e,
                             .current = get_initial_option(&e->target.estimators, 0)};
}

static const estimator_set *get_set(const estimator_tuner *t)
{
    return &t->evaluator->target.estimators;
}

const estimator *tuner_get_estimator(const estimator_tuner *t)
{
    return &get_set(t)->items[t->current.index];
}

filter_settings tuner_get_settings(const estimator_tuner *t)
{
    return get_option_settings(get_set(t), t->current);
}

static size_t get_limit(const estimator_tuner *t)
{
    return get_max_particles(get_set(t), t->current, t->evaluator->cost.recent);
}

bool tuner_can_add_particles(const estimator_tuner *t)
{
    return !tuner_get_estimator(t)->is_exact && 2 * t->current.particles <= get_limit(t);
}

/* Until the new option has run, its cost is taken to be in proportion to its particles. */
static void use_option(estimator_tuner *t, estimator_option option)
{
    if (option.index == t->current.index)
        t->evaluator->cost.recent *= (double)option.particles / (double)t->current.particles;
    t->has_changed |= option.index != t->current.index || option.particles != t->current.particles;
    t->current = option;
}

void tuner_multiply_particles(estimator_tuner *t, size_t factor)
{
    if (factor < 2 || !tuner_can_add_particles(t))
        return;
    estimator_option larger = t->current;
    larger.particles = GSL_MIN(factor * larger.particles, get_limit(t));
    larger.noise_level *= sqrt((double)t->current.particles / (double)larger.particles);
    use_option(t, larger);
}

bool tuner_fall_back(estimator_tuner *t)
{
    if (!get_set(t)->may_fall_back || t->current.index > 0)
        return false;
    *t = (estimator_tuner){.evaluator = t->evaluator,
                           .current = get_initial_option(get_set(t), 1),
                           .is_on_reference = true};
    return true;
}

void tuner_start_pilot(estimator_tuner *t, double noise_weight, bool is_random_walk)
{
    bool may_switch = get_set(t)->may_switch && !t->is_on_reference && !t->min_particles;
    t->pilot = pilot_start(
        t->current, (pilot_goal){noise_weight, is_random_walk, t->min_particles, may_switch});
}

bool tuner_step(estimator_tuner *t, const weighted_sample *posterior, rng *r, skua_error *err)
{
    if (!pilot_step(&t->pilot, t->evaluator, posterior, r, err))
        return false;
    if (!t->pilot.is_running)
        use_option(t, t->pilot.best);
    return true;
}

bool tuner_needs_feasibility_check(const estimator_tuner *t)
{
    return !get_set(t)->fixed_particles && !t->pilot.is_running &&
           t->current.particles >= GSL_MAX(CONFIG.min_particles, 2 * t->checked_particles);
}

bool tuner_check_feasibility(estimator_tuner *t, const double *values, rng *r, bool *is_feasible,
                             skua_error *err)
{
    double logliks[FEASIBILITY_RUNS];
    replicate_request job = {&values, 1, FEASIBILITY_RUNS, tuner_get_settings(t),
                             .logliks = logliks};
    if (!evaluate_replicates(t->evaluator, &job, r, err))
        return false;
    double level = estimate_noise_level(logliks, 1, FEASIBILITY_RUNS);
    double required = (double)t->current.particles * gsl_pow_2(level / CONFIG.max_noise_level);
    /* Cost is left out of this limit: a slow fit is the user's to stop. */
    *is_feasible = required <= (double)get_max_particles(get_set(t), t->current, 1);
    t->checked_particles = t->current.particles;
    return true;
}

void tuner_serialize(estimator_tuner *t, serializer *s)
{
    serializer_open_group(s, "tuner");
    SERIALIZE_FIELD(s, t, has_changed);
    SERIALIZE_FIELD(s, t, is_on_reference);
    SERIALIZE_FIELD(s, t, min_particles);
    SERIALIZE_FIELD(s, t, checked_particles);
    pilot_serialize(&t->pilot, get_set(t), s);
    serializer_close_group(s);
}
