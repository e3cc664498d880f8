/* Builds a likelihood evaluator: estimator, then thread pool, then cluster. */
#include "api/engine.h"

#include <math.h>
#include <stdlib.h>

#include "api/problem_message.h"
#include "base/memory_limit.h"
#include "base/system.h"
#include "filter/selection.h"

static void *open_estimator(void *context, skua_error *err)
{
    (void)err;
    return context;
}

static void close_estimator(void *workspace)
{
    (void)workspace;
}

static bool run_estimator(void *workspace, const likelihood_request *request,
                          likelihood_estimate *estimate, skua_error *err)
{
    /* Its true cost is unknown, and the clock may not decide. This is a bootstrap filter's. */
    const double cost_per_particle = 1000;
    const likelihood_engine *e = workspace;
    const skua_estimator *external = &e->job->estimator;
    size_t particles = external->exact ? 1 : request->settings.particles;
    double loglik = NAN;
    if (!job_poll_progress(e->job, err))
        return false;
    if (!external->loglik(external->context, request->values, particles, request->key.word[0],
                          &loglik))
        return error_set(err, SKUA_ERR_FAILED, "the estimator failed");
    if (e->problem->model->extra_loglik)
        loglik += request->values[e->problem->model->extra_loglik->slot];
    bool invalid = !(loglik < INFINITY);
    *estimate = (likelihood_estimate){.loglik = invalid ? -INFINITY : loglik,
                                      .lost_weight = invalid,
                                      .cost = cost_per_particle * (double)particles};
    return true;
}

typedef struct {
    skua_job *job;
    filter *filter;
} polling_filter;

static void close_filter(void *workspace)
{
    polling_filter *f = workspace;
    filter_free(f->filter);
    free(f);
}

static void *open_filter(void *context, skua_error *err)
{
    const likelihood_engine *e = context;
    polling_filter *f = malloc(sizeof *f);
    if (!f) {
        error_out_of_memory(err);
        return NULL;
    }
    *f = (polling_filter){e->job, filter_new(e->problem->ssm, err)};
    if (f->filter)
        return f;
    free(f);
    return NULL;
}

static bool run_filter(void *workspace, const likelihood_request *request,
                       likelihood_estimate *estimate, skua_error *err)
{
    /* The cost above which reading the clock is negligible. */
    const double min_polling_cost = 1e5;
    const polling_filter *f = workspace;
    return filter_run(f->filter, request, estimate, NULL, err) &&
           (estimate->cost < min_polling_cost || job_poll_progress(f->job, err));
}

bool engine_select_filter(const skua_job *job, const problem *p, const options *o,
                          estimator_set *estimators, skua_error *err)
{
    filter_settings requested = options_get_filter_settings(o);
    if (o->deterministic)
        requested.kind = SKUA_FILTER_DETERMINISTIC;
    /* Refreshing demonstrates the effect of noise, which the other filters nearly remove. */
    if (o->inexact_refresh && requested.kind == SKUA_FILTER_AUTO)
        requested.kind = SKUA_FILTER_BOOTSTRAP;
    if (job->estimator.loglik) {
        *estimators = list_external_estimators(requested, job->estimator.exact);
    } else if (!select_estimators(p->ssm, requested, estimators, err)) {
        return false;
    }
    estimators->target_sd = o->target_sd;
    return true;
}

bool engine_check_particles(const problem *p, const filter_settings *settings, size_t workspaces,
                            skua_error *err)
{
    return memory_check((double)workspaces * (double)filter_get_bytes(p->ssm, settings),
                        "the filter", "use fewer " OPTION("particles") " or " OPTION("threads"),
                        err);
}

/* Refuses a particle number that cannot fit, and keeps tuning to those that can. */
static bool bound_particles(const problem *p, size_t workspaces, estimator_set *estimators,
                            skua_error *err)
{
    filter_settings settings = estimators->items[0].settings;
    if (!p->plan || estimators->items[0].is_exact)
        return true;
    if (estimators->fixed_particles)
        return engine_check_particles(p, &settings, workspaces, err);
    double max_bytes = system_get_memory_limit() / 2 / (double)workspaces;
    settings.particles = estimators->max_particles;
    while (settings.particles > 1 && (double)filter_get_bytes(p->ssm, &settings) > max_bytes)
        settings.particles /= 2;
    limit_particles(estimators, settings.particles);
    return true;
}

