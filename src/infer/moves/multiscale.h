/* A step in a few coordinates, of any length from a part of the prior's spread down to a narrow
 * mode's. It needs no knowledge of the place that it starts from, so it can climb modes that
 * nothing fits. */
#pragma once

#include "infer/moves/move.h"
#include "target/approximation.h"

typedef struct {
    move base;
    double log_max_scales[MIXTURE_MAX_DIMENSION], log_min_scales[MIXTURE_MAX_DIMENSION];
    double max_depth; /* the fraction of that range in use, from the longest steps down */
} multiscale_move;

/* The smallest scales are below those of the known posterior. Overwrites `values`. */
void multiscale_init(multiscale_move *m, const approximation *known, double max_depth,
                     double *values);

/* The centre and the width of each coordinate's interquartile range under the prior. A range that
 * is empty or infinite has width 1. Overwrites `values`. */
void get_prior_ranges(const prior *p, double *centers, double *widths, double *values);
