/* skua_serve: a worker process that compiles and evaluates the problems of process 0. */
#include "api/engine.h"
#include "api/problem_message.h"

typedef struct {
    skua_job *job;
    likelihood_engine engine;
} server;

static bool evaluate_batch(void *context, size_t count, const likelihood_request *requests,
                           likelihood_estimate *estimates, skua_error *err)
{
    const server *s = context;
    /* Process 0 may request a filter that the options did not select. */
    for (size_t i = 0; !s->job->estimator.loglik && i < count; i++)
        if (!ssm_enable(s->job->problem.ssm, requests[i].settings.kind, err))
            return false;
    likelihood_evaluator evaluator = s->engine.target.likelihood;
    return evaluator.evaluate(evaluator.context, count, requests, estimates, err);
}

static bool load_problem(void *context, const char *message, size_t size, local_evaluator *local,
                         skua_error *err)
{
    server *s = context;
    skua_job *job = s->job;
    engine_stop(&s->engine);
    problem_free(&job->problem);
    inputs_free(&job->inputs);
    skua_job_reset(job);
    if (!problem_message_decode(message, size, &job->inputs, &job->options, err) ||
        !job_load(job, JOB_DATA, err) ||
        !engine_start(&s->engine, job, &job->problem, &job->options, err))
        return false;
    *local = (local_evaluator){
        {s, evaluate_batch}, engine_get_concurrency(&s->engine), job->problem.model->value_count};
    return true;
}

static bool run_serve(skua_job *job, const void *cluster, skua_result *result, skua_error *err)
{
    (void)result;
    server s = {.job = job};
    cluster_channel channel = {.transport = *(const skua_cluster *)cluster, .cancel = &job->cancel};
    bool ok = worker_serve(&channel, load_problem, &s, err);
    engine_stop(&s.engine);
    return ok;
}

bool skua_serve(skua_job *job, const skua_cluster *cluster, skua_error *err)
{
    skua_job_reset(job);
    /* The job has no workers of its own, but shares its machine's cores. */
    job->cluster.transport = (skua_cluster){.neighbours = cluster->neighbours};
    skua_result *result = job_run(job, "fit", run_serve, cluster, err);
    job->cluster.transport = (skua_cluster){0};
    bool ok = result;
    skua_result_free(result);
    return ok;
}
