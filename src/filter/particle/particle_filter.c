/* Sequential importance resampling. Each block of particles moves through a row independently,
 * and then the weights of all blocks decide whether to resample. */
#include "filter/particle/particle_filter.h"

#include <math.h>
#include <string.h>

static const struct particle_filter_config {
    double default_resample_below, min_parallel_row_cost;
    size_t twisted_ess_interval, max_serial_blocks;
} CONFIG = {
    /* the ESS as a fraction of the particles; resampling adds variance */
    .default_resample_below = 0.7,
    .twisted_ess_interval = 4, /* rows between ESS checks; twisting reduces the weight variance */
    .min_parallel_row_cost = 20000, /* cost units, about nanoseconds, to outweigh waking threads */
    .max_serial_blocks = 16,        /* more blocks use threads at any cost per row */
};

particle_filter particle_filter_create(const ssm *s, const bound_kernel *e)
{
    return (particle_filter){.particles = particle_set_create(s, e, false),
                             .observer = particle_set_create(s, &s->main, true)};
}

void particle_filter_free(particle_filter *p)
{
    particle_set_free(&p->particles);
    particle_set_free(&p->observer);
    buffer_free(&p->memory);
    ancestry_free(&p->tree);
}

static void reserve_arrays(buffer *b, void *owner)
{
    particle_filter *p = owner;
    size_t stride = p->particles.stride, twisted_stride = p->particles.run->twist ? stride : 0;
    p->spare_states =
        buffer_reserve(b, p->particles.ssm->model->state_count, stride * sizeof(double));
    p->weight = BUFFER_RESERVE(b, double, stride);
    p->log_twist = BUFFER_RESERVE(b, double, twisted_stride);
    p->twisted_log_weight = BUFFER_RESERVE(b, double, twisted_stride);
    p->mode_scores = BUFFER_RESERVE(b, double, PATH_MODES_MAX *twisted_stride);
    p->spare_scores = BUFFER_RESERVE(b, double, PATH_MODES_MAX *twisted_stride);
    p->scratch = BUFFER_RESERVE(b, double, 2 * stride);
    p->ancestor = BUFFER_RESERVE(b, int32_t, stride);
}

size_t particle_filter_get_bytes(const ssm *s, size_t count)
{
    particle_filter p = particle_filter_create(s, &s->main);
    p.particles.stride = count;
    return particle_set_get_bytes(p.particles, count) + buffer_measure(reserve_arrays, &p);
}

/* The number of modes that partition the likelihood; 0 unless there are several. */
static size_t count_scored_modes(const particle_filter *p)
{
    return p->modes && p->modes->count > 1 ? p->modes->count : 0;
}

static bool start_run(particle_filter *p, const likelihood_request *request, skua_error *err)
{
    size_t count = request->settings.particles;
    if (!particle_set_start(&p->particles, count, request->values, &request->key, err))
        return false;
    if (p->count != count && !buffer_allocate(&p->memory, reserve_arrays, p)) {
        p->count = 0;
        return report_particle_memory_error(count, err);
    }
    p->count = count;
    p->is_resampled = false;
    p->weight_sum = p->resampled_loglik = p->cumulative_loglik = 0;
    memset(p->particles.log_weight, 0, p->particles.stride * sizeof(double));
    for (size_t i = 0; i < count_scored_modes(p) * p->particles.stride; i++)
        p->mode_scores[i] = 0;
    return true;
}

/* States that are not live are copied only if details are requested. */
static void copy_from_ancestors(const particle_filter *p, sk_call *block)
{
    const particle_set *c = &p->particles;
    const int32_t *ancestor = p->ancestor + particle_set_get_offset(c, block);
    size_t count = (size_t)block->count;
    size_t states = p->details ? c->ssm->model->state_count : c->bound->slot_count;
    for (size_t i = 0; i < states; i++) {
        size_t start = (p->details ? i : c->bound->slots[i]) * c->stride;
        c->run->gather(block->state + start, p->spare_states + start, ancestor, count);
    }
    if (!p->twisting) {
        memset(block->log_weight, 0, (count + 7) / 8 * 8 * sizeof(double));
        return;
    }
    for (size_t i = 0; i < count; i++)
        block->log_weight[i] = -p->log_twist[ancestor[i]];
    for (size_t k = 0; k < count_scored_modes(p); k++)
        c->run->gather(p->mode_scores + k * c->stride + particle_set_get_offset(c, block),
                       p->spare_scores + k * c->stride, ancestor, count);
}

static void draw_twisted_noise(const particle_filter *p, sk_call *block, size_t move)
{
    twisting_draw_noise(p->twisting, block, move);
    if (count_scored_modes(p))
        path_modes_score_move(p->modes, block, move,
                              p->mode_scores + particle_set_get_offset(&p->particles, block));
}

static void move_block(const particle_filter *p, sk_call *block)
{
    const particle_set *c = &p->particles;
    const plan_row *row = &c->ssm->plan->rows[p->row];
    if (p->is_resampled)
        copy_from_ancestors(p, block);
    if (p->row == 0) {
        if (p->twisting)
            draw_twisted_noise(p, block, 0);
        particle_set_initialize_states(c, block);
    }
    block->events = 0;
    for (size_t step = row->first_step;
         step < row->end_step && ssm_check_cancellation(c->ssm, NULL); step++) {
        if (p->twisting)
            draw_twisted_noise(p, block, step + 1);
        particle_set_step(c, block, step);
    }
    if (row->observes)
        particle_set_run_at_row(c, block, p->row, SK_OBSERVE);
    if (count_scored_modes(p) && p->row + 1 == c->ssm->plan->row_count)
        path_modes_weigh(p->modes, p->mode_index, block,
                         p->mode_scores + particle_set_get_offset(c, block));
}

