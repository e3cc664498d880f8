#include "infer/diagnostics/unknown_region.h"

#include <gsl/gsl_math.h>

enum { BATCH_SIZE = 64, BATCH_COUNT = 4, MAX_SEGMENTS = 4, BISECTION_COUNT = 7 };

/* In the trials: the segments' known and unknown ends, after the batch. */
enum { KNOWN_ENDS = BATCH_SIZE, UNKNOWN_ENDS = KNOWN_ENDS + MAX_SEGMENTS };

static const struct unknown_region_config {
    double inflation, min_unknown_weight, max_depth, max_depth_per_sd;
} CONFIG = {
    .inflation = 2,             /* of the posterior's scale: 256 points then reach about 6 sds */
    .min_unknown_weight = 0.05, /* of an estimate, for its point to count as unknown */
    /* Nats, and multiples of sqrt(dimension), under the draws' mean log density. In one dimension
     * that is 3.3 sds out, where a normal tail holds 0.05%. */
    .max_depth = 4,
    .max_depth_per_sd = 1,
};

static bool is_unknown(const evaluated_point *point)
{
    return point->unknown_weight > CONFIG.min_unknown_weight;
}

/* Joins overdispersed points of unknown likelihood to their nearest draws. */
static bool find_segments(const draw_set *d, point_evaluator *e, const approximation *posterior,
                          rng *r, size_t *count, skua_error *err)
{
    const population *trials = &e->trials;
    *count = 0;
    for (size_t batch = 0; batch < BATCH_COUNT && *count < MAX_SEGMENTS; batch++) {
        for (size_t i = 0; i < BATCH_SIZE; i++) {
            evaluated_point *trial = get_member(trials, i);
            *trial = (evaluated_point){.loglik = NAN, .key = rng_key(r)};
            trial->prior = approximation_draw(posterior, CONFIG.inflation, r, trial->coordinates,
                                              get_member_values(trials, i));
        }
        if (!evaluate_trials(e, BATCH_SIZE, draw_set_get_settings(d), err))
            return false;
        for (size_t i = 0; i < BATCH_SIZE && *count < MAX_SEGMENTS; i++) {
            if (!is_unknown(get_member(trials, i)))
                continue;
            copy_member(trials, UNKNOWN_ENDS + *count, trials, i);
            copy_member(trials, KNOWN_ENDS + (*count)++, &d->retained,
                        approximation_find_nearest(posterior, get_member(trials, i)->coordinates,
                                                   get_member(&d->retained, 0)->coordinates,
                                                   d->retained.count, d->retained.stride));
        }
    }
    return true;
}

static bool bisect_segments(point_evaluator *e, size_t count, filter_settings settings, rng *r,
                            skua_error *err)
{
    const population *trials = &e->trials;
    for (size_t i = 0; i < count; i++) {
        evaluated_point *middle = get_member(trials, i);
        *middle = (evaluated_point){.loglik = NAN, .key = rng_key(r)};
        for (size_t j = 0; j < e->dimension; j++)
            middle->coordinates[j] = (get_member(trials, KNOWN_ENDS + i)->coordinates[j] +
                                      get_member(trials, UNKNOWN_ENDS + i)->coordinates[j]) /
                                     2;
        population_evaluate_prior(trials, i);
    }
    if (!evaluate_trials(e, count, settings, err))
        return false;
    for (size_t i = 0; i < count; i++)
        copy_member(trials, (is_unknown(get_member(trials, i)) ? UNKNOWN_ENDS : KNOWN_ENDS) + i,
                    trials, i);
    return true;
}

bool find_unknown_neighbor(draw_set *d, point_evaluator *e, const approximation *posterior, rng *r,
                           skua_error *err)
{
    size_t count;
    if (!find_segments(d, e, posterior, r, &count, err))
        return false;
    for (int i = 0; i < BISECTION_COUNT; i++)
        if (!bisect_segments(e, count, draw_set_get_settings(d), r, err))
            return false;
    /* The chains' estimates exceed fresh ones by the noise's variance. */
    double min_log_target = d->log_target_sum / (double)(d->iterations * d->chain_count) -
                            gsl_pow_2(d->run.noise_level) - CONFIG.max_depth -
                            CONFIG.max_depth_per_sd * sqrt((double)e->dimension);
    for (size_t i = 0; i < count; i++) {
        if (get_log_target(get_member(&e->trials, KNOWN_ENDS + i)) > min_log_target) {
            d->findings.has_unknown_neighbor = true;
            copy_member(&d->points, POINT_UNKNOWN, &e->trials, UNKNOWN_ENDS + i);
        }
    }
    return true;
}
