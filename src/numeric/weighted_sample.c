#include "numeric/weighted_sample.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

void weighted_sample_init(weighted_sample *w, size_t dimension, arena *memory)
{
    *w = (weighted_sample){.dimension = dimension,
                           .points = ARENA_NEW(memory, double, WEIGHTED_SAMPLE_CAPACITY *dimension),
                           .weights = ARENA_NEW(memory, double, WEIGHTED_SAMPLE_CAPACITY)};
}

void weighted_sample_add(weighted_sample *w, const double *point, double weight)
{
    if (!(weight > 0))
        return;
    if (w->count == WEIGHTED_SAMPLE_CAPACITY)
        weighted_sample_thin(w, 0.6 * WEIGHTED_SAMPLE_CAPACITY);
    if (w->count == WEIGHTED_SAMPLE_CAPACITY)
        return;
    memcpy(&w->points[w->count * w->dimension], point, w->dimension * sizeof *point);
    w->weights[w->count++] = weight;
}

void weighted_sample_scale(weighted_sample *w, double factor)
{
    for (size_t i = 0; i < w->count; i++)
        w->weights[i] *= factor;
}

double weighted_sample_get_total(const weighted_sample *w)
{
    double total = 0;
    for (size_t i = 0; i < w->count; i++)
        total += w->weights[i];
    return total;
}

double weighted_sample_get_ess(const weighted_sample *w)
{
    double total = weighted_sample_get_total(w);
    double squares = 0;
    for (size_t i = 0; i < w->count; i++)
        squares += (w->weights[i] / total) * (w->weights[i] / total);
    return squares > 0 ? 1 / squares : 0;
}

void weighted_sample_thin(weighted_sample *w, double count)
{
    if ((double)w->count <= count)
        return;
    double min_weight = weighted_sample_get_total(w) / count;
    size_t retained = 0;
    /* The golden sequence is even, yet cannot fall in step with the order of the chains. */
    uint64_t golden = 0;
    memcpy(&golden, &min_weight, sizeof golden);
    for (size_t i = 0; i < w->count; i++) {
        golden += 0x9E3779B97F4A7C15U;
        if (w->weights[i] <= min_weight * 0x1p-64 * (double)golden)
            continue;
        memmove(&w->points[retained * w->dimension], &w->points[i * w->dimension],
                w->dimension * sizeof *w->points);
        w->weights[retained++] = fmax(w->weights[i], min_weight);
    }
    w->count = retained;
}

void weighted_sample_merge(weighted_sample *w, const weighted_sample *source, double total,
                           double max_weight)
{
    double scale = total / weighted_sample_get_total(source);
    for (size_t i = 0; total > 0 && i < source->count; i++)
        weighted_sample_add(w, &source->points[i * w->dimension],
                            fmin(scale * source->weights[i], max_weight));
}

void weighted_sample_serialize(weighted_sample *w, const char *name, serializer *s)
{
    serializer_open_group(s, name);
    SERIALIZE_FIELD(s, w, count);
    if (serializer_require(s, w->count <= WEIGHTED_SAMPLE_CAPACITY)) {
        serialize_doubles(s, "points", w->points, w->count * w->dimension);
        serialize_doubles(s, "weights", w->weights, w->count);
    }
    serializer_close_group(s);
}
