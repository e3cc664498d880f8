#include "infer/moves/multiscale.h"

static const struct multiscale_config {
    double max_prior_fraction, min_prior_fraction, min_posterior_fraction, continue_probability;
} CONFIG = {
    /* Of the prior's interquartile range. Longer steps carry a climber off to a known mode. */
    .max_prior_fraction = 0.1,
    /* The shortest step, likewise: a tenth of a row for a
     * change point in 200 rows. */
    .min_prior_fraction = 1e-3,
    .min_posterior_fraction = 0.3, /* and of the known posterior's conditional sd */
    .continue_probability = 0.4,   /* of moving one more coordinate: 1.7 move on average */
};

static double propose(const move *self, const population *members, size_t index, rng *r,
                      evaluated_point *trial, double *values)
{
    const multiscale_move *m = (const multiscale_move *)self;
    size_t d = members->dimension;
    memcpy(trial->coordinates, get_member(members, index)->coordinates, d * sizeof(double));
    double depth = m->max_depth * rng_uniform(r);
    do {
        size_t j = gsl_rng_uniform_int(&r->gsl, d);
        trial->coordinates[j] +=
            exp(depth * m->log_min_scales[j] + (1 - depth) * m->log_max_scales[j]) * rng_normal(r);
    } while (rng_uniform(r) < CONFIG.continue_probability);
    trial->prior = prior_at_point(members->prior, trial->coordinates, values);
    return 0;
}

static const move_ops OPS = {.propose = propose};

void get_prior_ranges(const prior *p, double *centers, double *widths, double *values)
{
    double probabilities[MIXTURE_MAX_DIMENSION], quartiles[2][MIXTURE_MAX_DIMENSION];
    for (size_t side = 0; side < 2; side++) {
        for (size_t j = 0; j < prior_dimension(p); j++)
            probabilities[j] = side ? 0.75 : 0.25;
        prior_at_quantiles(p, probabilities, quartiles[side], values);
    }
    for (size_t j = 0; j < prior_dimension(p); j++) {
        double range = quartiles[1][j] - quartiles[0][j];
        bool is_valid = range > 0 && isfinite(range);
        widths[j] = is_valid ? range : 1;
        centers[j] = is_valid ? quartiles[0][j] + range / 2 : 0;
    }
}

void multiscale_init(multiscale_move *m, const approximation *known, double max_depth,
                     double *values)
{
    size_t d = known->dimension;
    double centers[MIXTURE_MAX_DIMENSION], ranges[MIXTURE_MAX_DIMENSION] = {0};
    get_prior_ranges(known->prior, centers, ranges, values);
    m->base.ops = &OPS;
    m->max_depth = max_depth;
    for (size_t j = 0; j < d; j++) {
        double posterior_sd = mixture_get_cholesky(known->mixture)[j * d + j];
        m->log_max_scales[j] = log(CONFIG.max_prior_fraction * ranges[j]);
        m->log_min_scales[j] = log(fmin(CONFIG.min_prior_fraction * ranges[j],
                                        CONFIG.min_posterior_fraction * posterior_sd));
    }
}
