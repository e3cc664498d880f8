/* A job's public setters, and the wrapper that runs each command. */
#include "api/job.h"

#include <errno.h>
#include <gsl/gsl_errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/syntax.h"
#include "base/c_locale.h"
#include "base/system.h"

const char *skua_version(void)
{
    return SKUA_VERSION;
}

skua_job *skua_job_new(skua_error *err)
{
    skua_job *job = calloc(1, sizeof *job);
    if (!job) {
        error_out_of_memory(err);
        return NULL;
    }
    options_init(&job->options);
    atomic_init(&job->cancel, false);
    job->cluster.cancel = &job->cancel;
    return job;
}

void skua_job_free(skua_job *job)
{
    if (!job)
        return;
    skua_job_use_cluster(job, NULL);
    problem_free(&job->problem);
    options_free(&job->options);
    inputs_free(&job->inputs);
    free(job);
}

bool skua_job_input(skua_job *job, skua_input which, const char *name, const char *bytes,
                    size_t length, skua_error *err)
{
    if ((unsigned)which >= SKUA_INPUT_COUNT)
        return error_set(err, SKUA_ERR_ARGUMENT, "there is no input number %d", which);
    bool changed;
    if (!inputs_put(&job->inputs, which, name, bytes, length, &changed, err))
        return false;
    if (changed && which != SKUA_INPUT_PROPOSAL)
        problem_free(&job->problem);
    return true;
}

static bool read_named_file(skua_job *job, option_id id, const char *value, skua_error *err)
{
    if (id == OPTION_COVARIATES)
        return skua_job_input(job, SKUA_INPUT_COVARIATES, value, NULL, 0, err);
    if (id == OPTION_LIKE)
        return skua_job_input(job, SKUA_INPUT_DATA, value, NULL, 0, err);
    if (id != OPTION_PROPOSAL)
        return true;
    bool is_file = strcmp(value, "auto") != 0 && strcmp(value, "ram") != 0;
    return skua_job_input(job, SKUA_INPUT_PROPOSAL, is_file ? value : NULL, NULL, 0, err);
}

bool skua_job_set(skua_job *job, const char *name, const char *value, skua_error *err)
{
    locale_t previous = c_locale_enter();
    option_id id;
    bool ok = options_find(name, &id, err) && (!value || read_named_file(job, id, value, err)) &&
              options_set(&job->options, id, value, err);
    if (!ok)
        syntax_format_error(err, job->syntax);
    c_locale_leave(previous);
    return ok;
}

void skua_job_set_syntax(skua_job *job, skua_syntax syntax)
{
    if ((unsigned)syntax <= SKUA_SYNTAX_R)
        job->syntax = syntax;
}

void skua_job_reset(skua_job *job)
{
    static const option_id file_options[] = {OPTION_COVARIATES, OPTION_LIKE, OPTION_PROPOSAL};
    static const skua_input file_inputs[] = {SKUA_INPUT_COVARIATES, SKUA_INPUT_DATA,
                                             SKUA_INPUT_PROPOSAL};
    for (size_t i = 0; i < sizeof file_options / sizeof *file_options; i++)
        if (job->options.given[file_options[i]])
            skua_job_input(job, file_inputs[i], NULL, NULL, 0, NULL);
    options_free(&job->options);
    options_init(&job->options);
}

void skua_job_on_progress(skua_job *job, skua_progress_fn *report, void *context)
{
    job->report = report;
    job->report_context = context;
}

void skua_job_on_output(skua_job *job, skua_output_fn *write, void *context)
{
    job->write = write;
    job->write_context = context;
}

void skua_job_cancel(skua_job *job)
{
    atomic_store(&job->cancel, true);
}

void skua_job_use_estimator(skua_job *job, const skua_estimator *external)
{
    job->estimator = external ? *external : (skua_estimator){0};
}

void skua_job_use_cluster(skua_job *job, const skua_cluster *cluster)
{
    channel_shut_down(&job->cluster);
    if (cluster)
        job->cluster.transport = *cluster;
}

/* GSL's error handler aborts, and belongs to the whole process. It stays off while any command
 * runs, on any thread, which is why this count is the library's one global. */
static void suspend_gsl_handler(bool is_suspended)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static size_t suspension_count;
    static gsl_error_handler_t *previous;
    pthread_mutex_lock(&lock);
    if (is_suspended && suspension_count++ == 0)
        previous = gsl_set_error_handler_off();
    if (!is_suspended && --suspension_count == 0)
        gsl_set_error_handler(previous);
    pthread_mutex_unlock(&lock);
}

static bool begin_command(skua_job *job, skua_error *err)
{
    job->caller = pthread_self();
    job->last_progress = (skua_progress){0};
    job->seed = job->options.seed;
    if (!job->options.given[OPTION_SEED]) {
        uint32_t bits; /* few enough to type, and to be an integer in R */
        if (!system_read_entropy(&bits, sizeof bits))
            return error_set(err, SKUA_ERR_SYSTEM,
                             "cannot draw a seed: %s; give one with " OPTION("seed"),
                             strerror(errno));
        job->seed = bits >> 1;
    }
    return true;
}

static size_t get_default_thread_count(const skua_job *job)
{
    size_t allowed = system_get_available_cpu_count();
    if (job->cluster.transport.neighbours < 2)
        return allowed;
    size_t per_process = system_get_online_cpu_count() / job->cluster.transport.neighbours;
    if (!per_process)
        return 1;
    return per_process < allowed ? per_process : allowed;
}

pool *job_get_pool(skua_job *job)
{
    /* Without memory for a pool, the work goes on in one thread. */
    if (!job->threads)
        job->threads = pool_new(
            job->options.threads ? job->options.threads : get_default_thread_count(job), NULL);
    return job->threads;
}

