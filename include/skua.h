/* skua: particle MCMC for state-space models.
 *
 * Make a job, give it inputs and options, and run commands on it:
 *
 *     skua_error err;
 *     skua_job *job = skua_job_new(&err);
 *     skua_job_input(job, SKUA_INPUT_MODEL, "flu.skua", NULL, 0, &err);
 *     skua_job_input(job, SKUA_INPUT_DATA, "flu.csv", NULL, 0, &err);
 *     skua_job_set(job, "ess", "2000", &err);
 *     skua_result *fit = skua_fit(job, "flu-fit", &err);
 *     puts(fit ? skua_result_text(fit) : err.message);
 *     skua_result_free(fit);
 *     skua_job_free(job);
 *
 * A function that fails returns NULL or false and fills `err`, which may be NULL. Text is UTF-8,
 * and numbers in it have a decimal point whatever the locale. The library never prints or exits,
 * and none of its threads outlives a call. A job serves one thread at a time. */
#ifndef SKUA_H
#define SKUA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SKUA_API __attribute__((visibility("default")))

SKUA_API const char *skua_version(void);

typedef enum {
    SKUA_OK,
    SKUA_ERR_ARGUMENT,   /* an option or a call is wrong */
    SKUA_ERR_MODEL,      /* the model is wrong */
    SKUA_ERR_DATA,       /* a data file is wrong, or does not suit the model */
    SKUA_ERR_MEMORY,     /* the job does not fit in memory */
    SKUA_ERR_SYSTEM,     /* the disk or the C compiler failed */
    SKUA_ERR_FAILED,     /* the method failed, as when no starting point is found */
    SKUA_ERR_INTERRUPTED /* the caller asked to stop */
} skua_status;

/* The message is for the user, and may have several lines. */
typedef struct {
    skua_status code;
    char message[4096];
} skua_error;

typedef enum {
    SKUA_FILTER_AUTO,
    SKUA_FILTER_BOOTSTRAP,
    SKUA_FILTER_TWISTED,
    SKUA_FILTER_KALMAN,
    SKUA_FILTER_DETERMINISTIC
} skua_filter;

typedef enum {
    SKUA_RESAMPLE_SYSTEMATIC,
    SKUA_RESAMPLE_STRATIFIED,
    SKUA_RESAMPLE_RESIDUAL,
    SKUA_RESAMPLE_MULTINOMIAL
} skua_resampling;

/* ---- Jobs ---- */

/* Inputs, options, and the model once it is compiled. It stays compiled from one command to the
 * next until an input, a constant or an option that shapes it changes. */
typedef struct skua_job skua_job;

SKUA_API skua_job *skua_job_new(skua_error *err);
SKUA_API void skua_job_free(skua_job *job); /* accepts NULL */

typedef enum {
    SKUA_INPUT_MODEL,
    SKUA_INPUT_DATA,       /* CSV; for skua_simulate, the file whose rows to imitate */
    SKUA_INPUT_COVARIATES, /* CSV; for skua_predict, the future's */
    SKUA_INPUT_PROPOSAL,   /* CSV: the covariance of a fixed random walk */
    SKUA_INPUT_COUNT
} skua_input;

/* Copies `length` bytes, which messages will call `name`. If `bytes` is NULL, reads the file
 * `name` now. If `name` is NULL, removes the input. A model's read("...") is relative to the
 * directory in its name. */
SKUA_API bool skua_job_input(skua_job *job, skua_input which, const char *name, const char *bytes,
                             size_t length, skua_error *err);

/* Sets an option by its name on the command line, without the dashes; `_` may stand for `-`.
 * A switch takes NULL, "true" or "false". "set" and "init" add to what they hold. "covariates",
 * "like" and "proposal" read a file into an input. A command refuses options that it does not
 * take. */
SKUA_API bool skua_job_set(skua_job *job, const char *name, const char *value, skua_error *err);

/* Returns every option to its default. Callbacks, the compiled model and what skua_job_input
 * gave all stay. */
SKUA_API void skua_job_reset(skua_job *job);

typedef struct {
    const char *name;
    const char *argument; /* what it takes, as in "N"; NULL for a switch */
    const char *commands; /* those that take it, with a space between them */
    const char *help;
} skua_option;

/* Lists the options, from 0. NULL past the last. */
SKUA_API const skua_option *skua_option_at(size_t index);

/* How messages write the options and commands that they mention. */
typedef enum {
    SKUA_SYNTAX_C,            /* "max-time" = "30", skua_resume(); the default */
    SKUA_SYNTAX_COMMAND_LINE, /* --max-time 30, skua resume */
    SKUA_SYNTAX_R             /* max_time = 30, skua_resume() */
} skua_syntax;

/* For front ends. It survives skua_job_reset. An unknown value is ignored. */
SKUA_API void skua_job_set_syntax(skua_job *job, skua_syntax syntax);

/* ---- Progress, stopping and streamed output ---- */

typedef struct {
    const char *stage;   /* "compiling", "warming up", "sampling", ... */
    const char *detail;  /* as in "64 particles, ESS 312 of 1000"; may be empty */
    double fraction;     /* from 0 to 1; NaN if unknown */
    double seconds_left; /* NaN if unknown */
    const char *note;    /* NULL, or an event to show once, such as a return to warm-up */
} skua_progress;

/* Called only on the thread that runs the command, at most about 20 times a second but for notes
 * and new stages. Returning false is like skua_job_cancel. It must not jump out. */
typedef bool skua_progress_fn(void *context, const skua_progress *progress);
SKUA_API void skua_job_on_progress(skua_job *job, skua_progress_fn *report, void *context);

