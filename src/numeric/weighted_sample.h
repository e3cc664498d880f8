/* Weighted points in bounded memory: when it is full, the light ones are thinned without bias. */
#pragma once

#include "base/arena.h"
#include "base/serializer.h"

enum { WEIGHTED_SAMPLE_CAPACITY = 4096 };

typedef struct {
    size_t dimension, count;
    double *points, *weights;
} weighted_sample;

void weighted_sample_init(weighted_sample *w, size_t dimension, arena *memory);

/* Ignores a weight of 0. */
void weighted_sample_add(weighted_sample *w, const double *point, double weight);
void weighted_sample_scale(weighted_sample *w, double factor);
double weighted_sample_get_total(const weighted_sample *w);

/* Kish's effective number of points. */
double weighted_sample_get_ess(const weighted_sample *w);

/* Thins to about `count` points. */
void weighted_sample_thin(weighted_sample *w, double count);

/* Adds the points of `source`, with weights that sum to `total` but are capped at `max_weight`. */
void weighted_sample_merge(weighted_sample *w, const weighted_sample *source, double total,
                           double max_weight);

static inline const double *weighted_sample_get_point(const weighted_sample *w, size_t index)
{
    return &w->points[index * w->dimension];
}

void weighted_sample_serialize(weighted_sample *w, const char *name, serializer *s);
