/* The sampling loop that `fit` and `resume` share. */
#pragma once

#include "api/fit.h"

/* Set `job` and `start_time`, and zero the rest. */
typedef struct {
    skua_job *job;
    double start_time; /* by clock_get_seconds */
    fit fit;
    chain_writer *writer; /* NULL until the directory belongs to this fit */
    double next_checkpoint_time;
} sampling_session;

void sampling_free(sampling_session *s);

/* Replaces the directory's contents with the inputs, checkpoint and manifest of this fit. */
MUST_CHECK bool sampling_claim_directory(sampling_session *s, skua_error *err);

/* Opens the chain files, truncated to the fit's offsets. */
MUST_CHECK bool sampling_open_chains(sampling_session *s, skua_error *err);

bool sampling_is_done(const fit *f);

/* Samples until the fit is done or the time limit is reached, then writes the outputs. */
MUST_CHECK bool sampling_run(sampling_session *s, skua_result *result, skua_error *err);
