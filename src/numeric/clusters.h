/* Fits a mixture of normal distributions to weighted points, by splitting clusters and EM. */
#pragma once

#include "base/arena.h"

typedef struct {
    double weight;
    double ess; /* the number of independent points behind it */
    double *mean, *covariance, *factor;
} normal_cluster;

typedef struct {
    const double *points, *weights; /* the weights sum to 1 */
    size_t count, dimension;
    double ess;
} weighted_points;

/* The points' own mean and covariance. False if they have no variance, or memory runs out. */
bool clusters_fit_one(const weighted_points *data, normal_cluster *overall, arena *memory);

/* Fills `parts` with up to `max_count` clusters, for points that have variance. Returns their
 * number, or 0 if memory runs out. */
size_t clusters_fit(const weighted_points *data, size_t max_count, normal_cluster *parts,
                    arena *memory);
