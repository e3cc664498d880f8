/* A job, and what it does for the command that it runs. */
#pragma once

#include <pthread.h>

#include "api/problem.h"
#include "api/result.h"
#include "base/clock.h"
#include "base/pool.h"
#include "cluster/channel.h"

struct skua_job {
    inputs inputs;
    options options;
    problem problem; /* see job_load */
    skua_syntax syntax;
    skua_estimator estimator;
    cluster_channel cluster;
    atomic_bool cancel;

    skua_progress_fn *report;
    skua_output_fn *write;
    void *report_context, *write_context;

    /* These last for one command. */
    pool *threads; /* see job_get_pool */
    uint64_t seed; /* as given, or random */
    pthread_t caller;
    skua_progress last_progress; /* the last, with its detail in `detail` */
    char detail[160];
    double reported_at, repeated_at;
    double deadline; /* by clock_get_seconds, or 0; see job_poll_progress */
};

/* Keeps the streams of different commands apart. */
typedef enum { KEY_FIT, KEY_LOGLIK, KEY_SIMULATE, KEY_TUNE, KEY_OUTPUTS, KEY_PREDICT } key_purpose;

static inline sk_key job_derive_key(uint64_t seed, key_purpose purpose)
{
    return sk_key_child(sk_key_from_seed(seed), purpose, 0);
}

typedef bool command_body(skua_job *job, const void *argument, skua_result *result,
                          skua_error *err);

/* The entry point of every command. Checks the options, and runs the body with the C locale, GSL's
 * handler off, and job->seed ready. The body's `err` is never NULL. */
MUST_CHECK skua_result *job_run(skua_job *job, const char *command, command_body *body,
                                const void *argument, skua_error *err);

/* The command's pool, made when first asked for. May be NULL, which pool_run accepts. */
pool *job_get_pool(skua_job *job);

typedef enum {
    JOB_MODEL,    /* data is optional */
    JOB_DATA,     /* data is needed, unless the job has an estimator */
    JOB_SIMULATED /* data or times are needed, and supply only their rows */
} job_requirement;

/* Makes job->problem suit the inputs and options. */
MUST_CHECK bool job_load(skua_job *job, job_requirement need, skua_error *err);

/* The same for a problem that is not the job's own, such as a fit's. */
MUST_CHECK bool job_load_from(skua_job *job, inputs *in, const options *o, job_requirement need,
                              problem *p, skua_error *err);

/* Each fails if the caller wants to stop. All are cheap; the last two are only for the calling
 * thread. */
MUST_CHECK bool job_check_cancellation(const skua_job *job, skua_error *err);
MUST_CHECK bool job_report_progress(skua_job *job, const skua_progress *progress, skua_error *err);
MUST_CHECK bool job_report_stage(skua_job *job, const char *stage, double fraction,
                                 skua_error *err);

/* For any thread, between the slow likelihoods of a batch, which may take minutes. It fails past
 * the deadline, and on the calling thread shows the last progress again, which lets the caller
 * stop. */
MUST_CHECK bool job_poll_progress(skua_job *job, skua_error *err);

/* Shows a random seed as a note, for a command whose output has no field for it. */
MUST_CHECK bool job_report_seed(skua_job *job, skua_error *err);

/* Whether job_report_progress would call back now, and so is worth preparing for. */
bool job_is_progress_due(const skua_job *job, const char *stage);

/* Hands over the result's text so far, and empties it, if the job streams its output. */
MUST_CHECK bool job_flush_output(skua_job *job, skua_result *result, skua_error *err);
