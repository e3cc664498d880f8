/* Moves independent runs through the plan, as the particles of one set. */
#include "filter/simulate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "filter/core/particle_set.h"

struct simulator {
    particle_set particles;
};

simulator *simulator_new(const ssm *s, skua_error *err)
{
    simulator *sim = calloc(1, sizeof *sim);
    if (sim)
        sim->particles = particle_set_create(s, &s->main, true);
    else
        error_out_of_memory(err);
    return sim;
}

void simulator_free(simulator *sim)
{
    if (!sim)
        return;
    particle_set_free(&sim->particles);
    free(sim);
}

static void move_to_row(const particle_set *c, const simulation *job, size_t row)
{
    size_t states = c->ssm->model->state_count;
    if (row < job->known_rows) {
        for (size_t slot = 0; slot < states; slot++)
            for (size_t run = 0; run < c->stride; run++)
                c->state[slot * c->stride + run] = job->path[row * states + slot];
        return;
    }
    const plan_row *data_row = &c->ssm->plan->rows[row];
    for (sk_call *block = c->blocks; block < c->blocks + c->block_count; block++) {
        if (row == 0)
            particle_set_initialize_states(c, block);
        block->events = 0;
        for (size_t step = data_row->first_step;
             step < data_row->end_step && ssm_check_cancellation(c->ssm, NULL); step++)
            particle_set_step(c, block, step);
    }
}

static void record_row(const particle_set *c, const double *from, size_t width, size_t row,
                       double *to)
{
    size_t rows = c->ssm->plan->row_count;
    for (size_t run = 0; to && run < c->count; run++)
        for (size_t i = 0; i < width; i++)
            to[(run * rows + row) * width + i] =
                particle_set_has_failed(c, run) ? NAN : from[i * c->stride + run];
}

/* All runs in a block share the time, and so an index. */
static void fail_blocks_with_bad_index(const particle_set *c)
{
    for (sk_call *block = c->blocks; block < c->blocks + c->block_count; block++) {
        if (block->bad_index)
            memset(block->failed, 0xFF, ((size_t)block->count + 7) / 8);
        block->any_failed |= block->bad_index;
        block->bad_index = false;
    }
}

static void generate_despite_bad_index(const particle_set *c, size_t row)
{
    sk_fault earlier = c->blocks->fault;
    particle_set_generate(c, row);
    for (sk_call *block = c->blocks; block < c->blocks + c->block_count; block++) {
        if (block->bad_index && (earlier.check_id || !block->any_failed))
            block->fault = earlier;
        block->bad_index = false;
    }
}

static void set_states(const particle_set *c, const simulation *job)
{
    for (size_t slot = 0; slot < c->ssm->model->state_count; slot++)
        for (size_t run = 0; job->state_is_set[slot] && run < c->stride; run++)
            c->state[slot * c->stride + run] = job->new_states[slot];
}

bool simulator_run(simulator *sim, const simulation *job, skua_error *err)
{
    particle_set *c = &sim->particles;
    const ir_model *m = c->ssm->model;
    if (job->runs == 0)
        return true;
    if (!particle_set_start(c, job->runs, job->values, &job->key, err))
        return false;
    const plan *p = c->ssm->plan;
    size_t data_rows = p->row_count - p->future_rows;
    for (size_t row = 0; row < p->row_count; row++) {
        bool tolerates_bad_index = job->tolerates_bad_index && row < data_rows;
        if (row == data_rows && job->state_is_set)
            set_states(c, job);
        move_to_row(c, job, row);
        if (tolerates_bad_index)
            fail_blocks_with_bad_index(c);
        record_row(c, c->state, m->state_count, row, job->states);
        if (tolerates_bad_index)
            generate_despite_bad_index(c, row);
        else
            particle_set_generate(c, row);
        record_row(c, c->output, m->column_count, row, job->observations);
        if (!particle_set_check_status(c, err))
            return false;
    }
    particle_set_describe_fault(c, job->fault);
    return true;
}
