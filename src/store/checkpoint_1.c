/* This file is frozen: its structs, counts and constants are those of 0.1.0, and follow nothing
 * else in the source. The input is a dump of little-endian 64-bit words. */
#include "store/checkpoint_1.h"

#include <stdlib.h>

enum { NOISE_RUNS = 256, BLOCKS = 512, SERIES = 4, KNOTS = 32, SCORE_MAP_WORDS = 2 * KNOTS + 5 };
enum { STAGE_SAMPLE_1 = 5, STAGE_DONE_1 = 7, FILTER_TWISTED_1 = 2, FILTER_COUNT_1 = 5 };

typedef struct {
    char magic[8];
    size_t format, chain_count, rows;
} header_1;

typedef struct {
    size_t layout, state_bytes, chain_count, dimension, point_bytes, column_count, retained_rounds;
    size_t stage, step_count, filter, particles;
    double noise_level;
    uint64_t unused_tuning[25];
    size_t restart_count, restart_cause, unused_increases, unused_failure, failed_validation;
    size_t has_finished;
    double missed_fraction, missed_sd, unused_multiplier, checked_ess;
    size_t noise_count;
    double noise[NOISE_RUNS];
    size_t iterations, next_test, retained_count, stride, max_run_length;
    double accepted_count, lost_weight_sum, log_target_sum, ess, rhat, goal_fraction;
    size_t tested_iterations, tested_limit;
    double tested_ess;
    size_t is_separated, evaluations;
    double total_cost, recent_cost;
    size_t member_count;
    uint64_t unused_tempering[9];
} state_1;

typedef struct {
    uint64_t unused_window[7];
    size_t iterations, unused_walks, lookahead;
    double unused_log_target, acceptance, efficiency;
    size_t unused_climbing;
} adaptation_1;

typedef struct {
    double log_prior, log_jacobian, loglik, lost_weight;
    uint64_t key[2];
    double unused[2];
    double coordinates[]; /* and then the values */
} point_1;

typedef struct {
    char *next;
    size_t words_left;
    bool is_truncated;
    state_1 *state;
    prior *prior; /* non-centred */
    pseudo_observation *centered;
    double *values; /* scratch */
    serializer output;
} conversion;

/* After a truncation, what it returns must not be read. */
static void *read_words(conversion *c, size_t count, size_t width)
{
    void *words = c->next;
    c->is_truncated |= width > 0 && count > c->words_left / width;
    if (!c->is_truncated) {
        c->next += count * width * sizeof(uint64_t);
        c->words_left -= count * width;
    }
    return words;
}

#define READ(c, type) ((type *)read_words(c, 1, sizeof(type) / sizeof(uint64_t)))

static size_t read_size(conversion *c)
{
    const size_t *size = READ(c, size_t);
    return c->is_truncated ? 0 : *size;
}

static void write_size(conversion *c, const char *name, size_t value)
{
    serialize_size(&c->output, name, &value);
}

static void write_bool(conversion *c, const char *name, bool value)
{
    serialize_bool(&c->output, name, &value);
}

static void write_double(conversion *c, const char *name, double value)
{
    serialize_double(&c->output, name, &value);
}

static void write_string(conversion *c, const char *name, const char *value)
{
    serialize_choice(&c->output, name, &value, &(unsigned){0});
}

/* `stride` is in words. */
static void write_array(conversion *c, const char *name, void *first, size_t count, size_t width,
                        size_t stride)
{
    if (!c->is_truncated)
        serialize_array(&c->output, name,
                        (strided_array){first, count, width, stride * sizeof(uint64_t), false});
}

static point_1 *read_points(conversion *c, size_t count)
{
    return read_words(c, count, c->state->point_bytes / sizeof(uint64_t));
}

