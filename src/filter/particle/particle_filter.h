/* The particle filter: bootstrap, or with a twisting function. */
#pragma once

#include "filter/core/definition.h"
#include "filter/core/particle_set.h"
#include "filter/particle/ancestry.h"
#include "filter/twisting/path_modes.h"

typedef struct {
    particle_set particles;
    buffer memory;
    size_t count;
    double *spare_states; /* where resampling copies the states */
    double *weight;       /* as last computed, including the twist if there is one */
    double *log_twist, *twisted_log_weight, *scratch;
    int32_t *ancestor;
    /* With several modes: each path's log density under each mode's approximation, as
     * PATH_MODES_MAX x stride, and where resampling copies that. */
    double *mode_scores, *spare_scores;

    /* The run in progress. */
    const path_modes *modes;
    size_t mode_index;
    const twisting_function *twisting;
    const filter_details *details;
    size_t row;
    bool is_resampled;       /* since the last move, so that `ancestor` is still to be applied */
    double weight_sum;       /* 0 while the weights are equal */
    double resampled_loglik; /* the log-likelihood up to the last resampling */

    /* For the details alone. */
    ancestry tree;
    particle_set observer;
    double cumulative_loglik;
} particle_filter;

particle_filter particle_filter_create(const ssm *s, const bound_kernel *e);
void particle_filter_free(particle_filter *p);
size_t particle_filter_get_bytes(const ssm *s, size_t count);

/* `modes` is NULL for the bootstrap filter, and `details` may be. Otherwise the run is twisted
 * towards mode `mode_index` and estimates that mode's part of the likelihood. */
MUST_CHECK bool particle_filter_run(particle_filter *p, const path_modes *modes, size_t mode_index,
                                    const likelihood_request *request,
                                    likelihood_estimate *estimate, const filter_details *details,
                                    skua_error *err);

/* Fills `weight` with the weights that resampling would use at this row, including the twist. */
sk_weight_totals particle_filter_weigh(const particle_filter *p, double *weight);

/* details.c. A row is recorded after its move and before its weights replace the last row's. */
MUST_CHECK bool details_record_row(particle_filter *p, const likelihood_request *request,
                                   skua_error *err);
void details_trace_path(particle_filter *p);
