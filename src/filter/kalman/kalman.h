/* The exact likelihood of a linear Gaussian model, and draws of its path. */
#pragma once

#include "filter/core/definition.h"
#include "filter/gaussian/factored.h"
#include "filter/gaussian/linearization.h"

/* A column, or its logarithm, is mean + loadings'x + sd e. */
typedef struct {
    double mean, sd;
    enum { COLUMN_ABSENT = -1, COLUMN_IDENTITY, COLUMN_LOGGED, COLUMN_UNDEFINED } form;
    double *loadings;
} observation_distribution;

/* What the smoother stores from a run on perturbed data. */
typedef struct {
    buffer memory;
    double *noise;    /* moves x max_noise_count */
    double *errors;   /* rows x columns: each cell's perturbation, then its innovation / variance */
    double *gains;    /* rows x columns x states, over the variance */
    double *filtered; /* by row: the mean, U and D */
    particle_set replay;
} kalman_history;

typedef struct {
    linearization linearization;
    buffer memory;
    factored_normal distribution;
    double *gain, *workspace;
    observation_distribution *columns;
    bool has_constant_columns; /* `columns` is valid for every row */
    kalman_history history;
} kalman;

/* For the smoother. The first is false if an argument was invalid. */
bool kalman_load_columns(kalman *k, size_t row);
void kalman_record_history(kalman *k);

/* smoother.c: call it after a run that gave a likelihood above 0. */
MUST_CHECK bool kalman_draw_path(kalman *k, const likelihood_request *request, double *path,
                                 skua_error *err);
