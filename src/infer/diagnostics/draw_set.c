#include "infer/diagnostics/draw_set.h"

#include <assert.h>
#include <gsl/gsl_math.h>
#include <stdlib.h>

enum { MIN_RETAINED = 256, MAX_RETAINED = 1 << 22 };

/* Fills `slots`, unless it is NULL. */
static size_t list_slots(const prior *p, size_t *slots)
{
    size_t count = 0;
    for (; count < prior_dimension(p); count++)
        if (slots)
            slots[count] = prior_slot(p, count);
    for (size_t slot = prior_param_count(p); slot < prior_value_count(p); slot++) {
        if (slots && prior_is_reported(p, slot))
            slots[count] = slot;
        count += prior_is_reported(p, slot);
    }
    return count;
}

/* An even number of whole rounds of the chains. */
static size_t get_retained_capacity(size_t chain_count, size_t min_retained)
{
    return 2 * chain_count *
           ((GSL_MAX(min_retained, MIN_RETAINED) + chain_count - 1) / chain_count);
}

size_t draw_set_get_max_bytes(const prior *p, size_t chain_count, size_t min_retained)
{
    return sizeof(draw_set) + monitor_get_bytes(chain_count, list_slots(p, NULL)) +
           population_get_stride(p) *
               (get_retained_capacity(chain_count, min_retained) + DIAGNOSTIC_POINT_COUNT);
}

static bool allocate_arrays(draw_set *d, size_t retained_capacity)
{
    const prior *p = d->target->prior;
    d->retained = population_new(p, retained_capacity, &d->memory);
    d->points = population_new(p, DIAGNOSTIC_POINT_COUNT, &d->memory);
    d->points.count = DIAGNOSTIC_POINT_COUNT;
    d->run_lengths = ARENA_NEW(&d->memory, size_t, d->chain_count);
    d->slots = ARENA_NEW(&d->memory, size_t, prior_value_count(p));
    d->slot_count = list_slots(p, d->slots);
    d->monitor =
        monitor_new(d->chain_count, d->monitor_capacity, d->slots, d->slot_count, &d->memory);
    return !d->memory.is_exhausted;
}

typedef struct {
    size_t chain_count, retained_capacity, monitor_capacity;
} draw_set_layout;

static draw_set *allocate_draw_set(const target *t, draw_set_layout layout)
{
    draw_set *d = calloc(1, sizeof *d);
    if (!d)
        return NULL;
    *d = (draw_set){.target = t,
                    .chain_count = layout.chain_count,
                    .monitor_capacity = layout.monitor_capacity,
                    .stride = 1};
    if (allocate_arrays(d, layout.retained_capacity))
        return d;
    draw_set_free(d);
    return NULL;
}

draw_set *draw_set_new(const target *t, size_t chain_count, size_t min_retained, skua_error *err)
{
    draw_set *d = allocate_draw_set(
        t, (draw_set_layout){chain_count, get_retained_capacity(chain_count, min_retained),
                             monitor_choose_capacity(chain_count, list_slots(t->prior, NULL))});
    if (!d)
        error_out_of_memory(err);
    return d;
}

void draw_set_free(draw_set *d)
{
    if (d)
        arena_free(&d->memory);
    free(d);
}

void draw_set_clear(draw_set *d)
{
    d->iterations = d->retained.count = d->max_run_length = 0;
    d->stride = 1;
    d->accepted_count = d->lost_weight_sum = d->unknown_weight_sum = d->log_target_sum = 0;
    memset(d->run_lengths, 0, d->chain_count * sizeof *d->run_lengths);
    monitor_clear(d->monitor);
}

static sampler_draw make_draw(const population *p, size_t index, bool moved)
{
    const evaluated_point *point = get_member(p, index);
    return (sampler_draw){get_member_values(p, index), point->key, point->loglik,
                          point->loglik + point->prior.declared, moved};
}

sampler_draw draw_set_get_draw(const draw_set *d, size_t index)
{
    return make_draw(&d->retained, index, true);
}

