#include "infer/algorithms/particle_curve.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_statistics_double.h>

#include "infer/algorithms/pmmh.h"
#include "infer/tuning/noise.h"

enum { DISPERSED_POINTS = 20, DISPERSED_RUNS = 6, MAX_RUNS = 1000 };

static const struct particle_curve_config {
    size_t max_reduction, max_increase, nearby_runs;
    double level_cost, min_runs, min_large_runs;
} CONFIG = {
    /* The curve spans these factors of the tuned count. */
    .max_reduction = 32,
    .max_increase = 5,
    .level_cost = 3e8, /* of the runs at one count */
    /* Errors of 7%, 10% and 9% in an sd. */
    .min_runs = 100,
    .min_large_runs = 50,
    .nearby_runs = 60,
};

typedef struct {
    point_evaluator *evaluator;
    const double *center;
    const double *dispersed[DISPERSED_POINTS];
    size_t dispersed_count;
    bool is_random_walk;
    rng *random;
} curve_inputs;

/* By the delta method, so that it grows with the kurtosis. */
static double get_sd_error(double *logliks, size_t runs, double sd, double *zero_fraction)
{
    size_t n = 0;
    for (size_t i = 0; i < runs; i++)
        if (logliks[i] > -INFINITY)
            logliks[n++] = logliks[i];
    *zero_fraction = 1 - (double)n / (double)runs;
    if (n < 2 || sd == 0)
        return n < 2 ? NAN : 0;
    return sd / 2 * sqrt(fmax(gsl_stats_kurtosis(logliks, 1, n) + 2, 1) / (double)n);
}

/* Leaves the log of the efficiency, for finish_curve. */
static bool measure_level(const curve_inputs *s, filter_settings settings, size_t runs,
                          particle_curve_level *level, skua_error *err)
{
    double logliks[MAX_RUNS];
    replicate_request job = {&s->center, 1, runs, settings, logliks, 0};
    if (!evaluate_replicates(s->evaluator, &job, s->random, err))
        return false;
    *level = (particle_curve_level){
        .particles = settings.particles,
        .sd = estimate_noise_sd(logliks, 1, runs),
        .sd_dispersed = NAN,
        .sd_worst = NAN,
        .cost = job.cost,
        .efficiency =
            -log(job.cost) - predict_log_inefficiency(estimate_noise_level(logliks, 1, runs),
                                                      s->evaluator->dimension, s->is_random_walk)};
    level->sd_se = get_sd_error(logliks, runs, level->sd, &level->zero_fraction);
    if (isnan(level->sd_se))
        level->sd = NAN;
    if (s->dispersed_count == 0)
        return true;

    job =
        (replicate_request){s->dispersed, s->dispersed_count, DISPERSED_RUNS, settings, logliks, 0};
    if (!evaluate_replicates(s->evaluator, &job, s->random, err))
        return false;
    double sds[DISPERSED_POINTS];
    for (size_t i = 0; i < job.count; i++)
        sds[i] = estimate_noise_sd(&logliks[i * DISPERSED_RUNS], 1, DISPERSED_RUNS);
    level->sd_worst = gsl_stats_max(sds, 1, job.count);
    level->sd_dispersed = gsl_stats_median(sds, 1, job.count);
    return true;
}

static void finish_curve(particle_curve *curve)
{
    size_t best = 0;
    for (size_t i = 1; i < curve->level_count; i++)
        if (curve->levels[i].efficiency > curve->levels[best].efficiency)
            best = i;
    double max = curve->levels[best].efficiency;
    for (size_t i = 0; i < curve->level_count; i++)
        curve->levels[i].efficiency = exp(curve->levels[i].efficiency - max);
}

/* 5, 10, 20, 50, 100, 250, 500, 1000, 2500, ...: the round numbers of the classic rule. */
static size_t get_next_round_number(size_t n)
{
    static const size_t leading[] = {10, 25, 50};
    for (size_t decade = 1;; decade *= 10) {
        for (size_t i = 0; i < sizeof leading / sizeof *leading; i++) {
            size_t round = leading[i] * decade / 10;
            round = round == 25 ? 20 : round;
            if (round > n && round >= 5)
                return round;
        }
    }
}

