/* A density fitted to the posterior: a mixture of t distributions in local coordinates, in which
 * random effects make no funnel. Threads may share one, but for fitting. */
#pragma once

#include "numeric/mixture.h"
#include "numeric/weighted_sample.h"
#include "target/prior.h"

typedef struct {
    const prior *prior;
    size_t dimension;
    mixture *mixture;
    pseudo_observation observations[]; /* by coordinate */
} approximation;

/* Borrows the prior. */
MUST_CHECK approximation *approximation_new(const prior *p, skua_error *err);
void approximation_free(approximation *a); /* accepts NULL */
void approximation_copy(approximation *to, const approximation *from);

/* One component at `center`, with these scales. */
void approximation_reset(approximation *a, const double *center, const double *scales);

/* As mixture_fit. Points without variance leave it as it was. */
MUST_CHECK bool approximation_fit(approximation *a, const weighted_points *data,
                                  size_t max_components, skua_error *err);

static inline weighted_points get_weighted_points(const weighted_sample *w, double ess)
{
    return (weighted_points){w->points, w->weights, w->count, w->dimension, ess};
}

/* Fills `local`, and returns the log Jacobian of the map. May overwrite `values` with the point's.
 */
double approximation_map_to_local(const approximation *a, const double *point, double *local,
                                  double *values);

/* `point` holds a step in local coordinates, and receives the point that it leads to from `origin`.
 * Returns the log Hastings ratio of a symmetric step. */
double approximation_take_step(const approximation *a, const double *origin, double *point,
                               prior_density *density, double *values);

/* Each fills `point` and `values`. */
prior_density approximation_get_center(const approximation *a, double *point, double *values);
prior_density approximation_draw(const approximation *a, double inflation, rng *r, double *point,
                                 double *values);

/* Normalised. May overwrite `values` with the point's. */
double approximation_log_density(const approximation *a, double inflation, const double *point,
                                 double *values);

/* The nearest of `count` candidates, `stride` bytes apart, in the metric of the components. */
size_t approximation_find_nearest(const approximation *a, const double *point,
                                  const double *candidates, size_t count, size_t stride);

void approximation_serialize(approximation *a, const char *name, serializer *s);

/* A list of up to `capacity` modes, which loading allocates. It must then start empty. */
void approximation_list_serialize(const prior *p, approximation **modes, size_t *count,
                                  size_t capacity, serializer *s);
