/* Allocates the particles' arrays, and calls the kernel's functions on each block of them. */
#include "filter/core/particle_set.h"

#include <gsl/gsl_math.h>
#include <math.h>
#include <string.h>

#include "filter/core/ode.h"

particle_set particle_set_create(const ssm *s, const bound_kernel *e, bool has_outputs)
{
    return (particle_set){.ssm = s, .bound = e, .run = e->kernel.run, .has_outputs = has_outputs};
}

void particle_set_free(particle_set *c)
{
    ode_free(c->solver);
    buffer_free(&c->memory);
}

/* A multiple of every vector width. An odd number of cache lines avoids cache-set conflicts. */
static size_t compute_stride(size_t count)
{
    return (count + 15) / 16 * 16 + 24;
}

static size_t get_scratch_stride(const particle_set *c)
{
    return (c->run->scratch_bytes + 63) / 64 * 64;
}

static void reserve_arrays(buffer *b, void *owner)
{
    particle_set *c = owner;
    const ir_model *m = c->ssm->model;
    const program_function *functions = c->bound->kernel.program->functions;
    size_t inputs = c->run->function[SK_DERIVATIVE] ? m->state_count
                                                    : GSL_MAX(functions[SK_INITIAL].noise_count,
                                                              functions[SK_STEP].noise_count);
    size_t block = (size_t)c->run->block, row = c->stride * sizeof(double);
    c->block_count = (c->count + block - 1) / block;
    c->state = buffer_reserve(b, m->state_count, row);
    c->input = buffer_reserve(b, inputs, row);
    c->output = buffer_reserve(b, GSL_MAX(inputs, c->has_outputs ? 3 * m->column_count : 0), row);
    c->log_weight = buffer_reserve(b, 1, row);
    c->hoisted = BUFFER_RESERVE(b, double, c->run->hoisted_count);
    c->failed = BUFFER_RESERVE(b, uint8_t, c->stride / 8);
    c->over_limit = BUFFER_RESERVE(b, uint8_t, c->stride / 8);
    c->blocks = BUFFER_RESERVE(b, sk_call, c->block_count);
    c->scratch = buffer_reserve(b, c->thread_count, get_scratch_stride(c));
    c->rng = buffer_reserve(b, 1, c->run->rng_bytes);
    for (size_t i = 0; i < c->block_count; i++) {
        void *rng = buffer_reserve(b, 1, c->run->rng_bytes);
        if (!rng)
            continue;
        size_t first = i * block, remaining = c->count - first;
        c->blocks[i] = (sk_call){.hoisted = c->hoisted,
                                 .count = (int)(remaining < block ? remaining : block),
                                 .stride = c->stride,
                                 .state = c->state + first,
                                 .input = c->input + first,
                                 .output = c->output + first,
                                 .log_weight = c->log_weight + first,
                                 .rng = rng,
                                 .failed = c->failed + first / 8,
                                 .over_limit = c->over_limit + first / 8,
                                 .cancel = c->ssm->cancel};
    }
}

static void set_size(particle_set *c, size_t count)
{
    c->count = count;
    c->stride = compute_stride(count);
    c->thread_count = count > (size_t)c->run->block ? pool_get_thread_count(c->ssm->threads) : 1;
}

size_t particle_set_get_bytes(particle_set c, size_t count)
{
    set_size(&c, count);
    return buffer_measure(reserve_arrays, &c);
}

bool report_particle_memory_error(size_t count, skua_error *err)
{
    return error_set(err, SKUA_ERR_MEMORY, "no memory for %zu particles; try fewer", count);
}

static bool resize_arrays(particle_set *c, size_t count, skua_error *err)
{
    size_t old_count = c->count, old_threads = c->thread_count;
    set_size(c, count);
    if (c->count == old_count && c->thread_count == old_threads)
        return true;
    if (!c->solver && c->run->function[SK_DERIVATIVE])
        c->solver = ode_new(c->ssm->model->state_count, c->run->function[SK_DERIVATIVE]);
    if (buffer_allocate(&c->memory, reserve_arrays, c) &&
        (c->solver || !c->run->function[SK_DERIVATIVE]))
        return true;
    c->count = 0;
    return report_particle_memory_error(count, err);
}

bool particle_set_start(particle_set *c, size_t count, const double *values, const sk_key *key,
                        skua_error *err)
{
    if (!resize_arrays(c, count, err))
        return false;
    particle_set_clear_failures(c);
    for (size_t i = 0; i < c->block_count; i++) {
        sk_call *block = &c->blocks[i];
        block->values = (double *)values; /* only DECLARE writes to them */
        block->scratch = c->scratch;
        block->bad_index = false;
        block->fault.check_id = block->limit_fault.check_id = 0;
        block->cost = block->events = 0;
        if (key)
            c->run->seed(block->rng, *key, i + 1);
    }
    if (key)
        c->run->seed(c->rng, *key, 0);
    if (c->solver)
        ode_reset(c->solver);
    c->run->hoist(c->blocks);
    return true;
}

