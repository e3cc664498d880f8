#include "infer/moves/random_walk.h"

#include "numeric/cholesky.h"

static const struct random_walk_config {
    double gain_exponent, gain_delay, scale_exponent, scale_delay, max_asymmetry;
} CONFIG = {
    .gain_exponent = -2.0 / 3, /* Vihola's */
    /* Proposals, times dimension^1.5. The walk starts from a fitted covariance, which the first
     * large gains would only spoil. */
    .gain_delay = 50,
    /* A second, scalar Robbins-Monro gain, which restarts in each window. Alone, Vihola's rule
     * takes thousands of proposals to correct a scale that is far out. */
    .scale_exponent = -0.6,
    .scale_delay = 20,     /* proposals */
    .max_asymmetry = 1e-6, /* as a correlation: a covariance that was printed to 7 digits */
};

static double propose_on_declared_scale(const population *members, size_t index,
                                        evaluated_point *trial, double *values)
{
    for (size_t j = 0; j < members->dimension; j++) {
        size_t slot = prior_slot(members->prior, j);
        values[slot] = get_member_values(members, index)[slot] + trial->coordinates[j];
    }
    trial->prior = prior_at_params(members->prior, values, trial->coordinates, values);
    return get_member(members, index)->prior.jacobian - trial->prior.jacobian;
}

static double propose(const move *self, const population *members, size_t index, rng *r,
                      evaluated_point *trial, double *values)
{
    const random_walk *w = (const random_walk *)self;
    size_t d = members->dimension;
    for (size_t j = 0; j < d; j++)
        trial->coordinates[j] = w->normals[index * d + j] = rng_normal(r);
    cholesky_multiply(w->factor, d, trial->coordinates);
    if (w->is_on_declared_scale)
        return propose_on_declared_scale(members, index, trial, values);
    return approximation_take_step(w->frame, get_member(members, index)->coordinates,
                                   trial->coordinates, &trial->prior, values);
}

static void adapt(move *self, move_outcome outcome)
{
    random_walk *w = (random_walk *)self;
    size_t d = w->frame->dimension;
    double step[MIXTURE_MAX_DIMENSION], squares = 0;
    for (size_t j = 0; j < d; j++) {
        step[j] = w->normals[outcome.member * d + j];
        squares += step[j] * step[j];
    }
    cholesky_multiply(w->factor, d, step);
    double excess = outcome.acceptance_probability - w->target_acceptance;
    double gain = (double)d * pow(++w->proposal_count + CONFIG.gain_delay * pow((double)d, 1.5),
                                  CONFIG.gain_exponent);
    cholesky_update(w->factor, d, step, gain * excess / squares);
    double scale =
        exp(excess * pow(w->window_proposal_count++ + CONFIG.scale_delay, CONFIG.scale_exponent));
    for (size_t i = 0; i < d * d; i++)
        w->factor[i] *= scale;
}

static void serialize(move *self, serializer *s)
{
    random_walk *w = (random_walk *)self;
    SERIALIZE_FIELD(s, w, is_on_declared_scale);
    serialize_doubles(s, "factor", w->factor, w->frame->dimension * w->frame->dimension);
}

static const move_ops OPS = {propose, adapt, serialize};

void random_walk_init(random_walk *w, const approximation *frame, size_t member_count,
                      arena *memory)
{
    size_t d = frame->dimension;
    *w = (random_walk){.base = {&OPS},
                       .frame = frame,
                       .factor = ARENA_NEW(memory, double, d *d),
                       .normals = ARENA_NEW(memory, double, member_count *d)};
}

bool random_walk_set_covariance(random_walk *w, const double *covariance, skua_error *err)
{
    size_t d = w->frame->dimension;
    for (size_t i = 0; i < d; i++) {
        for (size_t j = 0; j < i; j++) {
            double scale = sqrt(fabs(covariance[i * d + i] * covariance[j * d + j]));
            if (!(fabs(covariance[i * d + j] - covariance[j * d + i]) <=
                  CONFIG.max_asymmetry * scale))
                return error_set(err, SKUA_ERR_ARGUMENT,
                                 "the proposal's covariance is not symmetric: row %zu, column %zu "
                                 "differs from row %zu, column %zu",
                                 i + 1, j + 1, j + 1, i + 1);
        }
    }
    memcpy(w->factor, covariance, d * d * sizeof *covariance);
    w->is_on_declared_scale = true;
    return cholesky_decompose(w->factor, d) ||
           error_set(err, SKUA_ERR_ARGUMENT, "the proposal's covariance is not positive definite");
}

void random_walk_reset(random_walk *w)
{
    size_t d = w->frame->dimension;
    for (size_t i = 0; !w->is_on_declared_scale && i < d * d; i++)
        w->factor[i] = get_optimal_step_scale(d) * mixture_get_cholesky(w->frame->mixture)[i];
}
