#include "infer/tuning/window.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_sort_double.h>

/* The largest importance weights, which are made equal. */
enum { CLIPPED_WEIGHT_COUNT = 3 };

static const struct window_config {
    double max_point_weight, min_importance_ess, chain_discount;
} CONFIG = {
    .max_point_weight = 2, /* independent points, however long a chain stayed at one */
    .min_importance_ess = 3 * CLIPPED_WEIGHT_COUNT, /* clipping alone gives a third of this */
    /* The chains' points are mostly the proposals again, and noisier. They keep this much of their
     * weight, as only they hold what the proposal misses. */
    .chain_discount = 0.5,
};

void window_init(adaptation_window *w, size_t chain_count, size_t dimension, arena *memory)
{
    *w = (adaptation_window){.chain_count = chain_count,
                             .dimension = dimension,
                             .pending_iterations = ARENA_NEW(memory, double, chain_count),
                             .moments = ARENA_NEW(memory, double, 3 * chain_count * dimension),
                             .squared_jumps = ARENA_NEW(memory, double, 2 * dimension)};
    weighted_sample_init(&w->proposed, dimension, memory);
    weighted_sample_init(&w->visited, dimension, memory);
}

void window_open(adaptation_window *w, const population *chains, size_t length)
{
    size_t d = w->dimension;
    w->length = length;
    w->iterations = w->rounds = w->proposed.count = w->visited.count = 0;
    w->accepted_count = w->log_target_sum = 0;
    w->max_log_weight = -GSL_DBL_MAX;
    memset(w->squared_jumps, 0, 2 * d * sizeof(double));
    memset(w->pending_iterations, 0, w->chain_count * sizeof(double));
    memset(w->moments, 0, 3 * w->chain_count * d * sizeof(double));
    for (size_t i = 0; i < w->chain_count * d; i++)
        w->moments[3 * i] = get_member(chains, i / d)->coordinates[i % d];
}

static void flush_point(adaptation_window *w, size_t chain, const evaluated_point *point)
{
    double iterations = w->pending_iterations[chain];
    weighted_sample_add(&w->visited, point->coordinates, iterations);
    for (size_t j = 0; j < w->dimension; j++) {
        double *moment = &w->moments[3 * (chain * w->dimension + j)];
        double offset = point->coordinates[j] - moment[0];
        moment[1] += iterations * offset;
        moment[2] += iterations * offset * offset;
    }
    w->pending_iterations[chain] = 0;
}

static void record_proposal(adaptation_window *w, const evaluated_point *point, double log_proposal)
{
    double log_weight = get_log_target(point) - log_proposal;
    if (!isfinite(log_weight))
        return;
    if (log_weight > w->max_log_weight) {
        weighted_sample_scale(&w->proposed, exp(w->max_log_weight - log_weight));
        w->max_log_weight = log_weight;
    }
    weighted_sample_add(&w->proposed, point->coordinates, exp(log_weight - w->max_log_weight));
}

void window_record_round(adaptation_window *w, const metropolis_round *round,
                         const population *trials)
{
    for (size_t chain = 0; chain < w->chain_count; chain++) {
        size_t start = chain * (round->length + 1);
        const evaluated_point *from = get_member(trials, start);
        for (size_t position = 0; position < round->length; position++) {
            size_t proposed = start + 1 + position;
            const evaluated_point *to =
                get_member(trials, round->visited[chain * round->length + position]);
            if (position > 0)
                record_proposal(w, get_member(trials, proposed),
                                round->terms[proposed].log_proposal);
            if (to != from) {
                flush_point(w, chain, from);
                for (size_t j = 0; j < w->dimension; j++)
                    w->squared_jumps[2 * j + (position > 0)] +=
                        gsl_pow_2(to->coordinates[j] - from->coordinates[j]);
                w->accepted_count++;
                from = to;
            }
            w->pending_iterations[chain]++;
            w->log_target_sum += get_log_target(to);
        }
    }
    w->rounds++;
    w->iterations += round->length;
}

/* A chain whose mean squared jump is J variances has a lag-1 correlation of 1 - J / 2. The
 * efficiencies are harmonic means over the coordinates, so that a slow one counts. Returns that of
 * both kinds of move together. */
