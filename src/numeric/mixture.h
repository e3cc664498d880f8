/* A mixture of multivariate t distributions in deskewed coordinates, fitted to weighted points. */
#pragma once

#include <stddef.h>

#include "base/serializer.h"
#include "numeric/clusters.h"
#include "numeric/rng.h"

enum { MIXTURE_MAX_DIMENSION = 500, MIXTURE_MAX_COMPONENTS = 8 };

typedef struct mixture mixture;

/* It starts as one component at the origin with unit scale. */
MUST_CHECK mixture *mixture_new(size_t dimension, skua_error *err);
void mixture_free(mixture *m); /* accepts NULL */

/* Back to one component, with a scale for each coordinate. NULL stands for 0s, or for 1s. */
void mixture_reset(mixture *m, const double *center, const double *scales);

/* Fits up to `max_components`, as many as the points support. With 1, the component is symmetric.
 * The weights need not sum to 1, and may be NULL. Time is linear in the number of points, and a few
 * thousand are enough. Points without variance leave the mixture as it was, and `is_fitted` false.
 */
MUST_CHECK bool mixture_fit(mixture *m, const weighted_points *data, size_t max_components,
                            bool *is_fitted, skua_error *err);

void mixture_copy(mixture *to, const mixture *from); /* of the same dimension */

/* Each component's scale is multiplied by `inflation`. The density is normalised. Threads may
 * share a mixture for these. */
void mixture_draw(const mixture *m, double inflation, rng *r, double *point);
double mixture_log_density(const mixture *m, double inflation, const double *point);

size_t mixture_count_components(const mixture *m);
const double *mixture_get_center(const mixture *m); /* of the heaviest component */
/* The lower Cholesky factor of the components' mean covariance. */
const double *mixture_get_cholesky(const mixture *m);

void mixture_serialize(mixture *m, serializer *s);