/* Format 1's coordinates were all centred. Changes the points. */
static void write_points(conversion *c, const char *name, point_1 *first, size_t count)
{
    size_t d = c->state->dimension, stride = c->state->point_bytes / sizeof(uint64_t);
    if (c->is_truncated)
        return;
    for (size_t i = 0; prior_has_effects(c->prior) && i < count; i++) {
        point_1 *p = (point_1 *)((uint64_t *)first + i * stride);
        p->log_jacobian =
            prior_at_local(c->prior, c->centered, p->coordinates, p->coordinates, c->values)
                .jacobian;
    }
    serializer_open_group(&c->output, name);
    write_size(c, "count", count);
    write_array(c, "parameters", first->coordinates + d, count, prior_param_count(c->prior),
                stride);
    write_array(c, "coordinates", first->coordinates, count, d, stride);
    write_array(c, "log_prior", &first->log_prior, count, 1, stride);
    write_array(c, "log_jacobian", &first->log_jacobian, count, 1, stride);
    write_array(c, "loglik", &first->loglik, count, 1, stride);
    write_array(c, "lost_weight", &first->lost_weight, count, 1, stride);
    write_array(c, "unknown_weight", &(double){0}, count, 1, 0);
    serialize_array(&c->output, "key",
                    (strided_array){first->key, count, 2, c->state->point_bytes, true});
    serializer_close_group(&c->output);
}

static void convert_mixture(conversion *c)
{
    size_t d = c->state->dimension, count = read_size(c);
    double *log_scale = READ(c, double), *transforms = read_words(c, d, 4);
    double *components = read_words(c, count, 3), *local = read_words(c, 1, d + d * d);
    double *centers = read_words(c, count, d + d * d);
    if (c->is_truncated)
        return;
    serializer_open_group(&c->output, "fitted");
    write_array(c, "pseudo_values", &c->centered->value, d, 1, 2);
    write_array(c, "pseudo_sds", &c->centered->sd, d, 1, 2);
    write_size(c, "component_count", count);
    write_double(c, "log_scale", *log_scale);
    write_array(c, "transform_centers", transforms, d, 1, 4);
    write_array(c, "transform_scales", transforms + 1, d, 1, 4);
    write_array(c, "cosh_skews", transforms + 2, d, 1, 4);
    write_array(c, "sinh_skews", transforms + 3, d, 1, 4);
    write_array(c, "weights", components, count, 1, 3);
    write_array(c, "degrees_of_freedom", components + 1, count, 1, 3);
    write_array(c, "log_constants", components + 2, count, 1, 3);
    write_array(c, "centers", centers, count, d, d + d * d);
    write_array(c, "factors", centers + d, count, d * d, d + d * d);
    write_array(c, "local_factor", local, 1, d * d, 0);
    write_array(c, "local_center", local + d * d, 1, d, 0);
    serializer_close_group(&c->output);
}

/* Returns NULL if the input ends first. */
static const adaptation_1 *convert_kernel(conversion *c, const sampler_options *options)
{
    const state_1 *s = c->state;
    size_t d = s->dimension;
    serializer_open_group(&c->output, "kernel");
    write_string(c, "stage",
                 s->stage == STAGE_DONE_1     ? "done"
                 : s->stage == STAGE_SAMPLE_1 ? "sample"
                                              : "test");
    write_size(c, "step_count", s->step_count);
    write_size(c, "cost.evaluations", s->evaluations);
    write_size(c, "cost.unknown_count", 0);
    write_double(c, "cost.total", s->total_cost);
    write_double(c, "cost.recent", s->recent_cost);
    write_double(c, "min_ess", 0);
    write_size(c, "next_test", s->next_test);
    write_size(c, "tested_iterations", s->tested_iterations);
    write_double(c, "ess", s->ess);
    write_double(c, "rhat", s->rhat);
    write_double(c, "goal_fraction", s->goal_fraction);
    write_bool(c, "was_slow", false);
    write_bool(c, "has_finished", s->has_finished);
    write_bool(c, "needs_verification", true);

    read_points(c, s->member_count);
    write_points(c, "chains", read_points(c, s->chain_count), s->chain_count);
    write_bool(c, "random_walk.is_on_declared_scale", options->proposal == PROPOSAL_FIXED);
    write_array(c, "random_walk.factor", read_words(c, d, d), 1, d * d, 0);
    serializer_open_group(&c->output, "independence");
    convert_mixture(c);
    write_double(c, "prior_fraction", 0.02);
    write_size(c, "mode_count", 0);
    write_array(c, "mode_fractions", NULL, 0, 0, 0);
    serializer_close_group(&c->output);

    for (int sample = 0; sample < 3; sample++)
        read_words(c, read_size(c), d + 1);
    read_words(c, 1, 3 * s->chain_count * d + 2 * d + s->chain_count);
    const adaptation_1 *adaptation = READ(c, adaptation_1);
    if (c->is_truncated)
        return NULL;
    write_size(c, "lookahead", adaptation->lookahead);
    write_double(c, "efficiency", adaptation->efficiency);
    serializer_close_group(&c->output);
    return adaptation;
}