static double measure_efficiencies(const adaptation_window *w, window_statistics *result)
{
    double n = (double)w->iterations, walk_count = (double)w->rounds, d = (double)w->dimension;
    double walk_time = 0, independence_time = 0, overall_time = 0;
    for (size_t j = 0; j < w->dimension; j++) {
        double variances = GSL_DBL_MIN; /* summed over the chains, as the jumps are */
        for (size_t chain = 0; chain < w->chain_count; chain++) {
            const double *moment = &w->moments[3 * (chain * w->dimension + j)];
            variances += fmax(moment[2] / n - gsl_pow_2(moment[1] / n), 0);
        }
        const double *jumps = &w->squared_jumps[2 * j];
        walk_time += 4 * variances * walk_count / jumps[0];
        independence_time += 4 * variances * fmax(n - walk_count, 1) / jumps[1];
        overall_time += 4 * variances * n / (jumps[0] + jumps[1]);
    }
    result->walk_efficiency = d > 0 ? d / walk_time : 0;
    result->independence_efficiency = d > 0 ? d / independence_time : 1;
    return d > 0 ? 1 / fmax(overall_time / d - 1, 1) : result->acceptance;
}

/* Returns the effective number of points afterwards. */
static double clip_weights(weighted_sample *sample)
{
    if (sample->count <= CLIPPED_WEIGHT_COUNT)
        return 0;
    double largest[CLIPPED_WEIGHT_COUNT];
    gsl_sort_largest(largest, CLIPPED_WEIGHT_COUNT, sample->weights, 1, sample->count);
    for (size_t i = 0; i < sample->count; i++)
        sample->weights[i] = fmin(sample->weights[i], largest[CLIPPED_WEIGHT_COUNT - 1]);
    return weighted_sample_get_ess(sample);
}

window_statistics window_close(adaptation_window *w, const population *chains)
{
    for (size_t chain = 0; chain < w->chain_count; chain++)
        flush_point(w, chain, get_member(chains, chain));
    double draw_count = (double)(w->chain_count * w->iterations);
    window_statistics result = {.mean_log_target = w->log_target_sum / draw_count,
                                .acceptance = w->accepted_count / draw_count};
    double efficiency = measure_efficiencies(w, &result);
    result.chain_ess = fmin(efficiency * draw_count, weighted_sample_get_ess(&w->visited));
    result.importance_ess = clip_weights(&w->proposed);
    if (result.importance_ess <
        fmax(CONFIG.chain_discount * result.chain_ess, CONFIG.min_importance_ess))
        result.importance_ess = 0;
    return result;
}

void window_merge(const adaptation_window *w, const window_statistics *statistics,
                  weighted_sample *posterior)
{
    double ess = fmax(statistics->chain_ess, statistics->importance_ess);
    double fraction =
        statistics->importance_ess /
        (statistics->importance_ess + CONFIG.chain_discount * statistics->chain_ess + GSL_DBL_MIN);
    weighted_sample_merge(posterior, &w->proposed, ess * fraction, CONFIG.max_point_weight);
    weighted_sample_merge(posterior, &w->visited, ess * (1 - fraction), CONFIG.max_point_weight);
}

void window_serialize(adaptation_window *w, serializer *s)
{
    serializer_open_group(s, "window");
    SERIALIZE_FIELD(s, w, length);
    SERIALIZE_FIELD(s, w, iterations);
    SERIALIZE_FIELD(s, w, rounds);
    SERIALIZE_FIELD(s, w, accepted_count);
    SERIALIZE_FIELD(s, w, log_target_sum);
    SERIALIZE_FIELD(s, w, max_log_weight);
    weighted_sample_serialize(&w->proposed, "proposed", s);
    weighted_sample_serialize(&w->visited, "visited", s);
    serialize_doubles(s, "pending_iterations", w->pending_iterations, w->chain_count);
    serialize_doubles(s, "moments", w->moments, 3 * w->chain_count * w->dimension);
    serialize_doubles(s, "squared_jumps", w->squared_jumps, 2 * w->dimension);
    serializer_close_group(s);
}