const estimator *draw_set_get_estimator(const draw_set *d)
{
    return &d->target->estimators.items[d->run.estimator_index];
}

filter_settings draw_set_get_settings(const draw_set *d)
{
    filter_settings settings = draw_set_get_estimator(d)->settings;
    settings.particles = d->run.particles;
    return settings;
}

static void retain_draws(draw_set *d, const population *trials, const size_t *visited,
                         size_t length)
{
    population *retained = &d->retained;
    size_t chains = d->chain_count;
    assert(chains > 0);
    for (size_t next; (next = retained->count / chains * d->stride) < d->iterations + length;) {
        if (retained->count == retained->capacity) {
            retained->count /= 2;
            d->stride *= 2;
            for (size_t i = chains; i < retained->count; i++)
                copy_member(retained, i, retained, 2 * i - i % chains);
        }
        for (size_t chain = 0; chain < chains; chain++)
            population_append(retained, trials, visited[chain * length + next - d->iterations]);
    }
}

void draw_set_append(draw_set *d, const population *trials, const size_t *visited, size_t length,
                     sampler_draw *draws)
{
    for (size_t chain = 0; chain < d->chain_count; chain++) {
        size_t previous = chain * (length + 1), run_length = d->run_lengths[chain];
        for (size_t i = chain * length; i < (chain + 1) * length; previous = visited[i++]) {
            const evaluated_point *point = get_member(trials, visited[i]);
            bool is_accepted = visited[i] != previous;
            draws[i] =
                make_draw(trials, visited[i], is_accepted || run_length == 0 || d->run.refreshes);
            d->accepted_count += is_accepted;
            d->lost_weight_sum += point->lost_weight;
            d->unknown_weight_sum += point->unknown_weight;
            d->log_target_sum += get_log_target(point);
            run_length = is_accepted ? 1 : run_length + 1;
            if (run_length > d->max_run_length) {
                d->max_run_length = run_length;
                copy_member(&d->points, POINT_STUCK, trials, visited[i]);
            }
        }
        d->run_lengths[chain] = run_length;
    }
    retain_draws(d, trials, visited, length);
    monitor_add(d->monitor, draws, length);
    d->iterations += length;
}

static void serialize_run(run_record *run, const estimator_set *estimators, serializer *s)
{
    static const char *const statuses[] = {"warming_up", "sampling", "finished", "infeasible",
                                           NULL};
    static const char *const proposals[] = {"auto", "ram", "fixed", NULL};
    static const char *const causes[] = {"none", "noise", "proposal", NULL};
    serializer_open_group(s, "run");
    serialize_choice(s, "status", statuses, &run->status);
    SERIALIZE_FIELD(s, run, goal.ess);
    SERIALIZE_FIELD(s, run, goal.max_iterations);
    SERIALIZE_FIELD(s, run, goal.iterations);
    serialize_choice(s, "proposal", proposals, &run->proposal);
    SERIALIZE_FIELD(s, run, refreshes);
    serialize_estimator(s, estimators, &run->estimator_index);
    SERIALIZE_FIELD(s, run, particles);
    serializer_require(s, run->particles <= UINT32_MAX &&
                              (run->particles || estimators->items[run->estimator_index].is_exact));
    SERIALIZE_FIELD(s, run, noise_level);
    SERIALIZE_FIELD(s, run, independence_fraction);
    SERIALIZE_FIELD(s, run, warmup_acceptance);
    SERIALIZE_FIELD(s, run, warmup_iterations);
    SERIALIZE_FIELD(s, run, evaluations);
    SERIALIZE_FIELD(s, run, restart.count);
    serialize_choice(s, "restart.cause", causes, &run->restart.cause);
    SERIALIZE_FIELD(s, run, restart.rejection_run);
    SERIALIZE_FIELD(s, run, restart.overestimate);
    serializer_close_group(s);
}

