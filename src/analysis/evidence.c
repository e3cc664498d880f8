/* Importance sampling of the prior times an unbiased estimate of the likelihood. A fraction of the
 * points comes from the prior, which keeps each weight below a multiple of the likelihood. */
#include <math.h>
#include <stdlib.h>

#include "analysis/criteria_inputs.h"
#include "numeric/sample.h"
#include "target/point_evaluator.h"

static const struct evidence_config {
    size_t batch_size, prior_draws, min_draws, max_draws, particle_multiplier;
    double target_se, se_tolerance;
} CONFIG = {
    .batch_size = 100, /* draws */
    .prior_draws = 4,  /* in each batch */
    .min_draws = 1000,
    .max_draws = 20000,
    .particle_multiplier = 2, /* times the fit's particle count */
    .target_se = 0.05,        /* of the log evidence */
    .se_tolerance = 1.25,     /* times the target, over which more draws are taken */
};

typedef struct {
    point_evaluator evaluator; /* on the non-centered prior */
    double *log_weights;
    size_t count;
    filter_settings settings;
} importance_sample;

/* Draws the trial, and returns the log of its prior density over the proposal's. */
static double propose_trial(const population *trials, size_t index, const approximation *m, rng *r)
{
    evaluated_point *trial = get_member(trials, index);
    double *point = trial->coordinates, *values = get_member_values(trials, index);
    prior_density d = index < CONFIG.prior_draws || !m
                          ? prior_draw(trials->prior, r, NULL, point, values)
                          : approximation_draw(m, 1, r, point, values);
    *trial = (evaluated_point){.prior = d, .loglik = NAN, .key = rng_key(r)};
    if (!isfinite(d.declared))
        return trial->loglik = -INFINITY;
    if (!m)
        return 0;
    double prior_weight = (double)CONFIG.prior_draws / (double)CONFIG.batch_size,
           log_prior = d.declared + d.jacobian;
    double parts[2] = {log(2 * prior_weight) + log_prior,
                       log(2 * (1 - prior_weight)) +
                           approximation_log_density(m, 1, point, values)};
    return log_prior - sample_log_mean_exp(parts, 2).value;
}

static bool add_batch(const posterior *p, const criteria_inputs *a, importance_sample *s,
                      skua_error *err)
{
    const population *trials = &s->evaluator.trials;
    double *log_weights = s->log_weights + s->count;
    for (size_t i = 0; i < CONFIG.batch_size; i++, s->count++) {
        rng r;
        rng_start(&r, sk_key_child(p->key, NOISE_EVIDENCE, s->count));
        log_weights[i] = propose_trial(trials, i, a->fitted, &r);
    }
    if (!evaluate_trials(&s->evaluator, CONFIG.batch_size, s->settings, err))
        return false;
    for (size_t i = 0; i < CONFIG.batch_size; i++)
        log_weights[i] += get_member(trials, i)->loglik;
    return true;
}

bool evidence_estimate_from(const posterior *p, const criteria_inputs *a, evidence_estimate *result,
                            skua_error *err)
{
    arena memory = {0};
    importance_sample *s = &(importance_sample){.settings = draw_set_get_settings(p->draw_set)};
    s->log_weights = ARENA_NEW(&memory, double, CONFIG.max_draws + CONFIG.batch_size);
    s->settings.particles *= CONFIG.particle_multiplier;
    target noncentered = *p->target;
    noncentered.prior = a->prior;
    point_evaluator_init(&s->evaluator, &noncentered, CONFIG.batch_size, &memory);

    sample_estimate mean = {NAN, NAN};
    double needed = (double)CONFIG.min_draws;
    bool ok = !memory.is_exhausted || error_out_of_memory(err);
    while (ok && (double)s->count < needed) {
        ok = posterior_report_progress(p, "estimating the evidence", (double)s->count / needed,
                                       err) &&
             add_batch(p, a, s, err);
        mean = sample_log_mean_exp(s->log_weights, s->count);
        /* Fixed in advance of the batches that it requires: stopping at the first small error
         * would favour samples that lack their largest weights. */
        if ((double)s->count >= needed && !(mean.se <= CONFIG.se_tolerance * CONFIG.target_se))
            needed = fmin((double)s->count * pow(mean.se / CONFIG.target_se, 2),
                          (double)CONFIG.max_draws);
    }
    stats_workspace w = {0};
    ok = ok && (sample_sort(s->log_weights, s->count, &w) || error_out_of_memory(err));
    if (ok)
        *result = (evidence_estimate){mean.value, mean.se,
                                      sample_estimate_pareto_k(s->log_weights, s->count), s->count,
                                      posterior_is_noisy(p) ? s->settings.particles : 0};
    stats_workspace_free(&w);
    arena_free(&memory);
    return ok;
}