static bool run_move_task(void *context, size_t index, size_t thread, skua_error *err)
{
    const particle_filter *p = context;
    particle_set_assign_scratch(&p->particles, &p->particles.blocks[index], thread);
    move_block(p, &p->particles.blocks[index]);
    return ssm_check_cancellation(p->particles.ssm, err);
}

static bool move_particles(particle_filter *p, skua_error *err)
{
    particle_set *c = &p->particles;
    if (p->is_resampled) {
        p->spare_states = particle_set_swap_states(c, p->spare_states);
        double *scores = p->mode_scores;
        p->mode_scores = p->spare_scores;
        p->spare_scores = scores;
    }
    if (c->block_count == 1)
        return run_move_task(p, 0, 0, err);
    bool is_parallel =
        c->thread_count > 1 &&
        (c->block_count > CONFIG.max_serial_blocks ||
         particle_set_get_cost(c) > CONFIG.min_parallel_row_cost * (double)(p->row + 1));
    return pool_run(is_parallel ? c->ssm->threads : NULL, c->block_count, run_move_task, p, err);
}

/* Gives the failed particles weight 0, and adds their fraction of the weight to the estimate's
 * `lost_weight` or `unknown_weight`. */
static void drop_failed_particles(particle_filter *p, likelihood_estimate *estimate)
{
    double lost = 0, unknown = 0;
    for (size_t i = 0; i < p->count; i++) {
        if (!particle_set_has_failed(&p->particles, i))
            continue;
        double fraction = p->weight_sum > 0 ? p->weight[i] / p->weight_sum : 1 / (double)p->count;
        *(particle_set_is_over_limit(&p->particles, i) ? &unknown : &lost) += fraction;
        p->particles.log_weight[i] = -INFINITY;
    }
    estimate->lost_weight += lost;
    estimate->unknown_weight += unknown;
}

sk_weight_totals particle_filter_weigh(const particle_filter *p, double *weight)
{
    const particle_set *c = &p->particles;
    if (!p->twisting || p->row + 1 == c->ssm->plan->row_count)
        return c->run->weigh(c->log_weight, weight, p->count);
    for (sk_call *block = c->blocks; block < c->blocks + c->block_count; block++)
        twisting_compute_log_twist(p->twisting, block, p->row,
                                   p->log_twist + particle_set_get_offset(c, block));
    for (size_t i = 0; i < p->count; i++)
        p->twisted_log_weight[i] = c->log_weight[i] + p->log_twist[i];
    return c->run->weigh(p->twisted_log_weight, weight, p->count);
}

/* Log weights add up from one resampling to the next, and the mean weight just before each is one
 * factor of the estimate. */
static void weigh_and_resample(particle_filter *p, const filter_settings *settings,
                               bool has_failures, likelihood_estimate *estimate)
{
    const particle_set *c = &p->particles;
    bool is_last_row = p->row + 1 == c->ssm->plan->row_count;
    double count = (double)p->count;
    double ess_threshold =
        settings->resample_below > 0 ? settings->resample_below : CONFIG.default_resample_below;
    sk_weight_totals totals = particle_filter_weigh(p, p->weight);
    p->weight_sum = totals.sum;
    estimate->cost += 15 + 0.3 * count;
    if (!(totals.sum > 0)) {
        p->resampled_loglik = -INFINITY;
        return;
    }
    bool is_ess_high =
        ess_threshold < 1 && totals.sum * totals.sum >= ess_threshold * count * totals.sum_squares;
    if (is_ess_high && !is_last_row && !has_failures)
        return;
    p->resampled_loglik += totals.max + log(totals.sum / count);
    if (is_last_row)
        return;
    c->run->resample((int)settings->resampling, c->rng, p->weight, totals.sum, p->count,
                     p->ancestor, p->scratch);
    p->is_resampled = true;
    p->weight_sum = 0;
    estimate->cost += 30 + count * (0.8 + 0.3 * (double)c->bound->slot_count);
}

static bool is_ess_check_due(const particle_filter *p, const filter_settings *settings)
{
    const plan *data = p->particles.ssm->plan;
    if (p->row + 1 == data->row_count)
        return true;
    if (p->twisting && settings->resample_below == 0)
        return p->row % CONFIG.twisted_ess_interval == CONFIG.twisted_ess_interval - 1;
    return data->rows[p->row].observes;
}

bool particle_filter_run(particle_filter *p, const path_modes *modes, size_t mode_index,
                         const likelihood_request *request, likelihood_estimate *estimate,
                         const filter_details *details, skua_error *err)
{
    const particle_set *c = &p->particles;
    p->modes = modes;
    p->mode_index = mode_index;
    p->twisting = modes ? &modes->twisting_functions[mode_index] : NULL;
    p->details = details;
    if (!start_run(p, request, err))
        return false;
    for (p->row = 0; p->row < c->ssm->plan->row_count && p->resampled_loglik > -INFINITY;
         p->row++) {
        if (!move_particles(p, err))
            return false;
        bool has_failures = particle_set_has_failures(c);
        if (has_failures)
            drop_failed_particles(p, estimate);
        if (details && !details_record_row(p, request, err))
            return false;
        if (has_failures)
            particle_set_clear_failures(c);
        p->is_resampled = false;
        if (has_failures || is_ess_check_due(p, &request->settings))
            weigh_and_resample(p, &request->settings, has_failures, estimate);
    }
    estimate->loglik = p->resampled_loglik;
    estimate->cost += particle_set_get_cost(c);
    if (details && details->path && p->resampled_loglik > -INFINITY)
        details_trace_path(p);
    if (details)
        particle_set_describe_fault(c, details->fault);
    return particle_set_check_status(c, err);
}