static bool finish_command(const skua_job *job, skua_result *result, skua_error *err)
{
    result_set_warnings(result);
    if (!result->is_csv)
        syntax_format_text(&result->text, job->syntax);
    result->failed |= !syntax_format_json(result->object, job->syntax);
    return !(result->failed || result->text.failed) || error_out_of_memory(err);
}

skua_result *job_run(skua_job *job, const char *command, command_body *body, const void *argument,
                     skua_error *err)
{
    skua_error ignored;
    if (!err)
        err = &ignored;
    locale_t previous = c_locale_enter();
    suspend_gsl_handler(true);

    skua_result *result = result_new(err);
    if (!(result && options_check(&job->options, command, err) && begin_command(job, err) &&
          body(job, argument, result, err) && finish_command(job, result, err))) {
        syntax_format_error(err, job->syntax);
        skua_result_free(result);
        result = NULL;
    }

    pool_free(job->threads);
    job->threads = NULL;
    atomic_store(&job->cancel, false);
    suspend_gsl_handler(false);
    c_locale_leave(previous);
    return result;
}

bool job_load(skua_job *job, job_requirement need, skua_error *err)
{
    return job_load_from(job, &job->inputs, &job->options, need, &job->problem, err);
}

bool job_load_from(skua_job *job, inputs *in, const options *o, job_requirement need, problem *p,
                   skua_error *err)
{
    problem_spec spec = problem_spec_create(in, o, &job->cancel);
    spec.is_simulation = need == JOB_SIMULATED;
    spec.declarations_only = job->estimator.loglik;
    bool has_data = in->files[SKUA_INPUT_DATA].name;
    if (need == JOB_SIMULATED && spec.declarations_only)
        return error_set(err, SKUA_ERR_ARGUMENT, "an estimator cannot simulate");
    if (need == JOB_SIMULATED && !has_data && !spec.times)
        return error_set(err, SKUA_ERR_ARGUMENT,
                         "say which rows to simulate, with " OPTION_VALUE(
                             "times", "1:60") " or " OPTION("like"));
    if (need == JOB_DATA && !has_data && !spec.declarations_only)
        return error_set(err, SKUA_ERR_ARGUMENT, "no data was given");
    if (!p->model && !job_report_stage(job, "compiling", NAN, err))
        return false;
    /* Ctrl-C reaches the C compiler too, whose failure is then redundant. */
    bool loaded = problem_load(p, &spec, err);
    return job_check_cancellation(job, err) && loaded;
}

bool job_check_cancellation(const skua_job *job, skua_error *err)
{
    return !atomic_load(&job->cancel) || error_set(err, SKUA_ERR_INTERRUPTED, "interrupted");
}

static const double PROGRESS_INTERVAL = 0.1;

bool job_is_progress_due(const skua_job *job, const char *stage)
{
    return job->report &&
           (!job->last_progress.stage || strcmp(job->last_progress.stage, stage) != 0 ||
            clock_get_seconds() > job->reported_at + PROGRESS_INTERVAL);
}

bool job_report_progress(skua_job *job, const skua_progress *progress, skua_error *err)
{
    if (job->report && (progress->note || job_is_progress_due(job, progress->stage))) {
        snprintf(job->detail, sizeof job->detail, "%s", progress->detail);
        job->last_progress = (skua_progress){progress->stage, job->detail, progress->fraction,
                                             progress->seconds_left, NULL};
        job->reported_at = job->repeated_at = clock_get_seconds();
        skua_progress formatted = *progress;
        text note = {0};
        if (progress->note)
            syntax_append_message(&note, job->syntax, progress->note);
        formatted.note = note.chars;
        if (!job->report(job->report_context, &formatted))
            skua_job_cancel(job);
        text_free(&note);
    }
    return job_check_cancellation(job, err);
}

bool job_report_stage(skua_job *job, const char *stage, double fraction, skua_error *err)
{
    skua_progress progress = {
        .stage = stage, .detail = "", .fraction = fraction, .seconds_left = NAN};
    return job_report_progress(job, &progress, err);
}

bool job_poll_progress(skua_job *job, skua_error *err)
{
    if (job->deadline > 0 && clock_get_seconds() > job->deadline)
        return error_set(err, SKUA_ERR_INTERRUPTED, "the time ran out");
    /* A repeat has its own clock, or it would delay new reports. */
    if (pthread_equal(pthread_self(), job->caller) && job->last_progress.stage &&
        clock_get_seconds() > job->repeated_at + PROGRESS_INTERVAL) {
        job->repeated_at = clock_get_seconds();
        if (job->report && !job->report(job->report_context, &job->last_progress))
            skua_job_cancel(job);
    }
    return job_check_cancellation(job, err);
}

bool job_report_seed(skua_job *job, skua_error *err)
{
    char note[96];
    snprintf(note, sizeof note, "To repeat this, add " OPTION_VALUE("seed", "%" PRIu64), job->seed);
    skua_progress progress = {"simulating", "", 0, NAN, note};
    return job->options.given[OPTION_SEED] || job_report_progress(job, &progress, err);
}

bool job_flush_output(skua_job *job, skua_result *result, skua_error *err)
{
    text *pending = &result->text;
    if (pending->failed)
        return error_out_of_memory(err);
    if (!job->write || !pending->length)
        return true;
    if (!job->write(job->write_context, pending->chars, pending->length))
        return error_set(err, SKUA_ERR_SYSTEM, "cannot write the output: %s", strerror(errno));
    pending->length = 0;
    pending->chars[0] = '\0';
    return true;
}