static void convert_monitor(conversion *c)
{
    size_t columns = c->state->column_count, chains = c->state->chain_count, capacity = 1 << 18;
    while (capacity > BLOCKS &&
           (capacity * chains > 1 << 18 || capacity * chains * columns > 1 << 22))
        capacity /= 2;
    write_size(c, "monitor_capacity", capacity);
    size_t count = read_size(c), stride = read_size(c);
    size_t stored = stride ? (count + stride - 1) / stride : 0;
    write_size(c, "monitor.count", count);
    write_size(c, "monitor.stride", stride);
    write_array(c, "monitor.values", read_words(c, stored, columns * chains), columns * chains,
                stored, stored);
    if (stride <= 1)
        return;
    double *maps = read_words(c, columns, SCORE_MAP_WORDS), *scalars = maps + 2 * (size_t)KNOTS;
    write_array(c, "monitor.knots", maps, columns, KNOTS, SCORE_MAP_WORDS);
    write_array(c, "monitor.slopes", maps + KNOTS, columns, KNOTS, SCORE_MAP_WORDS);
    write_array(c, "monitor.centers", scalars, columns, 1, SCORE_MAP_WORDS);
    write_array(c, "monitor.lower_tails", scalars + 1, columns, 1, SCORE_MAP_WORDS);
    write_array(c, "monitor.upper_tails", scalars + 2, columns, 1, SCORE_MAP_WORDS);
    write_array(c, "monitor.squares", scalars + 3, columns, 2, SCORE_MAP_WORDS);
    size_t block_words = columns * chains * BLOCKS * SERIES;
    write_array(c, "monitor.blocks", read_words(c, 1, block_words), 1, block_words, 0);
}

static void convert_run(conversion *c, const adaptation_1 *adaptation,
                        const sampler_options *options)
{
    static const char *const filters[] = {"", "bootstrap", "twisted", "kalman", "deterministic"};
    static const char *const proposals[] = {
        [PROPOSAL_AUTO] = "auto", [PROPOSAL_RAM] = "ram", [PROPOSAL_FIXED] = "fixed"};
    const state_1 *s = c->state;
    bool is_done = s->stage == STAGE_DONE_1;
    size_t limit = options->iterations ? options->iterations : options->max_iterations;
    size_t batch = 17 * s->chain_count > 2048 ? 17 * s->chain_count : 2048;
    double moves =
        fmin((double)adaptation->lookahead + 1, floor((double)batch / (double)s->chain_count) - 1);
    serializer_open_group(&c->output, "run");
    write_string(c, "status", is_done ? "finished" : s->iterations ? "sampling" : "warming_up");
    write_double(c, "goal.ess", is_done ? s->tested_ess : options->ess);
    write_size(c, "goal.max_iterations", is_done ? s->tested_limit : limit);
    write_size(c, "goal.iterations", !options->iterations ? 0 : is_done ? s->tested_limit : limit);
    write_string(c, "proposal", proposals[options->proposal]);
    write_bool(c, "refreshes", options->inexact_refresh);
    write_string(c, "estimator", filters[s->filter % FILTER_COUNT_1]);
    write_size(c, "particles", s->particles);
    write_double(c, "noise_level", s->noise_level);
    write_double(c, "independence_fraction", options->inexact_refresh ? 0 : 1 - 1 / moves);
    write_double(c, "warmup_acceptance", adaptation->acceptance);
    write_size(c, "warmup_iterations", adaptation->iterations);
    write_size(c, "evaluations", s->evaluations);
    write_size(c, "restart.count", s->restart_count);
    write_string(c, "restart.cause",
                 s->restart_cause == 0   ? "none"
                 : s->restart_cause == 1 ? "noise"
                                         : "proposal");
    write_size(c, "restart.rejection_run", 0);
    write_double(c, "restart.overestimate", NAN);
    serializer_close_group(&c->output);
}