static bool measure_curve(pmmh_context *c, rng *r, double target_sd, particle_curve *curve,
                          skua_error *err)
{
    point_evaluator *e = &c->evaluator;
    curve_inputs s = {.evaluator = e,
                      .center = draw_set_get_point(c->draws, POINT_CENTER),
                      .is_random_walk = c->kernel.lookahead == 0 && e->dimension > 0,
                      .random = r};
    if (e->dimension > 0)
        s.dispersed_count = draw_overdispersed_trials(e, c->kernel.independence.fitted,
                                                      DISPERSED_POINTS, r, s.dispersed);
    size_t tuned = curve->chosen.particles;
    double cost_per_particle = e->cost.recent / (double)tuned;
    size_t max = get_max_particles(&e->target.estimators, c->tuner.current, e->cost.recent);
    filter_settings settings = curve->chosen;
    bool has_reached_target = !(target_sd > 0);
    for (size_t n = get_next_round_number(tuned / CONFIG.max_reduction);
         n <= max && (n <= CONFIG.max_increase * tuned || !has_reached_target);
         n = get_next_round_number(n)) {
        settings.particles = n;
        double affordable = CONFIG.level_cost / (cost_per_particle * (double)n);
        double min_runs = n > 2 * tuned ? CONFIG.min_large_runs : CONFIG.min_runs;
        particle_curve_level *level = &curve->levels[curve->level_count++];
        if (!measure_level(&s, settings, (size_t)fmin(fmax(affordable, min_runs), MAX_RUNS), level,
                           err))
            return false;
        if (!has_reached_target) {
            curve->chosen.particles = n;
            has_reached_target = level->sd <= target_sd && level->zero_fraction == 0;
        }
    }
    finish_curve(curve);
    return true;
}

bool particle_curve_compute(const target *t, sk_key key, double target_sd, particle_curve *curve,
                            double *at, skua_error *err)
{
    sampler_options options = {
        .key = sk_key_child(key, 0, 0), .chains = 4, .ess = 1000, .max_iterations = 1000000};
    sampler *warmup = pmmh_new(t, &options, err);
    if (!warmup)
        return false;
    pmmh_context *c = pmmh_get_context(warmup);
    bool ok = true;
    for (sampler_slice slice; ok && c->draws->run.status == RUN_WARMING_UP;)
        ok = warmup->ops->step(warmup, &slice, err);
    if (ok) {
        if (c->draws->run.status == RUN_INFEASIBLE)
            copy_member(&c->draws->points, POINT_CENTER, &c->draws->points, POINT_BEST);
        memcpy(at, draw_set_get_point(c->draws, POINT_CENTER),
               prior_value_count(t->prior) * sizeof *at);
        *curve = (particle_curve){.chosen = tuner_get_settings(&c->tuner)};
        rng r;
        rng_start(&r, sk_key_child(key, 1, 0));
        ok = !is_noisy(c) || measure_curve(c, &r, target_sd, curve, err);
    }
    warmup->ops->free(warmup);
    return ok;
}

bool particle_curve_compute_near(const target *t, const double *values, filter_settings settings,
                                 sk_key key, particle_curve *curve, skua_error *err)
{
    *curve = (particle_curve){.chosen = settings};
    arena memory = {0};
    point_evaluator e;
    rng r;
    rng_start(&r, key);
    curve_inputs s = {.evaluator = &e, .center = values, .random = &r};
    bool ok = point_evaluator_open(&e, t, &memory, err);
    for (size_t eighths = 1; ok && eighths <= 16; eighths *= 2) {
        settings.particles = curve->chosen.particles * eighths / 8;
        if (settings.particles > 0 && settings.particles <= t->estimators.max_particles)
            ok = measure_level(&s, settings, CONFIG.nearby_runs,
                               &curve->levels[curve->level_count++], err);
    }
    finish_curve(curve);
    arena_free(&memory);
    return ok;
}
