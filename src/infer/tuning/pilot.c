#include "infer/tuning/pilot.h"

#include <gsl/gsl_math.h>

#include "infer/tuning/noise.h"

enum { POINT_COUNT = 32, MAX_REPEATS = 8 };

static const struct pilot_config {
    size_t min_particles, max_particles, min_repeats, max_trials, min_slope_particles;
    double max_cost, cheap_cost, max_zero_fraction, min_variable_cost, target_sd_penalty;
    double max_growth, max_shrinkage, settled_ratio, futile_growth, futile_noise_ratio;
} CONFIG = {
    .min_particles = 8,        /* the widest vector */
    .max_particles = 1 << 17,  /* 20 times what London measles needs; a fit would take days */
    .max_cost = 4e9,           /* of one filter, likewise */
    .min_repeats = 3,          /* at each point: about a 10% error in the noise level */
    .cheap_cost = 2e4,         /* below which MAX_REPEATS cost under 5 ms in all */
    .max_trials = 6,           /* for one estimator: enough to cross the whole range of counts */
    .max_zero_fraction = 0.25, /* of estimates; above it the level says little */
    .min_slope_particles = 64, /* for the second cost, so that vector padding hides no growth */
    .min_variable_cost = 0.02, /* the fraction of the cost that is taken to grow with the count */
    .target_sd_penalty = 1000, /* log cost for each relative excess: a hard constraint */
    /* Factors within which the 1 / N scaling of the variance is trusted from one trial. */
    .max_growth = 8,
    .max_shrinkage = 4,
    .settled_ratio = 1.5, /* of the best count to the one measured; the optimum is flat */
    /* If this many times the particles leave this fraction of the noise, more are no use. */
    .futile_growth = 4,
    .futile_noise_ratio = 0.9,
};

estimator_option get_initial_option(const estimator_set *set, size_t index)
{
    return (estimator_option){.index = index, .particles = set->items[index].settings.particles};
}

filter_settings get_option_settings(const estimator_set *set, estimator_option option)
{
    filter_settings settings = set->items[option.index].settings;
    settings.particles = option.particles;
    return settings;
}

size_t get_max_particles(const estimator_set *set, estimator_option option, double cost)
{
    if (set->fixed_particles || set->items[option.index].is_exact)
        return option.particles;
    double affordable = (double)option.particles * fmax(CONFIG.max_cost / cost, 1);
    return (size_t)fmin(affordable, (double)GSL_MIN(set->max_particles, CONFIG.max_particles));
}

/* The next of the counts that tuning chooses among: 8, 16, 32, 48, 64, 96, 128, ... */
static size_t get_next_count(size_t particles)
{
    size_t power = CONFIG.min_particles;
    while (power <= particles)
        power *= 2;
    return power >= 64 && power / 4 * 3 > particles ? power / 4 * 3 : power;
}

pilot pilot_start(estimator_option current, pilot_goal goal)
{
    return (pilot){.goal = goal, .is_running = true, .next = current, .best.log_cost = INFINITY};
}

typedef struct {
    size_t dimension;
    double noise_level;
    double target_sd; /* or 0 */
    double cost, cost_per_particle;
    bool has_many_zeros;
} measurement;

/* Scales `cost_per_particle` to the part that grows with the count, from two points run both ways.
 */
static bool measure_variable_cost(point_evaluator *e, replicate_request job, rng *r, measurement *m,
                                  skua_error *err)
{
    job.count = 2;
    job.repeats = 1;
    replicate_request larger = job;
    larger.settings.particles =
        GSL_MIN(GSL_MAX(2 * job.settings.particles, CONFIG.min_slope_particles),
                e->target.estimators.max_particles);
    if (!evaluate_replicates(e, &job, r, err) || !evaluate_replicates(e, &larger, r, err))
        return false;
    double growth = (double)larger.settings.particles / (double)job.settings.particles - 1;
    double fraction = (larger.cost / job.cost - 1) / growth;
    m->cost_per_particle *= GSL_MIN(GSL_MAX(fraction, CONFIG.min_variable_cost), 1);
    return true;
}

static bool measure_option(point_evaluator *e, const weighted_sample *posterior,
                           estimator_option option, rng *r, measurement *m, skua_error *err)
{
    const estimator_set *set = &e->target.estimators;
    const double *values[POINT_COUNT];
    double logliks[POINT_COUNT * MAX_REPEATS];
    select_trials(e, posterior, 0, POINT_COUNT, values);
    replicate_request job = {.values = values,
                             .count = POINT_COUNT,
                             .repeats = e->cost.recent < CONFIG.cheap_cost ? MAX_REPEATS
                                                                           : CONFIG.min_repeats,
                             .settings = get_option_settings(set, option),
                             .logliks = logliks};
    if (!evaluate_replicates(e, &job, r, err))
        return false;
    double zero_fraction = 0;
    for (size_t i = 0; i < POINT_COUNT * job.repeats; i++)
        zero_fraction += (logliks[i] == -INFINITY) / (double)(POINT_COUNT * job.repeats);
    *m = (measurement){.dimension = e->dimension,
                       .noise_level =
                           (set->target_sd > 0 ? estimate_noise_sd : estimate_noise_level)(
                               logliks, POINT_COUNT, job.repeats),
                       .target_sd = set->target_sd,
                       .cost = job.cost,
                       .cost_per_particle = job.cost / (double)option.particles,
                       .has_many_zeros = zero_fraction > CONFIG.max_zero_fraction};
    return m->has_many_zeros || 2 * option.particles > get_max_particles(set, option, job.cost) ||
           measure_variable_cost(e, job, r, m, err);
}

