#include "target/approximation.h"

#include <gsl/gsl_math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "numeric/cholesky.h"
#include "numeric/selection.h"

/* Each pseudo-observation has two parameters, so this many points are plenty. */
enum { EFFECT_SAMPLE_COUNT = 256 };

approximation *approximation_new(const prior *p, skua_error *err)
{
    size_t dimension = prior_dimension(p);
    mixture *m = mixture_new(dimension, err);
    approximation *a = m ? calloc(1, sizeof *a + dimension * sizeof *a->observations) : NULL;
    if (a) {
        *a = (approximation){p, dimension, m};
    } else if (m) {
        mixture_free(m);
        error_out_of_memory(err);
    }
    return a;
}

void approximation_free(approximation *a)
{
    if (a)
        mixture_free(a->mixture);
    free(a);
}

void approximation_copy(approximation *to, const approximation *from)
{
    mixture_copy(to->mixture, from->mixture);
    memcpy(to->observations, from->observations, to->dimension * sizeof *to->observations);
}

void approximation_reset(approximation *a, const double *center, const double *scales)
{
    for (size_t j = 0; j < a->dimension; j++)
        a->observations[j] = (pseudo_observation){0, INFINITY};
    mixture_reset(a->mixture, center, scales);
}

static double map_to_local(const prior *p, const pseudo_observation *observations,
                           const double *point, double *local, double *values)
{
    size_t dimension = prior_dimension(p);
    memcpy(local, point, dimension * sizeof *local);
    if (!prior_has_effects(p))
        return 0;
    standardization effects[MIXTURE_MAX_DIMENSION];
    prior_find_effects(p, point, effects, values);
    double log_jacobian = 0;
    for (size_t j = 0; j < dimension; j++) {
        if (!prior_is_effect(p, j))
            continue;
        affine_map map = get_local_map(observations[j], effects[j]);
        local[j] = map.slope * point[j] + map.intercept;
        log_jacobian += log(map.slope);
    }
    return log_jacobian;
}

double approximation_map_to_local(const approximation *a, const double *point, double *local,
                                  double *values)
{
    return map_to_local(a->prior, a->observations, point, local, values);
}

double approximation_take_step(const approximation *a, const double *origin, double *point,
                               prior_density *density, double *values)
{
    double local[MIXTURE_MAX_DIMENSION];
    double log_jacobian = approximation_map_to_local(a, origin, local, values);
    for (size_t j = 0; j < a->dimension; j++)
        local[j] += point[j];
    *density = prior_at_local(a->prior, a->observations, local, point, values);
    return log_jacobian - approximation_map_to_local(a, point, local, values);
}

prior_density approximation_get_center(const approximation *a, double *point, double *values)
{
    return prior_at_local(a->prior, a->observations, mixture_get_center(a->mixture), point, values);
}

prior_density approximation_draw(const approximation *a, double inflation, rng *r, double *point,
                                 double *values)
{
    mixture_draw(a->mixture, inflation, r, point);
    return prior_at_local(a->prior, a->observations, point, point, values);
}

double approximation_log_density(const approximation *a, double inflation, const double *point,
                                 double *values)
{
    double local[MIXTURE_MAX_DIMENSION];
    double log_density = approximation_map_to_local(a, point, local, values);
    log_density += mixture_log_density(a->mixture, inflation, local);
    return isnan(log_density) ? -INFINITY : log_density;
}

size_t approximation_find_nearest(const approximation *a, const double *point,
                                  const double *candidates, size_t count, size_t stride)
{
    double whitened[MIXTURE_MAX_DIMENSION], min_distance = INFINITY;
    size_t nearest = 0;
    for (size_t i = 0; i < count; i++) {
        double distance = cholesky_whiten(mixture_get_cholesky(a->mixture), a->dimension, point,
                                          candidates + i * (stride / sizeof(double)), whitened);
        if (distance < min_distance) {
            min_distance = distance;
            nearest = i;
        }
    }
    return nearest;
}

typedef struct {
    pseudo_observation *observations;
    effect_sample *samples; /* dimension x EFFECT_SAMPLE_COUNT */
    double *local_points, *values;
} fit_workspace;