static void convert_findings(conversion *c)
{
    state_1 *s = c->state;
    double tolerance = 0.4 / sqrt(s->checked_ess);
    serializer_open_group(&c->output, "findings");
    write_size(c, "noise_count", s->noise_count);
    write_array(c, "noise", s->noise, 1, s->noise_count, 0);
    write_string(c, "missed_mass.outcome", s->missed_fraction > tolerance ? "failed" : "passed");
    write_double(c, "missed_mass.fraction", s->missed_fraction);
    write_double(c, "missed_mass.tolerance", tolerance);
    write_double(c, "missed_mass.sd", s->missed_sd);
    write_string(c, "modes", s->is_separated ? "separated" : "agree");
    write_bool(c, "failed_validation", s->failed_validation && s->filter == FILTER_TWISTED_1);
    write_bool(c, "has_unknown_neighbor", false);
    write_bool(c, "has_best_point", false);
    write_bool(c, "has_zero_point", false);
    write_bool(c, "has_changed_likelihood", false);
    serializer_close_group(&c->output);
}

static void convert_draws(conversion *c, const adaptation_1 *adaptation,
                          const sampler_options *options)
{
    const state_1 *s = c->state;
    serializer_open_group(&c->output, "draws");
    write_size(c, "chain_count", s->chain_count);
    write_size(c, "retained_capacity", s->retained_rounds * s->chain_count);
    write_size(c, "iterations", s->iterations);
    write_size(c, "stride", s->stride);
    write_double(c, "accepted_count", s->accepted_count);
    write_double(c, "lost_weight_sum", s->lost_weight_sum);
    write_double(c, "unknown_weight_sum", 0);
    write_double(c, "log_target_sum", s->log_target_sum);
    write_size(c, "max_run_length", s->max_run_length);
    convert_run(c, adaptation, options);
    convert_findings(c);
    convert_monitor(c);
    /* The centre, the missed mass and the longest rejection run; then an estimate of 0. */
    write_points(c, "points", read_points(c, 3), 3);
    read_points(c, 1);
    size_t *run_lengths = read_words(c, s->chain_count, 1);
    if (!c->is_truncated)
        serialize_array(&c->output, "run_lengths",
                        (strided_array){run_lengths, 1, s->chain_count, 0, true});
    size_t retained_count = s->retained_count * s->chain_count;
    write_points(c, "retained", read_points(c, retained_count), retained_count);
    serializer_close_group(&c->output);
}

static bool convert_words(conversion *c, const sampler_options *options)
{
    const header_1 *header = READ(c, header_1);
    size_t *marks = read_words(c, options->chains, 2);
    state_1 *s = c->state = READ(c, state_1);
    size_t d = prior_dimension(c->prior);
    if (c->is_truncated || header->format != 1 || header->chain_count != options->chains ||
        s->layout != 1 || s->chain_count != options->chains || s->dimension != d ||
        s->point_bytes % sizeof(double) != 0 ||
        s->point_bytes < sizeof(point_1) + (d + prior_param_count(c->prior)) * sizeof(double) ||
        s->column_count > UINT32_MAX || s->noise_count > NOISE_RUNS)
        return false;
    write_size(c, "format", 2);
    write_size(c, "chain_files.rows", header->rows);
    strided_array column = {marks, s->chain_count, 1, 2 * sizeof *marks, true};
    serialize_array(&c->output, "chain_files.lengths", column);
    column.first = marks + 1;
    serialize_array(&c->output, "chain_files.hashes", column);
    const adaptation_1 *adaptation = convert_kernel(c, options);
    if (adaptation)
        convert_draws(c, adaptation, options);
    return !c->is_truncated && c->words_left == 0;
}

bool is_checkpoint_1(const text *bytes)
{
    return bytes->length >= sizeof(header_1) && !memcmp(bytes->chars, "skuackpt", 8);
}

bool convert_checkpoint_1(text *bytes, const prior *p, const sampler_options *options, text *output)
{
    conversion c = {.next = bytes->chars,
                    .words_left = bytes->length / sizeof(uint64_t),
                    .prior = prior_new_noncentered(p, NULL),
                    .centered = calloc(prior_dimension(p) + 1, sizeof(pseudo_observation)),
                    .values = calloc(prior_value_count(p) + 1, sizeof(double)),
                    .output = serializer_begin_save(output)};
    output->failed |= !c.prior || !c.centered || !c.values;
    for (size_t j = 0; !output->failed && j < prior_dimension(p); j++)
        c.centered[j].sd = prior_is_standardized(c.prior, j) ? 0 : INFINITY;
    bool is_valid = !output->failed && convert_words(&c, options);
    serializer_end(&c.output);
    prior_free(c.prior);
    free(c.centered);
    free(c.values);
    return is_valid;
}
