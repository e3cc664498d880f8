/* Whether a filter's estimates average to a known likelihood. */
#pragma once

#include "fixture.h"

#define POINT(...) ((const lang_override[]){__VA_ARGS__, {0}})

/* A few hundred comparisons are made, so chance alone would fail one at 3. */
static const double STANDARD_ERRORS = 4.2;

static inline filter_settings make_bootstrap_settings(size_t particles)
{
    return (filter_settings){.kind = SKUA_FILTER_BOOTSTRAP, .particles = particles};
}

typedef struct {
    double mean, se;
} ratio;

/* Of the estimate to the likelihood. */
static inline ratio estimate_mean_ratio(test_problem *p, filter_settings settings, size_t runs,
                                        double loglik)
{
    static uint64_t next_run;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < runs; i++) {
        likelihood_estimate estimate = problem_run_filter(p, settings, next_run++, NULL);
        assert_near(estimate.lost_weight, 0, 1e-9);
        double error = expm1(estimate.loglik - loglik);
        sum += error;
        squares += error * error;
    }
    return (ratio){1 + sum / runs, sqrt(fmax(0, squares - sum * sum / runs) / (runs - 1) / runs)};
}

/* A test so noisy that it would miss a bias of a few times `max_se` fails too. */
static inline void assert_unbiased(test_problem *p, filter_settings settings, size_t runs,
                                   double loglik, double max_se)
{
    ratio r = estimate_mean_ratio(p, settings, runs, loglik);
    if (!(fabs(r.mean - 1) <= STANDARD_ERRORS * r.se + 1e-7 && r.se <= max_se))
        fail_msg("estimate / likelihood is %.5f +- %.5f with %zu particles, scheme %d, "
                 "resampling below %g",
                 r.mean, r.se, settings.particles, (int)settings.resampling,
                 settings.resample_below);
}

/* Particle numbers around the vector widths, under each scheme, resampling always and sometimes.
 * Each setting gets about `total_particles` particles in all. */
static inline void assert_always_unbiased(test_problem *p, skua_filter kind, size_t total_particles,
                                          double loglik, double max_se)
{
    const size_t particles[] = {1, 7, 9, 33, 256};
    for (size_t i = 0; i < sizeof particles / sizeof *particles; i++)
        for (int scheme = 0; scheme <= SKUA_RESAMPLE_MULTINOMIAL; scheme++)
            for (int skips = 0; skips < 2; skips++) {
                filter_settings settings = {kind, particles[i], scheme, skips ? 0.5 : 1};
                assert_unbiased(p, settings, total_particles / (particles[i] + 2), loglik, max_se);
            }
}
