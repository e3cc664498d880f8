/* A population of particles, in blocks that each have their own random stream. */
#pragma once

#include "filter/core/buffer.h"
#include "filter/core/model.h"

typedef struct {
    const ssm *ssm;
    const bound_kernel *bound;
    const sk_kernel *run;
    bool has_outputs; /* `output` is large enough for GENERATE and MOMENTS */

    buffer memory;
    size_t count, stride, thread_count;
    double *state, *input, *output, *log_weight, *hoisted;
    uint8_t *failed, *over_limit;
    size_t block_count;
    sk_call *blocks;
    void *rng; /* for draws that belong to no particle */
    char *scratch;
    struct ode *solver;
} particle_set;

particle_set particle_set_create(const ssm *s, const bound_kernel *e, bool has_outputs);
void particle_set_free(particle_set *c);
size_t particle_set_get_bytes(particle_set c, size_t count);

/* Prepares `count` particles for new values. Without a key it cannot draw. */
MUST_CHECK bool particle_set_start(particle_set *c, size_t count, const double *values,
                                   const sk_key *key, skua_error *err);
/* Returns false. */
bool report_particle_memory_error(size_t count, skua_error *err);
/* Makes `state` the array of states, and returns the previous array. */
double *particle_set_swap_states(particle_set *c, double *state);

/* Gives the block the scratch memory of one of the pool's threads. */
void particle_set_assign_scratch(const particle_set *c, sk_call *block, size_t thread);

/* These act on one block. */
void particle_set_initialize_states(const particle_set *c, sk_call *block);
void particle_set_reset_counters(const particle_set *c, sk_call *block, size_t step);
void particle_set_step(const particle_set *c, sk_call *block, size_t step);
void particle_set_run_at_row(const particle_set *c, sk_call *block, size_t row,
                             sk_function_id function);

/* Fills the output with a draw of each column, or NaN. */
void particle_set_generate(const particle_set *c, size_t row);

bool particle_set_has_failures(const particle_set *c);
void particle_set_clear_failures(const particle_set *c);
/* Appends the earliest invalid argument and the earliest limit reached, unless `out` is NULL. */
void particle_set_describe_fault(const particle_set *c, text *out);
/* False if the run was cancelled or an index was out of range. */
MUST_CHECK bool particle_set_check_status(const particle_set *c, skua_error *err);
double particle_set_get_cost(const particle_set *c);

static inline size_t particle_set_get_offset(const particle_set *c, const sk_call *block)
{
    return (size_t)(block->log_weight - c->log_weight);
}

static inline bool particle_set_has_failed(const particle_set *c, size_t particle)
{
    return c->failed[particle / 8] >> particle % 8 & 1;
}

static inline bool particle_set_is_over_limit(const particle_set *c, size_t particle)
{
    return c->over_limit[particle / 8] >> particle % 8 & 1;
}
