/* What callers may know about a filter, and what they may request besides the likelihood. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name;         /* in options, JSON and stored fits */
    const char *label;        /* completes "the ... filter" */
    const char *method;       /* the same, in a methods paragraph */
    size_t initial_particles; /* where tuning starts; 0 if is_exact */
    bool is_exact;            /* it has no noise and no particles */
    bool needs_validation;    /* its estimate can be too low while its variance is small */
    bool omits_process_noise; /* it runs the model's deterministic counterpart */
    bool accepts_zero_sd;     /* in an observation */
} filter_traits;

/* Each field that is not NULL is filled. None changes the estimate. */
typedef struct {
    double *row_loglik; /* rows; NaN after a collapse */
    double *row_ess;    /* rows: the effective number of particles; NaN without particles */
    double *path;       /* rows x states: one path, drawn by its final weight or by a smoother */
    /* rows x forecast_draws x columns: draws of each row given the rows before it. It needs the
     * settings of select_forecast_filter. */
    double *forecasts;
    size_t forecast_draws;
    text *fault;    /* the first invalid argument and the first limit reached, if any */
    text *collapse; /* if the estimate is 0: the row, its observations, and what was predicted */
} filter_details;
