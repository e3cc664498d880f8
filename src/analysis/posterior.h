/* The input of every analysis: a draw set, with its model and target. */
#pragma once

#include "filter/filter.h"
#include "filter/simulate.h"
#include "infer/sampler.h"

/* Everything is borrowed. */
typedef struct {
    const ssm *model;
    const target *target;
    const draw_set *draw_set;         /* it has at least one iteration */
    sk_key key;                       /* from which each analysis takes its own noise */
    const sampler_summary *summaries; /* of all the draws, by value */

    /* Called on the caller's thread, or NULL. It returns false, and fills err, to stop. */
    bool (*progress)(void *context, const char *stage, double fraction, skua_error *err);
    void *context;
} posterior;

typedef enum {
    NOISE_PATHS = 1,
    NOISE_FROM_INITIAL,
    NOISE_FROM_FITTED,
    NOISE_FROM_PREVIOUS,
    NOISE_DEVIANCE,
    NOISE_EVIDENCE,
    NOISE_CURVE
} posterior_noise;

/* Part of a sample of `total` draws that is evenly spaced over chains and iterations. It repeats
 * draws only if `total` exceeds the number retained. */
typedef struct {
    size_t total, first, count;
} posterior_range;

/* The index among the retained draws of the sample's draw i. */
size_t posterior_get_draw_index(const posterior *p, size_t total, size_t i);

bool posterior_is_noisy(const posterior *p);
MUST_CHECK bool posterior_report_progress(const posterior *p, const char *stage, double fraction,
                                          skua_error *err);

/* pool_run on the posterior's threads, with progress if `stage` is not NULL. */
MUST_CHECK bool posterior_run_parallel(const posterior *p, const char *stage, size_t count,
                                       pool_task *task, void *context, skua_error *err);
