/* All that a run leaves for analysis: its draws, how they were made, and what its checks found.
 * It is stored for good, and loads without the algorithm that made it. */
#pragma once

#include "infer/diagnostics/missed_mass.h"
#include "infer/diagnostics/monitor.h"

enum { MAX_NOISE_RUNS = 256, MAX_CHAIN_COUNT = 256 };

typedef enum { PROPOSAL_AUTO, PROPOSAL_RAM, PROPOSAL_FIXED } sampler_proposal;

typedef enum {
    RUN_WARMING_UP,
    RUN_SAMPLING,
    RUN_FINISHED,
    RUN_INFEASIBLE /* warm-up stopped: the likelihood is too noisy at any affordable count */
} run_status;

typedef enum { RESTART_NONE, RESTART_FOR_NOISE, RESTART_FOR_PROPOSAL } restart_cause;

typedef enum {
    MODES_AGREE,
    MODES_SEPARATED, /* the chains mix well, but not with each other */
    MODES_UNVISITED, /* warm-up found one that no chain reached */
    MODES_UNSETTLED  /* independent searches kept finding different ones */
} modes_finding;

/* They are stored in this order. */
typedef enum {
    POINT_CENTER,      /* where the noise was measured */
    POINT_MISSED_MASS, /* where most mass may be missed */
    POINT_STUCK,       /* where a chain stayed longest */
    POINT_BEST,        /* the best current point, while there are no draws */
    POINT_MODE,        /* in the mode of the finding */
    POINT_UNKNOWN,     /* where a limit of ours hides the likelihood, beside the posterior */
    POINT_ZERO,        /* an estimate of 0 in the search for a start */
    DIAGNOSTIC_POINT_COUNT
} diagnostic_point;

/* When to stop. */
typedef struct {
    double ess;            /* the bulk ESS of every parameter */
    size_t max_iterations; /* for each chain, after warm-up */
    size_t iterations;     /* if not 0, exactly this many instead */
} sampling_goal;

/* Why the last draws were discarded. */
typedef struct {
    size_t count;
    restart_cause cause;
    size_t rejection_run;
    double overestimate; /* of the log-likelihood where that run was */
} restart_record;

typedef struct {
    run_status status;
    sampling_goal goal;
    sampler_proposal proposal;
    bool refreshes; /* the inexact sampler */
    size_t estimator_index, particles;
    double noise_level;           /* from the last pilot, or 0 */
    double independence_fraction; /* of the moves; the rest are random-walk */
    double warmup_acceptance;
    size_t warmup_iterations, evaluations;
    restart_record restart;
} run_record;

typedef struct {
    size_t noise_count;
    double noise[MAX_NOISE_RUNS]; /* log-likelihoods at POINT_CENTER */
    missed_mass_finding missed_mass;
    modes_finding modes;
    bool failed_validation, has_unknown_neighbor, has_best_point, has_zero_point;
    bool has_changed_likelihood; /* this version does not reproduce the stored estimates */
} run_findings;

typedef struct {
    arena memory;
    const target *target;
    size_t chain_count, iterations; /* for each chain */

    /* Evenly spaced draws: member i is from chain i % chain_count, at iteration
     * i / chain_count * stride. The stride doubles whenever they fill the capacity. */
    population retained;
    size_t stride;

    size_t *slots; /* of the values that are summarised, free parameters first */
    size_t slot_count, monitor_capacity;
    monitor *monitor;

    double accepted_count, lost_weight_sum, unknown_weight_sum, log_target_sum;
    size_t *run_lengths; /* the iterations that each chain has been at its point */
    size_t max_run_length;

    run_record run;
    run_findings findings;
    population points; /* by diagnostic_point */
} draw_set;

/* Borrows the target. Once there are so many draws, at least `min_retained` are retained. */
MUST_CHECK draw_set *draw_set_new(const target *t, size_t chain_count, size_t min_retained,
                                  skua_error *err);
void draw_set_free(draw_set *d); /* accepts NULL */
size_t draw_set_get_max_bytes(const prior *p, size_t chain_count, size_t min_retained);

/* Discards the draws, and keeps the record and the findings. */
void draw_set_clear(draw_set *d);

/* Appends `length` iterations. Chain c starts at trial c * (length + 1), and is at trial
 * visited[c * length + i] after iteration i. Fills `draws`, chains x length. */
void draw_set_append(draw_set *d, const population *trials, const size_t *visited, size_t length,
                     sampler_draw *draws);

sampler_draw draw_set_get_draw(const draw_set *d, size_t index);
const estimator *draw_set_get_estimator(const draw_set *d);
filter_settings draw_set_get_settings(const draw_set *d);

static inline const double *draw_set_get_point(const draw_set *d, diagnostic_point point)
{
    return get_member_values(&d->points, point);
}

void draw_set_save(const draw_set *d, serializer *s);

/* NULL if the input is corrupt or memory runs out, either of which `s` then says. */
draw_set *draw_set_load(const target *t, serializer *s);
