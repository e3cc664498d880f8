/* The posterior of a few parameters by quadrature, for a likelihood without noise. */
#pragma once

#include "base/arena.h"
#include "target/target.h"

enum { GRID_MAX_DIMENSION = 3, GRID_MAX_CELLS = 3000000 };

typedef struct {
    sk_key key;
    size_t max_cells;
    /* The values at some draws from the posterior, which save the search for it; or none. */
    const double *const *starts;
    size_t start_count;
    double tolerance; /* for `error` below */
} grid_options;

/* A free parameter's density on its declared scale. It is empty where the parameter's bounds
 * depend on another. */
typedef struct {
    size_t count;
    const double *at, *density;
} grid_marginal;

typedef struct {
    arena memory;
    size_t cells;
    const double *mean, *sd; /* by value */
    double correlation[GRID_MAX_DIMENSION][GRID_MAX_DIMENSION];
    grid_marginal marginals[GRID_MAX_DIMENSION];
    double log_evidence;
    double edge_mass; /* the fraction in cells that have a neighbour outside the grid */
    /* The maximum change in the log evidence, or in a mean in units of its sd, when the spacing is
     * doubled. The result itself is normally far closer. */
    double error;
    bool accurate; /* `error` and `edge_mass` came within the tolerance before the cells ran out */
    /* The highest density, relative to the peak, next to a cell whose likelihood was lost to a
     * limit of skua's, and the values at that cell. 0 and NULL if there is none. */
    double unknown_density;
    const double *unknown_values;
} grid;

/* The target has from 1 to GRID_MAX_DIMENSION free parameters. */
MUST_CHECK bool grid_integrate(const target *t, const grid_options *options, grid *g,
                               skua_error *err);
void grid_free(grid *g);
