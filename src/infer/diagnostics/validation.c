#include "infer/diagnostics/validation.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_statistics_double.h>

#include "infer/tuning/noise.h"
#include "numeric/sample.h"

enum { POINTS = VALIDATION_POINT_COUNT, MIN_REPEATS = 6, MAX_REPEATS = 48 };

static const struct validation_config {
    size_t trial_particles, max_reference_multiplier, point_particles;
    double min_cost, run_fraction, subject_fraction;
    double max_reference_ratio, cap_sds, cap_offset, standard_errors, min_shortfall;
} CONFIG = {
    .trial_particles = 64, /* of the reference, to learn its cost; the check uses a multiple */
    .max_reference_multiplier = 512,
    .point_particles = 16,    /* of the subject, where nothing has been tuned */
    .min_cost = 3e7,          /* for the reference's estimates: 30 ms */
    .run_fraction = 0.04,     /* or this much of the sampling */
    .subject_fraction = 0.25, /* of that, for the subject's estimates */
    /* Capping the reference can only favour the subject, and stops one high estimate from swamping
     * the standard error. */
    .max_reference_ratio = 8,
    /* The subject is capped at this many noise levels, plus nats: a mean that rests on rarer
     * estimates is one that chains reach too seldom. */
    .cap_sds = 4,
    .cap_offset = 0.5,
    .standard_errors = 3.5, /* a false alarm in 4,000 */
    .min_shortfall = 0.05,  /* of the likelihood */
};

/* The reference's estimate less the subject's mean, relative to a third of the subject's. */
static double measure_shortfall(double reference, double *subject, size_t repeats, double level)
{
    size_t scaling_count = repeats / 3;
    double scale = gsl_stats_median(subject, 1, scaling_count);
    if (scale == -INFINITY)
        return reference >
               sample_log_mean_exp(subject + scaling_count, repeats - scaling_count).value;
    double sum = 0;
    for (size_t i = scaling_count; i < repeats; i++)
        sum += exp(fmin(subject[i] - scale, CONFIG.cap_sds * level + CONFIG.cap_offset));
    return fmin(exp(reference - scale), CONFIG.max_reference_ratio) -
           sum / (double)(repeats - scaling_count);
}

bool validate_estimator(point_evaluator *e, const validation_query *query, rng *r,
                        bool *falls_short, skua_error *err)
{
    const estimator_set *set = &e->target.estimators;
    const estimator *other = get_reference_estimator(set, query->estimator_index);
    double subject_logliks[POINTS * MAX_REPEATS], reference_logliks[POINTS];
    replicate_request subject = {
        query->values, 1, 1,
        get_estimator_settings(set, &set->items[query->estimator_index], query->particles),
        .logliks = subject_logliks};
    replicate_request reference = {query->values, 1, 1,
                                   get_estimator_settings(set, other, CONFIG.trial_particles),
                                   .logliks = reference_logliks};
    if (!evaluate_replicates(e, &subject, r, err) || !evaluate_replicates(e, &reference, r, err))
        return false;
    double budget = fmax(CONFIG.min_cost, CONFIG.run_fraction * query->run_cost) / POINTS;
    double multiplier =
        fmin(ceil(budget / reference.cost), (double)CONFIG.max_reference_multiplier);
    subject.count = reference.count = POINTS;
    subject.repeats = (size_t)fmin(
        fmax(CONFIG.subject_fraction * budget / subject.cost, MIN_REPEATS), MAX_REPEATS);
    reference.settings =
        get_estimator_settings(set, other, CONFIG.trial_particles * (size_t)multiplier);
    if (!evaluate_replicates(e, &subject, r, err) || !evaluate_replicates(e, &reference, r, err))
        return false;

    double level = estimate_noise_level(subject_logliks, POINTS, subject.repeats);
    double shortfalls[POINTS];
    for (size_t i = 0; i < POINTS; i++)
        shortfalls[i] = measure_shortfall(
            reference_logliks[i], &subject_logliks[i * subject.repeats], subject.repeats, level);
    sample_moments moments = sample_compute_moments(shortfalls, POINTS);
    *falls_short = moments.mean >
                   fmax(CONFIG.standard_errors * moments.sd / sqrt(POINTS), CONFIG.min_shortfall);
    return true;
}

bool validate_estimator_at(const target *t, const double *values, sk_key key, bool *falls_short,
                           skua_error *err)
{
    const double *repeated[POINTS];
    for (size_t i = 0; i < POINTS; i++)
        repeated[i] = values;
    validation_query query = {.values = repeated, .particles = CONFIG.point_particles};
    arena memory = {0};
    point_evaluator e;
    rng r;
    rng_start(&r, key);
    bool ok = point_evaluator_open(&e, t, &memory, err) &&
              validate_estimator(&e, &query, &r, falls_short, err);
    arena_free(&memory);
    return ok;
}
