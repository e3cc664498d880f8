#include "numeric/mixture.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_gamma.h>
#include <stdlib.h>
#include <string.h>

#include "base/advice.h"
#include "numeric/cholesky.h"
#include "numeric/clusters.h"
#include "numeric/selection.h"
#include "numeric/sinh_arcsinh.h"

/* After the fitted components comes a wide one over all the points, for what they missed. */
static const double WIDE_WEIGHT = 0.04, WIDE_DF = 4;

typedef struct {
    double weight, df;
    double log_constant; /* with the weight */
} component;

struct mixture {
    size_t dimension, count; /* the count includes the wide component */
    component components[MIXTURE_MAX_COMPONENTS + 1];
    sinh_arcsinh
        transforms[MIXTURE_MAX_DIMENSION]; /* the components lie in the transformed coordinates */
    double log_scale;                      /* of all the transforms  */
    double numbers[]; /* the local factor and the center, then each component's center and factor */
};

static size_t get_offset(const mixture *m, size_t k)
{
    size_t d = m->dimension;
    return (k + 1) * (d + d * d);
}

static void set_component(mixture *m, size_t k, const normal_cluster *c, double weight, double df,
                          double scale)
{
    size_t d = m->dimension;
    double *center = &m->numbers[get_offset(m, k)];
    double *factor = center + d;
    memcpy(center, c->mean, d * sizeof *center);
    for (size_t i = 0; i < d * d; i++)
        factor[i] = scale * c->factor[i];
    double half = (double)d / 2;
    m->components[k] = (component){.weight = weight,
                                   .df = df,
                                   .log_constant = log(weight) + gsl_sf_lngamma(df / 2 + half) -
                                                   gsl_sf_lngamma(df / 2) - half * log(df * M_PI) -
                                                   cholesky_log_determinant(factor, d)};
}

/* Back-transforms the heaviest component's center, and to first order their mean covariance. */
static void set_local_covariance(mixture *m, const normal_cluster *parts, size_t count)
{
    size_t d = m->dimension;
    double *covariance = m->numbers;
    double heaviest = 0;
    memset(covariance, 0, d * d * sizeof *covariance);
    for (const normal_cluster *c = parts; c < parts + count; c++) {
        double stretch[MIXTURE_MAX_DIMENSION];
        for (size_t i = 0; i < d; i++) {
            double slope = 1;
            double x = sinh_arcsinh_invert(&m->transforms[i], c->mean[i]);
            sinh_arcsinh_apply(&m->transforms[i], x, &slope);
            stretch[i] = m->transforms[i].scale / slope;
            for (size_t j = 0; j <= i; j++)
                covariance[i * d + j] +=
                    c->weight * stretch[i] * stretch[j] * c->covariance[i * d + j];
            if (c->weight > heaviest)
                m->numbers[d * d + i] = x;
        }
        heaviest = fmax(heaviest, c->weight);
    }
    cholesky_decompose(covariance, d);
}

static void set_components(mixture *m, const normal_cluster *overall, const normal_cluster *parts,
                           size_t count)
{
    size_t d = m->dimension;
    /* A t with few degrees of freedom is ever less like a normal as dimensions are added. */
    double df = 6 + 2 * ceil((double)d / 2);
    m->count = count + 1;
    for (size_t k = 0; k < count; k++) {
        /* Too narrow a proposal costs far more than too wide a one, until dimensions add up. */
        double inflation = 1 + 1.5 * sqrt(fmin((double)d, 6) / (parts[k].ess + (double)d));
        set_component(m, k, &parts[k], (1 - WIDE_WEIGHT) * parts[k].weight, df,
                      sqrt(inflation * (df - 1) / df));
    }
    set_component(m, count, overall, WIDE_WEIGHT, WIDE_DF, 1 + 1 / sqrt((double)d + 1));
    set_local_covariance(m, parts, count);
}

typedef struct {
    sinh_arcsinh *transforms;
    weighted_points data; /* after them */
    normal_cluster overall;
    double fit; /* of one normal; -inf if the points have no variance */
} transformed_points;

static transformed_points transform_points(const weighted_points *data, sinh_arcsinh *transforms,
                                           arena *memory)
{
    size_t d = data->dimension;
    double *transformed = ARENA_NEW(memory, double, data->count *d);
    transformed_points v = {.transforms = transforms, .data = *data};
    if (!transformed)
        return (transformed_points){.fit = -INFINITY};
    v.data.points = transformed;
    for (size_t i = 0; i < data->count; i++) {
        double slope = 1;
        for (size_t j = 0; j < d; j++)
            transformed[i * d + j] =
                sinh_arcsinh_apply(&transforms[j], data->points[i * d + j], &slope);
        v.fit += data->weights[i] * log(slope);
    }
    normal_cluster overall = {0};
    bool has_variance = clusters_fit_one(&v.data, &overall, memory);
    v.overall = overall;
    v.fit = has_variance ? v.fit - cholesky_log_determinant(v.overall.factor, d) : -INFINITY;
    return v;
}

