/* The modes of a posterior whose likelihood has no noise, in the prior's coordinates. */
#pragma once

#include "analysis/grid.h"
#include "target/point_evaluator.h"

enum { MODES_MAX = 16 };

/* Evaluates the prior and the likelihood at the coordinates of the first `count` trials. */
MUST_CHECK bool modes_evaluate_trials(point_evaluator *e, size_t count, skua_error *err);

typedef struct {
    size_t count;
    double point[MODES_MAX][GRID_MAX_DIMENSION]; /* the highest first; some may coincide */
    /* Along each axis, the minimum sd of any of them when the other coordinates are fixed. */
    double scale[GRID_MAX_DIMENSION];
} grid_modes;

/* Leaves out those whose log density is more than `max_log_drop` below the highest. */
MUST_CHECK bool modes_find(point_evaluator *e, const grid_options *options, double max_log_drop,
                           grid_modes *found, skua_error *err);
