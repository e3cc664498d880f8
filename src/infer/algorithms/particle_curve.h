/* The noise of the log-likelihood against the number of particles, for `skua tune`. */
#pragma once

#include "target/target.h"

enum { PARTICLE_CURVE_MAX_LEVELS = 40 };

typedef struct {
    size_t particles;
    double sd, sd_se;              /* at the centre, over the runs whose estimate is not 0 */
    double zero_fraction;          /* of those runs */
    double sd_dispersed, sd_worst; /* median and largest over overdispersed points, or NaN */
    double cost;                   /* counted, for one filter */
    double efficiency;             /* predicted effective draws for the cost; 1 at the best */
} particle_curve_level;

typedef struct {
    filter_settings chosen;
    size_t level_count; /* 0 for a filter without noise */
    particle_curve_level levels[PARTICLE_CURVE_MAX_LEVELS];
} particle_curve;

/* Finds the posterior by a sampler's warm-up, unless no parameter is free. Fills `at` with the
 * values at its centre. A `target_sd` above 0 chooses the smallest count with at most that sd. */
MUST_CHECK bool particle_curve_compute(const target *t, sk_key key, double target_sd,
                                       particle_curve *curve, double *at, skua_error *err);

/* A short curve around a finished fit's choice, at its centre only, for the cost of some 250 of its
 * filters. */
MUST_CHECK bool particle_curve_compute_near(const target *t, const double *values,
                                            filter_settings settings, sk_key key,
                                            particle_curve *curve, skua_error *err);
