/* skua tune: the noise and the efficiency against the number of particles. */
#include "infer/algorithms/particle_curve.h"

#include <math.h>

#include "api/engine.h"
#include "api/summary.h"
#include "filter/selection.h"
#include "report/text/commands.h"
#include "report/text/progress.h"
#include <assert.h>

static json_t *encode_curve(const particle_curve *curve)
{
    json_t *levels = json_array();
    for (const particle_curve_level *l = curve->levels; l < curve->levels + curve->level_count; l++)
        levels = document_append(
            levels,
            json_pack("{sIsosososososo}", "particles", (json_int_t)l->particles, "sd",
                      encode_number(l->sd), "sd_se", encode_number(l->sd_se), "sd_dispersed",
                      encode_number(l->sd_dispersed), "sd_worst", encode_number(l->sd_worst),
                      "zero_share", encode_number(l->zero_fraction), "efficiency",
                      encode_number(l->efficiency)));
    return levels;
}

static void set_result(const skua_job *job, const estimator_set *estimators,
                       const particle_curve *curve, const double *point, skua_result *result)
{
    const estimator *e = engine_find_estimator(estimators, curve->chosen.kind);
    assert(e);
    engine_set_estimator_fields(job, e, curve->chosen.particles, result);
    result_set(result, "at", summary_encode_point(&job->problem, point, false));
    result_set(result, "curve", encode_curve(curve));
    result_set(result, "seed", json_integer((json_int_t)job->seed));
    describe_tuning(result->object, job->options.target_sd, &result->text);
}

typedef struct {
    skua_job *job;
    likelihood_evaluator inner;
    size_t filter_count;
} tune_progress_evaluator;

static bool evaluate_with_progress(void *context, size_t count, const likelihood_request *requests,
                                   likelihood_estimate *estimates, skua_error *err)
{
    tune_progress_evaluator *w = context;
    text detail = {0};
    if (count && job_is_progress_due(w->job, "tuning"))
        describe_tuning_progress(w->filter_count, requests->settings.particles, &detail);
    skua_progress progress = {"tuning", detail.length ? detail.chars : "", NAN, NAN, NULL};
    bool ok = job_report_progress(w->job, &progress, err);
    text_free(&detail);
    w->filter_count += count;
    return ok && w->inner.evaluate(w->inner.context, count, requests, estimates, err);
}

static bool run_tune(skua_job *job, const void *unused, skua_result *result, skua_error *err)
{
    (void)unused;
    if (!job_load(job, JOB_DATA, err))
        return false;
    /* An exact filter has no curve, so show the bootstrap filter's. */
    options requested = job->options;
    if (requested.filter == SKUA_FILTER_AUTO && !job->estimator.loglik &&
        select_exact_filter(job->problem.model, NULL) != SKUA_FILTER_AUTO) {
        requested.filter = SKUA_FILTER_BOOTSTRAP;
        result_warn(result, "exact-filter", false,
                    "the Kalman filter is exact for this model, so `fit` needs no particles; this "
                    "curve is the bootstrap filter's");
    }
    double *point = ARENA_NEW(&result->memory, double, job->problem.model->value_count + 1);
    likelihood_engine e = {0};
    particle_curve curve;
    bool ok = (point || error_out_of_memory(err)) &&
              engine_start(&e, job, &job->problem, &requested, err);
    tune_progress_evaluator wrapper = {job, e.target.likelihood, 0};
    e.target.likelihood = (likelihood_evaluator){&wrapper, evaluate_with_progress};
    ok = ok && particle_curve_compute(&e.target, job_derive_key(job->seed, KEY_TUNE),
                                      requested.target_sd, &curve, point, err);
    if (ok)
        set_result(job, &e.target.estimators, &curve, point, result);
    engine_stop(&e);
    problem_warn(&job->problem, result);
    return ok;
}

skua_result *skua_tune(skua_job *job, skua_error *err)
{
    return job_run(job, "tune", run_tune, NULL, err);
}