/* Each coordinate is deskewed on its own, which may bend a straight ridge, so both are tried. */
static transformed_points choose_transforms(const weighted_points *data, bool may_deskew,
                                            arena *memory)
{
    size_t d = data->dimension;
    sinh_arcsinh *skewed = ARENA_NEW(memory, sinh_arcsinh, d);
    sinh_arcsinh *linear = ARENA_NEW(memory, sinh_arcsinh, d);
    if (!skewed || !linear)
        return (transformed_points){.fit = -INFINITY};
    for (size_t j = 0; j < d; j++) {
        skewed[j] = sinh_arcsinh_fit(data->points + j, d, data->weights, data->count, data->ess);
        linear[j] = (sinh_arcsinh){skewed[j].center, skewed[j].scale, 1, 0};
    }
    transformed_points standardized = transform_points(data, linear, memory);
    if (!may_deskew)
        return standardized;
    transformed_points deskewed = transform_points(data, skewed, memory);
    return deskewed.fit > standardized.fit ? deskewed : standardized;
}

static bool fit_in_arena(mixture *m, const weighted_points *given, size_t max_components,
                         bool *is_fitted, arena *memory, skua_error *err)
{
    weighted_points data = *given;
    double *weights = ARENA_NEW(memory, double, data.count);
    if (!weights)
        return error_out_of_memory(err);
    double total = 0;
    for (size_t i = 0; i < data.count; i++)
        total += weights[i] = given->weights ? given->weights[i] : 1;
    for (size_t i = 0; i < data.count; i++)
        weights[i] /= total;
    data.weights = weights;
    transformed_points v = choose_transforms(&data, max_components > 1, memory);
    if (!v.transforms || v.fit == -INFINITY)
        return !memory->is_exhausted || error_out_of_memory(err);

    normal_cluster parts[MIXTURE_MAX_COMPONENTS];
    parts[0] = v.overall;
    size_t count = max_components > 1 ? clusters_fit(&v.data, max_components, parts, memory) : 1;
    if (memory->is_exhausted)
        return error_out_of_memory(err);
    *is_fitted = true;
    m->log_scale = 0;
    for (size_t j = 0; j < m->dimension; j++) {
        m->transforms[j] = v.transforms[j];
        m->log_scale += log(v.transforms[j].scale);
    }
    set_components(m, &v.overall, parts, count);
    return true;
}

bool mixture_fit(mixture *m, const weighted_points *data, size_t max_components, bool *is_fitted,
                 skua_error *err)
{
    arena memory = {0};
    *is_fitted = false;
    bool ok = data->count == 0 || fit_in_arena(m, data, max_components, is_fitted, &memory, err);
    arena_free(&memory);
    return ok;
}

void mixture_copy(mixture *to, const mixture *from)
{
    memcpy(to, from, sizeof *from + get_offset(from, from->count) * sizeof(double));
}

void mixture_reset(mixture *m, const double *center, const double *scales)
{
    size_t d = m->dimension;
    double *factor = m->numbers;
    double *mean = factor + d * d;
    memset(factor, 0, d * d * sizeof *factor);
    for (size_t i = 0; i < d; i++) {
        m->transforms[i] = SINH_ARCSINH_IDENTITY;
        factor[i * d + i] = scales ? scales[i] : 1;
        mean[i] = center ? center[i] : 0;
    }
    set_component(m, 0, &(normal_cluster){.mean = mean, .factor = factor}, 1, WIDE_DF, 1);
    m->count = 1;
    m->log_scale = 0;
}

mixture *mixture_new(size_t dimension, skua_error *err)
{
    if (dimension > MIXTURE_MAX_DIMENSION) {
        error_record(
            err, SKUA_ERR_MODEL,
            "the model has %zu free parameters, and the limit is %d; fix some with " OPTION(
                "set") "",
            dimension, MIXTURE_MAX_DIMENSION);
        return NULL;
    }
    mixture header = {.dimension = dimension};
    mixture *m =
        calloc(1, sizeof *m + get_offset(&header, MIXTURE_MAX_COMPONENTS + 1) * sizeof(double));
    if (!m) {
        error_out_of_memory(err);
        return NULL;
    }
    m->dimension = dimension;
    mixture_reset(m, NULL, NULL);
    return m;
}