static void fit_observations(const prior *p, const weighted_points *data, const fit_workspace *w)
{
    size_t indices[EFFECT_SAMPLE_COUNT], d = data->dimension;
    for (size_t i = 0; i < EFFECT_SAMPLE_COUNT; i++)
        indices[i] = i * data->count / EFFECT_SAMPLE_COUNT;
    if (data->weights)
        select_systematic(data->weights, data->count, 0.5, indices, EFFECT_SAMPLE_COUNT);
    for (size_t i = 0; i < EFFECT_SAMPLE_COUNT; i++) {
        const double *point = &data->points[indices[i] * d];
        standardization effects[MIXTURE_MAX_DIMENSION];
        prior_find_effects(p, point, effects, w->values);
        for (size_t j = 0; j < d; j++)
            if (prior_is_effect(p, j))
                w->samples[j * EFFECT_SAMPLE_COUNT + i] =
                    (effect_sample){effects[j], point[j], 1.0 / EFFECT_SAMPLE_COUNT};
    }
    for (size_t j = 0; j < d; j++)
        if (prior_is_effect(p, j))
            w->observations[j] =
                fit_pseudo_observation(&w->samples[j * EFFECT_SAMPLE_COUNT], EFFECT_SAMPLE_COUNT);
}

static bool fit_with_effects(approximation *a, const weighted_points *data, size_t max_components,
                             const fit_workspace *w, skua_error *err)
{
    size_t d = a->dimension;
    fit_observations(a->prior, data, w);
    for (size_t i = 0; i < data->count; i++)
        map_to_local(a->prior, w->observations, &data->points[i * d], &w->local_points[i * d],
                     w->values);
    weighted_points local = *data;
    local.points = w->local_points;
    bool is_fitted;
    if (!mixture_fit(a->mixture, &local, max_components, &is_fitted, err))
        return false;
    if (is_fitted)
        memcpy(a->observations, w->observations, d * sizeof *a->observations);
    return true;
}

bool approximation_fit(approximation *a, const weighted_points *data, size_t max_components,
                       skua_error *err)
{
    bool is_fitted;
    if (!prior_has_effects(a->prior) || data->count == 0)
        return mixture_fit(a->mixture, data, max_components, &is_fitted, err);
    arena memory = {0};
    size_t d = a->dimension;
    fit_workspace w = {ARENA_NEW(&memory, pseudo_observation, d),
                       ARENA_NEW(&memory, effect_sample, d * EFFECT_SAMPLE_COUNT),
                       ARENA_NEW(&memory, double, d * data->count),
                       ARENA_NEW(&memory, double, prior_value_count(a->prior))};
    bool ok = w.observations && w.samples && w.local_points && w.values
                  ? fit_with_effects(a, data, max_components, &w, err)
                  : error_out_of_memory(err);
    arena_free(&memory);
    return ok;
}

void approximation_serialize(approximation *a, const char *name, serializer *s)
{
    size_t stride = sizeof *a->observations;
    serializer_open_group(s, name);
    serialize_array(s, "pseudo_values",
                    (strided_array){&a->observations->value, a->dimension, 1, stride, false});
    serialize_array(s, "pseudo_sds",
                    (strided_array){&a->observations->sd, a->dimension, 1, stride, false});
    mixture_serialize(a->mixture, s);
    serializer_close_group(s);
}

void approximation_list_serialize(const prior *p, approximation **modes, size_t *count,
                                  size_t capacity, serializer *s)
{
    size_t stored_count = *count;
    serialize_size(s, "mode_count", &stored_count);
    for (size_t k = 0; k < stored_count && serializer_require(s, k < capacity); k++) {
        if (serializer_is_loading(s)) {
            modes[k] = approximation_new(p, NULL);
            s->is_out_of_memory = !modes[k];
            if (!serializer_require(s, modes[k]))
                return;
            *count = k + 1;
        }
        char name[SERIALIZER_MAX_KEY];
        snprintf(name, sizeof name, "mode_%zu", k + 1);
        approximation_serialize(modes[k], name, s);
    }
}
