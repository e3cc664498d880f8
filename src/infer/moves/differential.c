#include "infer/moves/differential.h"

#include "infer/moves/random_walk.h"
#include "numeric/cholesky.h"

static const struct differential_config {
    double difference_fraction, target_acceptance, gain, min_scale, max_scale;
} CONFIG = {
    .difference_fraction = 0.5, /* of the steps */
    .target_acceptance = 0.25,  /* near the optimum of a random walk */
    .gain = 2,                  /* of the log scale on the acceptance rate */
    .min_scale = 0.05,          /* noise rejects steps of any length, so they must not vanish */
    .max_scale = 1.5,
};

static double propose(const move *self, const population *members, size_t index, rng *r,
                      evaluated_point *trial, double *values)
{
    const differential_move *m = (const differential_move *)self;
    size_t d = members->dimension;
    const double *a =
        get_member(members, gsl_rng_uniform_int(&r->gsl, members->count))->coordinates;
    const double *b =
        get_member(members, gsl_rng_uniform_int(&r->gsl, members->count))->coordinates;
    double length = m->scale * exp(rng_uniform(r) - 0.5) * get_optimal_step_scale(d);
    double *step = trial->coordinates;
    if (rng_uniform(r) < CONFIG.difference_fraction && memcmp(a, b, d * sizeof *a) != 0) {
        double other[MIXTURE_MAX_DIMENSION];
        approximation_map_to_local(m->frame, a, step, values);
        approximation_map_to_local(m->frame, b, other, values);
        for (size_t j = 0; j < d; j++)
            step[j] = length * M_SQRT1_2 * (step[j] - other[j]);
    } else {
        for (size_t j = 0; j < d; j++)
            step[j] = length * rng_normal(r);
        cholesky_multiply(mixture_get_cholesky(m->frame->mixture), d, step);
    }
    return approximation_take_step(m->frame, get_member(members, index)->coordinates, step,
                                   &trial->prior, values);
}

static void adapt(move *self, move_outcome outcome)
{
    differential_move *m = (differential_move *)self;
    m->acceptance_sum += outcome.acceptance_probability;
    m->proposal_count++;
}

static void serialize(move *self, serializer *s)
{
    SERIALIZE_FIELD(s, (differential_move *)self, scale);
}

static const move_ops OPS = {propose, adapt, serialize};

differential_move differential_new(const approximation *frame)
{
    return (differential_move){.base = {&OPS}, .frame = frame, .scale = 1};
}

double differential_update_scale(differential_move *m)
{
    double acceptance = m->acceptance_sum / fmax(m->proposal_count, 1);
    m->scale *= exp(CONFIG.gain * (acceptance - CONFIG.target_acceptance));
    m->scale = fmin(fmax(m->scale, CONFIG.min_scale), CONFIG.max_scale);
    m->acceptance_sum = m->proposal_count = 0;
    return acceptance;
}