void mixture_free(mixture *m)
{
    free(m);
}

/* For an even number of degrees of freedom. */
static double draw_chi_squared(rng *r, double df)
{
    if (df > 24)
        return gsl_ran_chisq(&r->gsl, df);
    double product = 1;
    for (int i = 0; i < (int)df / 2; i++)
        product *= rng_uniform(r);
    return -2 * log(product);
}

void mixture_draw(const mixture *m, double inflation, rng *r, double *point)
{
    size_t d = m->dimension;
    double weights[MIXTURE_MAX_COMPONENTS + 1];
    for (size_t k = 0; k < m->count; k++)
        weights[k] = m->components[k].weight;
    size_t k = select_index(weights, m->count, rng_uniform(r));
    const double *center = &m->numbers[get_offset(m, k)];
    double scale = inflation * sqrt(m->components[k].df / draw_chi_squared(r, m->components[k].df));
    for (size_t i = 0; i < d; i++)
        point[i] = rng_normal(r);
    cholesky_multiply(center + d, d, point);
    for (size_t i = 0; i < d; i++)
        point[i] = sinh_arcsinh_invert(&m->transforms[i], center[i] + scale * point[i]);
}

double mixture_log_density(const mixture *m, double inflation, const double *point)
{
    double precision = 1 / (inflation * inflation);
    size_t d = m->dimension;
    double whitened[MIXTURE_MAX_DIMENSION];
    double terms[MIXTURE_MAX_COMPONENTS + 1];
    double transformed[MIXTURE_MAX_DIMENSION];
    double slope = 1;
    for (size_t i = 0; i < d; i++)
        transformed[i] = sinh_arcsinh_apply(&m->transforms[i], point[i], &slope);
    double top = -GSL_DBL_MAX;
    for (size_t k = 0; k < m->count; k++) {
        const component *c = &m->components[k];
        const double *center = &m->numbers[get_offset(m, k)];
        double squares = precision * cholesky_whiten(center + d, d, transformed, center, whitened);
        terms[k] = c->log_constant - (c->df + (double)d) / 2 * log(1 + squares / c->df);
        top = GSL_MAX(top, terms[k]);
    }
    double sum = 0;
    for (size_t k = 0; k < m->count; k++)
        sum += exp(terms[k] - top);
    double log_density = top + log(sum * slope) - m->log_scale;
    if (inflation != 1)
        log_density -= (double)d * log(inflation);
    /* A vague prior gives points so far out that their squares overflow. */
    return isnan(log_density) ? -INFINITY : log_density;
}

size_t mixture_count_components(const mixture *m)
{
    return GSL_MAX(m->count - 1, 1);
}

const double *mixture_get_center(const mixture *m)
{
    return &m->numbers[m->dimension * m->dimension];
}

const double *mixture_get_cholesky(const mixture *m)
{
    return m->numbers;
}

#define COLUMN(items, field, item_count)                                                           \
    ((strided_array){&(items)->field, item_count, 1, sizeof *(items), false})

void mixture_serialize(mixture *m, serializer *s)
{
    size_t d = m->dimension, stride = (d + d * d) * sizeof(double);
    serialize_size(s, "component_count", &m->count);
    if (!serializer_require(s, m->count > 0 && m->count <= MIXTURE_MAX_COMPONENTS + 1))
        return;
    SERIALIZE_FIELD(s, m, log_scale);
    serialize_array(s, "transform_centers", COLUMN(m->transforms, center, d));
    serialize_array(s, "transform_scales", COLUMN(m->transforms, scale, d));
    serialize_array(s, "cosh_skews", COLUMN(m->transforms, cosh_skew, d));
    serialize_array(s, "sinh_skews", COLUMN(m->transforms, sinh_skew, d));
    serialize_array(s, "weights", COLUMN(m->components, weight, m->count));
    serialize_array(s, "degrees_of_freedom", COLUMN(m->components, df, m->count));
    serialize_array(s, "log_constants", COLUMN(m->components, log_constant, m->count));
    double *centers = &m->numbers[get_offset(m, 0)];
    serialize_array(s, "centers", (strided_array){centers, m->count, d, stride, false});
    serialize_array(s, "factors", (strided_array){centers + d, m->count, d * d, stride, false});
    serialize_doubles(s, "local_factor", m->numbers, d * d);
    serialize_doubles(s, "local_center", m->numbers + d * d, d);
}
