/* An algorithm that draws from a posterior, in steps that its caller drives.
 *
 * The draws depend on the target, the options and the key, and never on threads, the clock, or
 * where the run was saved and loaded. GSL's error handler must be off. */
#pragma once

#include "infer/diagnostics/verdict.h"

typedef struct {
    sk_key key;
    size_t chains;
    double ess;            /* the bulk ESS at which to stop */
    size_t max_iterations; /* for each chain, after warm-up */
    size_t iterations;     /* if not 0, exactly this many instead */
    bool has_warmup;
    size_t warmup; /* with has_warmup, exactly this many adapting iterations for each chain */
    sampler_proposal proposal;
    const double *covariance; /* PROPOSAL_FIXED: dimension x dimension, on the declared scale */
    const double *init;       /* for each parameter a start or NaN; or NULL */
    bool inexact_refresh;
    size_t keep; /* at least this many draws are retained, once there are so many */
} sampler_options;

/* The draws of one step, valid until the next. Warm-up gives none. */
typedef struct {
    bool discard;              /* the run went back to warm-up: discard all earlier draws */
    size_t first, count;       /* iterations, from 0; the same for every chain */
    const sampler_draw *draws; /* chains x count */
    filter_settings settings;  /* the same for all draws that are not discarded */
} sampler_slice;

typedef enum {
    SAMPLER_SEARCHING, /* for the posterior and its modes */
    SAMPLER_TUNING,    /* the estimator */
    SAMPLER_ADAPTING,  /* the proposal */
    SAMPLER_SAMPLING,
    SAMPLER_DONE
} sampler_phase;

typedef struct {
    sampler_phase phase;
    size_t iterations;  /* for each chain: drawn, or in warm-up so far */
    size_t evaluations; /* of the likelihood, in all */
    /* The time left is cost_left times the time that a unit has been taking. It is NaN until the
     * chains' efficiency has been measured. */
    double cost_done, cost_left;
    size_t particles;   /* 0 for an exact likelihood */
    double best_loglik; /* among the current points; -inf until a start is found */
    double ess, rhat;   /* the worst, at the last test; NaN before it */
} sampler_progress;

typedef struct sampler sampler;

typedef struct {
    /* Does a little work: one batch of likelihoods, or a few. After a failure, an interrupted
     * likelihood included, the state is as it was and can be saved. When no starting point is found
     * the code is SKUA_ERR_FAILED, and the draws' POINT_ZERO is an example. */
    bool (*step)(sampler *s, sampler_slice *slice, skua_error *err);
    sampler_progress (*get_progress)(const sampler *s); /* cheap */
    /* With their diagnostics. Valid until the next step or load. */
    const draw_set *(*get_draws)(const sampler *s);
    void (*save_state)(const sampler *s, serializer *output);
    /* Into a new sampler with the same target and options. Only the goal may differ, and a finished
     * run then goes on if it asks for more. If the input is corrupt, the sampler can only be freed.
     */
    void (*load_state)(sampler *s, serializer *input);
    void (*free)(sampler *s);
} algorithm_ops;

/* The first field of each algorithm's own struct. */
struct sampler {
    const algorithm_ops *ops;
};
