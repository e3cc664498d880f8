/* Where a command's likelihoods come from: a filter or the caller's estimator, on the job's
 * threads and machines. */
#pragma once

#include "api/job.h"
#include "cluster/distributed_evaluator.h"
#include "infer/sampler.h"
#include "likelihood/threaded.h"

/* A zeroed one is stopped. It must stay where it is started, and be stopped within the command. */
typedef struct {
    target target;
    skua_job *job;
    const problem *problem;
    threaded_evaluator *threaded;
    distributed_evaluator *distributed; /* NULL on one machine */
} likelihood_engine;

/* The filters that the options allow, compiled. */
MUST_CHECK bool engine_select_filter(const skua_job *job, const problem *p, const options *o,
                                     estimator_set *estimators, skua_error *err);

MUST_CHECK bool engine_start(likelihood_engine *e, skua_job *job, const problem *p,
                             const options *o, skua_error *err);

/* Makes `kind` available even if today's `auto` does not select it, as a stored fit's draws need.
 */
MUST_CHECK bool engine_pin_filter(likelihood_engine *e, const options *o, skua_filter kind,
                                  skua_error *err);
void engine_stop(likelihood_engine *e);

/* How many likelihoods it works on at once. */
size_t engine_get_concurrency(const likelihood_engine *e);

/* Refuses a filter that cannot fit in memory. */
MUST_CHECK bool engine_check_particles(const problem *p, const filter_settings *settings,
                                       size_t workspaces, skua_error *err);

/* NULL if the set has no estimator of that kind. */
const estimator *engine_find_estimator(const estimator_set *set, skua_filter kind);

/* Sets "filter", which is "estimator" for the caller's own, and "particles", null if it is exact.
 */
void engine_set_estimator_fields(const skua_job *job, const estimator *e, size_t particles,
                                 skua_result *result);

/* Runs a request again to append what went wrong in it: a collapse, an invalid argument, or both.
 */
MUST_CHECK bool engine_explain(const skua_job *job, problem *p, const likelihood_request *request,
                               text *collapse, text *fault, skua_error *err);

/* Adds to the sampler's error the row and the observation at fault. */
void engine_explain_no_start(const skua_job *job, problem *p, const draw_set *draws,
                             skua_error *err);
