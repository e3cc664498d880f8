/* The Jacobians of a Gaussian kernel's moves, found by perturbing one input in each lane.
 * Move 0 is `initial`, and move m is step m - 1. Only live states are included. */
#pragma once

#include "filter/core/particle_set.h"

typedef struct {
    particle_set particles;
    size_t states, max_noise_count; /* live states; the maximum over the moves */
    buffer memory;

    /* The last move linearized: about `next` + state_jacobian (state - base) + noise_jacobian
     * (noise - base). */
    double *next, *state_jacobian, *noise_jacobian; /* states, states x states, states x noises */
    size_t move_noise_count;
    size_t cached_move; /* the move whose exact map this is, if it is a step; else 0 */
    unsigned step_varies;
} linearization;

/* With a finite-difference step this large, a linear function's constant vanishes in rounding, and
 * the slope comes out exact. */
#define LINEARIZATION_EXACT_STEP 0x1p200

linearization linearization_create(const ssm *s);
void linearization_free(linearization *p);
size_t linearization_get_bytes(const ssm *s);
size_t linearization_get_noise_count(const linearization *p, size_t move);

MUST_CHECK bool linearization_start(linearization *p, const double *values, const sk_key *key,
                                    skua_error *err);

/* These are false if an argument was invalid. For linear dynamics, about a base of 0: */
bool linearization_recompute_exact(linearization *p, size_t move);
/* For any dynamics, with each state perturbed by `state_steps`: */
bool linearization_compute_at(linearization *p, size_t move, const double *state,
                              const double *noise, const double *state_steps);

/* Reuses the cached Jacobians, since most models repeat one move. */
static inline bool linearization_compute_exact(linearization *p, size_t move)
{
    const ssm *s = p->particles.ssm;
    bool is_cached = move > 0 && p->cached_move > 0 && !(p->step_varies & VARIES_TIME) &&
                     s->resets[move - 1] == s->resets[p->cached_move - 1] &&
                     (!(p->step_varies & VARIES_DT) ||
                      s->plan->steps[move - 1].dt == s->plan->steps[p->cached_move - 1].dt);
    return is_cached || linearization_recompute_exact(p, move);
}

/* Lane 0 gets `base` (NULL for zeros), and lane 1 + i the same with state i perturbed. */
void linearization_perturb_states(const linearization *p, const double *base,
                                  const double *state_steps);