static bool set_estimators(likelihood_engine *e, const options *o, skua_error *err)
{
    size_t workspaces = pool_get_thread_count(e->target.threads);
    if (o->runs && o->runs < workspaces)
        workspaces = o->runs;
    return engine_select_filter(e->job, e->problem, o, &e->target.estimators, err) &&
           bound_particles(e->problem, workspaces, &e->target.estimators, err);
}

bool engine_pin_filter(likelihood_engine *e, const options *o, skua_filter kind, skua_error *err)
{
    options pinned = *o;
    pinned.filter = kind;
    return engine_find_estimator(&e->target.estimators, kind) || set_estimators(e, &pinned, err);
}

static bool distribute_evaluator(likelihood_engine *e, const options *o, skua_error *err)
{
    options sent = *o;
    sent.given[OPTION_THREADS] = e->job->options.given[OPTION_THREADS];
    text message = {0};
    problem_message_encode(&message, e->problem->inputs, &sent);
    local_evaluator local = {e->target.likelihood, pool_get_thread_count(e->target.threads),
                             e->problem->model->value_count};
    e->distributed = distributed_evaluator_new(&e->job->cluster, &message, local, err);
    text_free(&message);
    if (e->distributed)
        e->target.likelihood = distributed_evaluator_interface(e->distributed);
    return e->distributed;
}

bool engine_start(likelihood_engine *e, skua_job *job, const problem *p, const options *o,
                  skua_error *err)
{
    pool *threads = job_get_pool(job);
    *e = (likelihood_engine){
        .target = {.prior = p->prior, .threads = threads}, .job = job, .problem = p};
    if (!set_estimators(e, o, err))
        return false;
    likelihood external = {e, open_estimator, run_estimator, close_estimator};
    likelihood filters = {e, open_filter, run_filter, close_filter};
    e->threaded = threaded_evaluator_new(job->estimator.loglik ? external : filters, threads, err);
    if (!e->threaded)
        return false;
    ssm_use_threads(p->ssm, threads);
    e->target.likelihood = threaded_evaluator_interface(e->threaded);
    return job->cluster.transport.size < 2 || distribute_evaluator(e, o, err);
}

void engine_stop(likelihood_engine *e)
{
    if (e->threaded)
        ssm_use_threads(e->problem->ssm, NULL);
    distributed_evaluator_free(e->distributed);
    threaded_evaluator_free(e->threaded);
    *e = (likelihood_engine){0};
}

size_t engine_get_concurrency(const likelihood_engine *e)
{
    return e->distributed ? distributed_evaluator_get_concurrency(e->distributed)
                          : pool_get_thread_count(e->target.threads);
}

bool engine_explain(const skua_job *job, problem *p, const likelihood_request *request,
                    text *collapse, text *fault, skua_error *err)
{
    if (job->estimator.loglik)
        return true;
    likelihood_estimate estimate;
    filter_details details = {.collapse = collapse, .fault = fault};
    filter *workspace = problem_get_filter(p, err);
    return workspace && filter_run(workspace, request, &estimate, &details, err);
}

const estimator *engine_find_estimator(const estimator_set *set, skua_filter kind)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i].settings.kind == kind)
            return &set->items[i];
    return NULL;
}

void engine_set_estimator_fields(const skua_job *job, const estimator *e, size_t particles,
                                 skua_result *result)
{
    result_set(result, "filter", json_string(job->estimator.loglik ? "estimator" : e->name));
    result_set(result, "particles",
               e->is_exact ? json_null() : json_integer((json_int_t)particles));
}

void engine_explain_no_start(const skua_job *job, problem *p, const draw_set *draws,
                             skua_error *err)
{
    likelihood_request request = {draw_set_get_point(draws, POINT_ZERO),
                                  get_member(&draws->points, POINT_ZERO)->key,
                                  draw_set_get_settings(draws)};
    text collapse = {0}, fault = {0}, message = {0};
    if (draws->findings.has_zero_point &&
        engine_explain(job, p, &request, &collapse, &fault, NULL)) {
        text_printf(&message, "%s\n%s%s%s", err->message, collapse.length ? collapse.chars : "",
                    collapse.length && fault.length ? "\n" : "", fault.length ? fault.chars : "");
        if (!message.failed)
            error_record(err, err->code, "%s", message.chars);
    }
    text_free(&collapse);
    text_free(&fault);
    text_free(&message);
}
