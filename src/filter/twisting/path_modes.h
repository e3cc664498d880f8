/* The modes of the path's posterior, each with a normal approximation that twists a filter.
 *
 * Where the observations are not provably log-concave, Newton's method also starts from the data.
 * With several modes, the filter for mode k weighs each path by the balance heuristic
 * Z_k q_k / sum_j Z_j q_j, for the approximations q and their Laplace evidences Z. Those weights
 * sum to 1 on every path, so the filters' estimates add up to an unbiased one. */
#pragma once

#include "filter/twisting/row_search.h"

enum { PATH_MODES_MAX = 4 };

typedef struct {
    size_t count; /* 0 if no approximation was found */
    /* By decreasing evidence. The entry after the last mode is the workspace of the next search. */
    twisting_function twisting_functions[PATH_MODES_MAX + 1];
    double log_evidence[PATH_MODES_MAX + 1]; /* less a common constant */
    row_search search;
} path_modes;

void path_modes_init(path_modes *modes, const ssm *s);
void path_modes_free(path_modes *modes); /* accepts a zeroed one */
size_t path_modes_get_bytes(const ssm *s);

/* Depends only on its arguments and the data. `start_path` and `cost` are passed to twisting_fit.
 */
MUST_CHECK bool path_modes_find(path_modes *modes, const double *values, const double *start_path,
                                double *cost, skua_error *err);

/* The best mode's filter has all of `particles`, and the others fewer. */
size_t path_modes_allocate_particles(const path_modes *modes, size_t mode_index, size_t particles);

/* `scores` holds a run of the block's stride for each mode. Call this after the move's noise is
 * drawn, and before the move is made. */
void path_modes_score_move(const path_modes *modes, sk_call *block, size_t move, double *scores);

/* Applies the balance heuristic to the block's log weights, after its last move. */
void path_modes_weigh(const path_modes *modes, size_t mode_index, sk_call *block,
                      const double *scores);