/* The variance of the noise falls as 1 / particles. */
static estimator_option predict_option(const pilot *p, const measurement *m, size_t particles)
{
    double measured = (double)p->next.particles;
    double level = m->noise_level * sqrt(measured / (double)particles);
    double cost = m->cost + m->cost_per_particle * ((double)particles - measured);
    double weighted = p->goal.noise_weight * level;
    double penalty = m->target_sd > 0
                         ? CONFIG.target_sd_penalty * fmax(weighted / m->target_sd - 1, 0)
                         : predict_log_inefficiency(weighted, m->dimension, p->goal.is_random_walk);
    return (estimator_option){p->next.index, particles, level, log(cost) + penalty};
}

static estimator_option predict_best_option(const pilot *p, const measurement *m, size_t min,
                                            size_t max)
{
    estimator_option best = predict_option(p, m, GSL_MAX(p->next.particles, GSL_MIN(min, max)));
    for (size_t n = get_next_count(min ? min - 1 : 0); n <= max; n = get_next_count(n)) {
        estimator_option option = predict_option(p, m, n);
        if (option.log_cost < best.log_cost)
            best = option;
    }
    return best;
}

static void finish_estimator(pilot *p, const estimator_set *set, estimator_option choice)
{
    bool is_first = p->best.log_cost == INFINITY;
    if (is_first || choice.log_cost < p->best.log_cost)
        p->best = choice;
    p->is_running = is_first && p->goal.may_switch;
    p->next = get_initial_option(set, (choice.index + 1) % set->count);
    p->trial_count = 0;
}

static void choose_next_trial(pilot *p, const estimator_set *set, const measurement *m)
{
    double count = (double)p->next.particles;
    size_t max = get_max_particles(set, p->next, m->cost);
    size_t min = set->fixed_particles ? p->next.particles : p->goal.min_particles;
    estimator_option nearby =
        predict_best_option(p, m, GSL_MAX(min, (size_t)(count / CONFIG.max_shrinkage)),
                            GSL_MIN(max, (size_t)(count * CONFIG.max_growth)));
    double ratio = (double)nearby.particles / count;
    bool is_settled = fmax(ratio, 1 / ratio) <= CONFIG.settled_ratio;
    bool is_beaten = predict_best_option(p, m, min, max).log_cost > p->best.log_cost;
    if (p->trial_count > 0 && count >= CONFIG.futile_growth * (double)p->previous.particles &&
        !m->has_many_zeros &&
        m->noise_level > CONFIG.futile_noise_ratio * p->previous.noise_level) {
        finish_estimator(p, set, p->previous);
    } else if (is_settled || is_beaten || ++p->trial_count == CONFIG.max_trials) {
        finish_estimator(p, set, nearby);
    } else {
        p->previous = predict_option(p, m, p->next.particles);
        p->next = nearby;
    }
}

bool pilot_step(pilot *p, point_evaluator *e, const weighted_sample *posterior, rng *r,
                skua_error *err)
{
    measurement m;
    if (!measure_option(e, posterior, p->next, r, &m, err))
        return false;
    choose_next_trial(p, &e->target.estimators, &m);
    return true;
}

void estimator_option_serialize(estimator_option *option, const estimator_set *set,
                                const char *name, serializer *s)
{
    serializer_open_group(s, name);
    serialize_estimator(s, set, &option->index);
    SERIALIZE_FIELD(s, option, particles);
    serializer_require(s, option->particles <= UINT32_MAX);
    SERIALIZE_FIELD(s, option, noise_level);
    SERIALIZE_FIELD(s, option, log_cost);
    serializer_close_group(s);
}

void pilot_serialize(pilot *p, const estimator_set *set, serializer *s)
{
    serializer_open_group(s, "pilot");
    SERIALIZE_FIELD(s, p, goal.noise_weight);
    SERIALIZE_FIELD(s, p, goal.is_random_walk);
    SERIALIZE_FIELD(s, p, goal.min_particles);
    SERIALIZE_FIELD(s, p, goal.may_switch);
    SERIALIZE_FIELD(s, p, is_running);
    if (p->is_running) {
        SERIALIZE_FIELD(s, p, trial_count);
        estimator_option_serialize(&p->next, set, "next", s);
        estimator_option_serialize(&p->previous, set, "previous", s);
        estimator_option_serialize(&p->best, set, "best", s);
    }
    serializer_close_group(s);
}
