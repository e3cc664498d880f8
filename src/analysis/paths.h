/* Paths of the hidden states, drawn jointly with the parameters. */
#pragma once

#include "analysis/posterior.h"

enum { PATHS_PER_ESS = 11 };

typedef struct {
    double *states;  /* the caller's: count x rows x states */
    double *row_ess; /* the caller's, or NULL: rows for the first of each PATHS_PER_ESS paths */
    /* Paths for which the accepted filter could not be repeated bit for bit, as after a move to
     * a CPU of another vector width. They come from a far larger filter, and are only nearly exact.
     */
    size_t approximate;
} path_set;

/* Repeats the filter run that each draw accepted, and traces one of its particles. `stage` is
 * as for posterior_run_parallel. */
MUST_CHECK bool paths_rebuild(const posterior *p, posterior_range range, const char *stage,
                              path_set *paths, skua_error *err);