double *particle_set_swap_states(particle_set *c, double *state)
{
    double *old = c->state;
    c->state = state;
    for (sk_call *block = c->blocks; block < c->blocks + c->block_count; block++)
        block->state = state + particle_set_get_offset(c, block);
    return old;
}

void particle_set_assign_scratch(const particle_set *c, sk_call *block, size_t thread)
{
    block->scratch = c->scratch + thread * get_scratch_stride(c);
}

static void zero_states(const particle_set *c, const sk_call *block, size_t first, size_t count)
{
    size_t padded = ((size_t)block->count + 7) / 8 * 8;
    for (size_t slot = first; slot < first + count; slot++)
        memset(block->state + slot * c->stride, 0, padded * sizeof(double));
}

void particle_set_initialize_states(const particle_set *c, sk_call *block)
{
    zero_states(c, block, 0, c->ssm->model->state_count);
    block->time = c->ssm->plan->start;
    block->dt = 0;
    block->covariates = c->ssm->plan->initial_covariates;
    c->run->function[SK_INITIAL](block);
}

void particle_set_reset_counters(const particle_set *c, sk_call *block, size_t step)
{
    for (uint64_t remaining = c->ssm->resets[step]; remaining; remaining &= remaining - 1) {
        const ir_var *counter = c->ssm->model->counters[__builtin_ctzll(remaining)].var;
        zero_states(c, block, counter->slot, counter->size);
    }
}

void particle_set_step(const particle_set *c, sk_call *block, size_t step)
{
    const plan *p = c->ssm->plan;
    if (c->ssm->resets[step])
        particle_set_reset_counters(c, block, step);
    block->time = p->steps[step].time;
    block->dt = p->steps[step].dt;
    block->covariates = p->step_covariates + step * c->ssm->model->covariate_count;
    if (c->solver)
        ode_step(c->solver, block, c->run->function[SK_STEP]);
    else
        c->run->function[SK_STEP](block);
}

void particle_set_run_at_row(const particle_set *c, sk_call *block, size_t row,
                             sk_function_id function)
{
    const plan *p = c->ssm->plan;
    const ir_model *m = c->ssm->model;
    block->time = p->rows[row].time;
    block->covariates = p->row_covariates + row * m->covariate_count;
    block->covariate_missing = false;
    for (size_t i = 0; i < m->covariate_count; i++)
        block->covariate_missing |= isnan(block->covariates[i]);
    block->observed = p->observations + row * m->column_count;
    block->row_terms = c->bound->row_terms + row * c->run->row_term_count;
    c->run->function[function](block);
}

void particle_set_generate(const particle_set *c, size_t row)
{
    for (size_t i = 0; i < c->ssm->model->column_count * c->stride; i++)
        c->output[i] = NAN;
    for (size_t i = 0; i < c->block_count; i++)
        particle_set_run_at_row(c, &c->blocks[i], row, SK_GENERATE);
}

bool particle_set_has_failures(const particle_set *c)
{
    for (size_t i = 0; i < c->block_count; i++)
        if (c->blocks[i].any_failed)
            return true;
    return false;
}

void particle_set_clear_failures(const particle_set *c)
{
    for (sk_call *block = c->blocks; block < c->blocks + c->block_count; block++) {
        if (!block->any_failed)
            continue;
        memset(block->failed, 0, ((size_t)block->count + 7) / 8);
        memset(block->over_limit, 0, ((size_t)block->count + 7) / 8);
        block->any_failed = false;
    }
}

static const sk_fault *select_earlier_fault(const sk_fault *earliest, const sk_fault *candidate)
{
    return candidate->check_id && (!earliest || candidate->time < earliest->time) ? candidate
                                                                                  : earliest;
}

void particle_set_describe_fault(const particle_set *c, text *out)
{
    const sk_fault *invalid = NULL, *limit = NULL;
    for (const sk_call *block = c->blocks; out && block < c->blocks + c->block_count; block++) {
        invalid = select_earlier_fault(invalid, &block->fault);
        limit = select_earlier_fault(limit, &block->limit_fault);
    }
    if (invalid)
        kernel_describe_fault(&c->bound->kernel, invalid, out);
    if (invalid && limit)
        text_printf(out, "\n");
    if (limit)
        kernel_describe_fault(&c->bound->kernel, limit, out);
}

bool particle_set_check_status(const particle_set *c, skua_error *err)
{
    for (const sk_call *block = c->blocks; block < c->blocks + c->block_count; block++) {
        if (!block->bad_index)
            continue;
        text message = {0};
        kernel_describe_fault(&c->bound->kernel, &block->fault, &message);
        error_record(err, SKUA_ERR_MODEL, "%s", message.failed ? "bad index" : message.chars);
        text_free(&message);
        return false;
    }
    return ssm_check_cancellation(c->ssm, err);
}

double particle_set_get_cost(const particle_set *c)
{
    long cost = 0;
    for (size_t i = 0; i < c->block_count; i++)
        cost += c->blocks[i].cost;
    return (double)cost / SK_COST_UNITS;
}