static void serialize_findings(run_findings *f, serializer *s)
{
    static const char *const outcomes[] = {"passed", "failed", "inconclusive", NULL};
    static const char *const modes[] = {"agree", "separated", "unvisited", "unsettled", NULL};
    serializer_open_group(s, "findings");
    SERIALIZE_FIELD(s, f, noise_count);
    if (serializer_require(s, f->noise_count <= MAX_NOISE_RUNS))
        serialize_doubles(s, "noise", f->noise, f->noise_count);
    serialize_choice(s, "missed_mass.outcome", outcomes, &f->missed_mass.outcome);
    SERIALIZE_FIELD(s, f, missed_mass.fraction);
    SERIALIZE_FIELD(s, f, missed_mass.tolerance);
    SERIALIZE_FIELD(s, f, missed_mass.sd);
    serialize_choice(s, "modes", modes, &f->modes);
    SERIALIZE_FIELD(s, f, failed_validation);
    SERIALIZE_FIELD(s, f, has_unknown_neighbor);
    SERIALIZE_FIELD(s, f, has_best_point);
    SERIALIZE_FIELD(s, f, has_zero_point);
    SERIALIZE_FIELD(s, f, has_changed_likelihood);
    serializer_close_group(s);
}

static void serialize_layout(draw_set_layout *layout, serializer *s)
{
    SERIALIZE_FIELD(s, layout, chain_count);
    SERIALIZE_FIELD(s, layout, retained_capacity);
    SERIALIZE_FIELD(s, layout, monitor_capacity);
    serializer_require(
        s, layout->chain_count > 0 && layout->chain_count <= MAX_CHAIN_COUNT &&
               layout->retained_capacity > 0 && layout->retained_capacity <= MAX_RETAINED &&
               layout->retained_capacity % (2 * layout->chain_count) == 0 &&
               monitor_is_valid_capacity(layout->monitor_capacity, layout->chain_count));
}

static void serialize_contents(draw_set *d, serializer *s)
{
    SERIALIZE_FIELD(s, d, iterations);
    SERIALIZE_FIELD(s, d, stride);
    population_serialize(&d->retained, "retained", s);
    serializer_require(s, d->stride > 0 && d->stride <= UINT32_MAX &&
                              d->retained.count ==
                                  (d->iterations + d->stride - 1) / d->stride * d->chain_count);
    serializer_open_group(s, "monitor");
    monitor_serialize(d->monitor, s);
    serializer_close_group(s);
    SERIALIZE_FIELD(s, d, accepted_count);
    SERIALIZE_FIELD(s, d, lost_weight_sum);
    SERIALIZE_FIELD(s, d, unknown_weight_sum);
    SERIALIZE_FIELD(s, d, log_target_sum);
    serialize_array(s, "run_lengths", (strided_array){d->run_lengths, 1, d->chain_count, 0, true});
    SERIALIZE_FIELD(s, d, max_run_length);
    serialize_run(&d->run, &d->target->estimators, s);
    serialize_findings(&d->findings, s);
    population_serialize(&d->points, "points", s);
    d->points.count = DIAGNOSTIC_POINT_COUNT;
}

void draw_set_save(const draw_set *d, serializer *s)
{
    draw_set copy = *d; /* saving changes nothing, but shares its code with loading */
    serializer_open_group(s, "draws");
    serialize_layout(&(draw_set_layout){d->chain_count, d->retained.capacity, d->monitor_capacity},
                     s);
    serialize_contents(&copy, s);
    serializer_close_group(s);
}

draw_set *draw_set_load(const target *t, serializer *s)
{
    draw_set_layout layout = {0};
    serializer_open_group(s, "draws");
    serialize_layout(&layout, s);
    draw_set *d = s->is_corrupt ? NULL : allocate_draw_set(t, layout);
    s->is_out_of_memory |= !d && !s->is_corrupt;
    if (serializer_require(s, d) && d)
        serialize_contents(d, s);
    serializer_close_group(s);
    if (!s->is_corrupt)
        return d;
    draw_set_free(d);
    return NULL;
}
