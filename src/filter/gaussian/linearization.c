/* Jacobians by forward differences, with one vector lane for each input. */
#include "filter/gaussian/linearization.h"

static const struct linearization_config {
    double noise_step;
} CONFIG = {
    .noise_step = 1e-4, /* the finite-difference step of a standard normal noise */
};

linearization linearization_create(const ssm *s)
{
    linearization p = {.particles = particle_set_create(s, &s->gaussian, true),
                       .states = s->gaussian.slot_count,
                       .step_varies = s->gaussian.kernel.program->functions[SK_STEP].varies};
    size_t initial = linearization_get_noise_count(&p, 0),
           step = linearization_get_noise_count(&p, 1);
    p.max_noise_count = initial > step ? initial : step;
    return p;
}

void linearization_free(linearization *p)
{
    particle_set_free(&p->particles);
    buffer_free(&p->memory);
}

size_t linearization_get_noise_count(const linearization *p, size_t move)
{
    return p->particles.bound->kernel.program->functions[move ? SK_STEP : SK_INITIAL].noise_count;
}

static void reserve_arrays(buffer *b, void *owner)
{
    linearization *p = owner;
    p->next = BUFFER_RESERVE(b, double, p->states);
    p->state_jacobian = BUFFER_RESERVE(b, double, p->states * p->states);
    p->noise_jacobian = BUFFER_RESERVE(b, double, p->states * p->max_noise_count);
}

size_t linearization_get_bytes(const ssm *s)
{
    linearization p = linearization_create(s);
    return buffer_measure(reserve_arrays, &p) +
           particle_set_get_bytes(p.particles, 1 + p.states + p.max_noise_count);
}

bool linearization_start(linearization *p, const double *values, const sk_key *key, skua_error *err)
{
    if (!p->memory.bytes && !buffer_allocate(&p->memory, reserve_arrays, p))
        return error_out_of_memory(err);
    p->cached_move = 0;
    return particle_set_start(&p->particles, 1 + p->states + p->max_noise_count, values, key, err);
}

static void fill_row(const particle_set *c, double *row, double value)
{
    for (size_t lane = 0; lane < c->count; lane++)
        row[lane] = value;
}

void linearization_perturb_states(const linearization *p, const double *base,
                                  const double *state_steps)
{
    const particle_set *c = &p->particles;
    for (size_t i = 0; i < p->states; i++) {
        double *row = c->state + c->bound->slots[i] * c->stride;
        fill_row(c, row, base ? base[i] : 0);
        row[1 + i] += state_steps ? state_steps[i] : LINEARIZATION_EXACT_STEP;
    }
}

/* With NULL for the state, noise and state_steps, it is exact for linear dynamics. */
bool linearization_compute_at(linearization *p, size_t move, const double *state,
                              const double *noise, const double *state_steps)
{
    const particle_set *c = &p->particles;
    size_t d = p->states, q = p->move_noise_count = linearization_get_noise_count(p, move);
    double noise_step = noise ? CONFIG.noise_step : LINEARIZATION_EXACT_STEP;
    linearization_perturb_states(p, state, state_steps);
    for (size_t k = 0; k < q; k++) {
        fill_row(c, c->input + k * c->stride, noise ? noise[k] : 0);
        c->input[k * c->stride + 1 + d + k] += noise_step;
    }
    for (sk_call *block = c->blocks; block < c->blocks + c->block_count; block++) {
        block->at_means = true;
        if (move == 0)
            particle_set_initialize_states(c, block);
        else
            particle_set_step(c, block, move - 1);
    }
    for (size_t i = 0; i < d; i++) {
        const double *row = c->state + c->bound->slots[i] * c->stride;
        p->next[i] = row[0];
        for (size_t j = 0; j < d; j++)
            p->state_jacobian[i * d + j] =
                (row[1 + j] - row[0]) / (state_steps ? state_steps[j] : LINEARIZATION_EXACT_STEP);
        for (size_t k = 0; k < q; k++)
            p->noise_jacobian[i * q + k] = (row[1 + d + k] - row[0]) / noise_step;
    }
    p->cached_move = 0;
    return !particle_set_has_failures(c);
}

bool linearization_recompute_exact(linearization *p, size_t move)
{
    bool valid = linearization_compute_at(p, move, NULL, NULL, NULL);
    p->cached_move = valid ? move : 0;
    return valid;
}
