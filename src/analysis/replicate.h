/* New data from a fitted model: replicates, forecasts and scenarios. */
#pragma once

#include "analysis/posterior.h"

typedef enum {
    FROM_INITIAL,  /* a new path from the initial state */
    FROM_FITTED,   /* the fitted path, which continues into any future rows */
    FROM_PREVIOUS, /* each row given the rows before it; no states, scenario or future */
    FROM_COUNT
} replicate_source;

const char *replicates_get_source_name(replicate_source from); /* initial, fitted or previous */

/* This many successive replicates FROM_PREVIOUS share a filter, and its parameters. Their ranges
 * must start at a multiple of it. */
enum { REPLICATE_GROUP = 20 };

/* A model to predict with in place of the fitted one. Its plan has the fit's rows, then any future
 * ones. FROM_FITTED needs it to have the fit's states. */
typedef struct {
    const ssm *model;
    /* By its parameters: the slot of the fit's value, or SCENARIO_GIVEN and the value to give. */
    const size_t *fitted_slot;
    const double *given;
    const bool *state_is_set; /* these two are as in `simulation` */
    const double *new_states;
} scenario;

#define SCENARIO_GIVEN SIZE_MAX

typedef struct {
    replicate_source from;
    const scenario *scenario; /* or NULL */
    const double *paths;      /* FROM_FITTED: paths_rebuild's, for the same range */
    double *states;           /* count x rows x states, or NULL */
    double *observations;     /* count x rows x columns; NaN where a cell cannot be drawn */
    size_t faults;            /* grows by the replicates that met an invalid argument */
    text first_fault;         /* the caller frees it */
} replicates;

/* The index among the retained draws of replicate i's parameters. */
size_t replicates_get_draw_index(const posterior *p, replicate_source from, size_t total, size_t i);

/* `stage` is as for posterior_run_parallel. */
MUST_CHECK bool replicates_draw(const posterior *p, posterior_range range, const char *stage,
                                replicates *job, skua_error *err);