/* Makes the running command, or else the next, fail promptly with SKUA_ERR_INTERRUPTED, even inside
 * a long filter. A fit can then be resumed. Safe in a signal handler and from any thread. */
SKUA_API void skua_job_cancel(skua_job *job);

/* With this set, skua_simulate and skua_predict hand their CSV over in pieces, in bounded memory,
 * and leave the result's text empty. Returning false fails the command. */
typedef bool skua_output_fn(void *context, const char *bytes, size_t length);
SKUA_API void skua_job_on_output(skua_job *job, skua_output_fn *write, void *context);

/* ---- Results ---- */

/* What a command gives. It owns all that the functions below return, and outlives the job. */
typedef struct skua_result skua_result;

SKUA_API void skua_result_free(skua_result *result); /* accepts NULL */

/* What the command line prints: text for people, or CSV. */
SKUA_API const char *skua_result_text(const skua_result *result);

/* One object, as --json prints it. Numbers that are not finite are "-inf", "inf" or "nan".
 * NULL if memory runs out. */
SKUA_API const char *skua_result_json(skua_result *result);

/* A number at the top of that object, such as "loglik". NaN if there is none. */
SKUA_API double skua_result_number(const skua_result *result, const char *key);

/* False when the command line would exit with status 3. The warnings then say why. */
SKUA_API bool skua_result_trusted(const skua_result *result);

/* Lists the warnings, from 0. NULL past the last. */
SKUA_API const char *skua_result_warning(const skua_result *result, size_t index);

/* The code of that warning, such as "stuck", from the manual's page on warnings. */
SKUA_API const char *skua_result_warning_code(const skua_result *result, size_t index);

typedef struct {
    size_t iterations, chains, variables;
    const char *const *names; /* lp__, loglik__, ..., then parameters and derived values: b[2] */
    const double *values;     /* [variable][chain][iteration], the order of an R array */
} skua_draws;

/* NULL unless the result is from skua_read. */
SKUA_API const skua_draws *skua_result_draws(const skua_result *result);

/* ---- Commands ----
 * Each is the command of that name in the manual's page on commands. */

SKUA_API skua_result *skua_check(skua_job *job, skua_error *err);
SKUA_API skua_result *skua_simulate(skua_job *job, skua_error *err);
SKUA_API skua_result *skua_loglik(skua_job *job, skua_error *err);
SKUA_API skua_result *skua_tune(skua_job *job, skua_error *err);
SKUA_API skua_result *skua_grid(skua_job *job, skua_error *err);

/* A NULL directory is NAME-fit, after the model, in the current directory. */
SKUA_API skua_result *skua_fit(skua_job *job, const char *directory, skua_error *err);

/* These take the model and data from a fit's directory, and only options from the job. */
SKUA_API skua_result *skua_resume(skua_job *job, const char *directory, skua_error *err);
SKUA_API skua_result *skua_summary(skua_job *job, const char *directory, skua_error *err);
SKUA_API skua_result *skua_predict(skua_job *job, const char *directory, skua_error *err);
SKUA_API skua_result *skua_compare(skua_job *job, const char *const *directories, size_t count,
                                   skua_error *err);
SKUA_API skua_result *skua_report(skua_job *job, const char *const *directories, size_t count,
                                  skua_error *err);

/* The summary, with every draw in memory. */
SKUA_API skua_result *skua_read(skua_job *job, const char *directory, skua_error *err);

/* Lists the examples if `name` is NULL. Otherwise writes that one's model and data into
 * `directory`, and replaces no file that differs. */
SKUA_API skua_result *skua_example(skua_job *job, const char *name, const char *directory,
                                   skua_error *err);

/* ---- Your own likelihood ---- */

typedef struct {
    void *context;
    /* Gives the log of an unbiased estimate of the likelihood, or -inf for 0. `parameters` are in
     * the order declared. It must depend on its arguments alone, taking all its randomness from
     * `seed`, and with "threads" above 1 is called from several threads at once. Returning false
     * fails the fit. */
    bool (*loglik)(void *context, const double *parameters, size_t particles, uint64_t seed,
                   double *loglik);
    bool exact; /* it has no noise, so there is no particle number to choose */
} skua_estimator;

/* Makes skua_fit, skua_resume, skua_loglik and skua_tune use the estimator, which is copied, in
 * place of a filter. The model then holds only declarations (const, param, let, logdensity), and
 * there is no data. NULL removes it. */
SKUA_API void skua_job_use_estimator(skua_job *job, const skua_estimator *external);

/* ---- Several machines ---- */

/* Carries messages between processes, numbered from 0, reliably and in order. The command line
 * supplies one built on MPI. Its functions are called only on the thread that runs the command. */
typedef struct {
    void *context;
    size_t size;       /* the number of processes */
    size_t neighbours; /* those on this machine, with this one; they share its cores */
    bool (*send)(void *context, size_t to, const void *bytes, size_t length);
    /* The length of the next message from a process, or 0 if none has come. It does not wait. */
    size_t (*waiting)(void *context, size_t from);
    bool (*receive)(void *context, size_t from, void *bytes, size_t length);
} skua_cluster;

/* On process 0, makes commands share their likelihoods with the other processes, which changes no
 * draw. It copies the struct. NULL, or freeing the job, dismisses them. */
SKUA_API void skua_job_use_cluster(skua_job *job, const skua_cluster *cluster);

/* On every other process, works for process 0 until dismissed. It reads and writes no files of the
 * fit's. Failures of the work go to process 0; false means that the messages failed. */
SKUA_API bool skua_serve(skua_job *job, const skua_cluster *cluster, skua_error *err);

#ifdef __cplusplus
}
#endif

#endif
