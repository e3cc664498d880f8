/* scaling MODEL DATA ESS
 *
 * Estimates how sampling would speed up on more cores. It samples on one thread, takes the CPU time
 * of every likelihood, and assigns each batch to simulated cores as the library would. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "api/engine.h"

/* Assumed, in seconds: waking the threads, and process 0's time for a message and its answer. */
static const double wake_cost = 20e-6, message_cost = 5e-6;
/* As in cluster/distributed_evaluator.c, a process joins in only if each thread gets this much
 * work. */
static const double min_seconds_per_thread = 100e-6;

static const struct {
    size_t processes, cores;
} topologies[] = {{1, 2}, {1, 8}, {1, 64}, {64, 1}, {4, 16}, {16, 16}};
enum {
    TOPOLOGY_COUNT = sizeof topologies / sizeof *topologies,
    MAX_CORES = 64,
    MAX_REQUESTS = 1 << 16
};

typedef struct {
    likelihood_evaluator inner;
    double durations[MAX_REQUESTS];
    double total, simulated[TOPOLOGY_COUNT];
    double simulation_seconds; /* which is no part of the sampler's time */
    size_t batches, requests;
} timings;

static double get_cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Each core takes the next likelihood when it is free. */
static double simulate_process(const double *durations, size_t count, size_t cores)
{
    double busy_until[MAX_CORES] = {0}, end = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first_free = 0;
        for (size_t core = 1; core < cores; core++)
            if (busy_until[core] < busy_until[first_free])
                first_free = core;
        busy_until[first_free] += durations[i];
        end = fmax(end, busy_until[first_free]);
    }
    return end + wake_cost;
}

static bool run_timed(void *context, size_t count, const likelihood_request *requests,
                      likelihood_estimate *estimates, skua_error *err)
{
    timings *t = context;
    if (count > MAX_REQUESTS)
        return error_set(err, SKUA_ERR_FAILED, "a batch is too large to time");
    double before = t->total;
    for (size_t i = 0; i < count; i++) {
        double start_time = get_cpu_seconds();
        if (!t->inner.evaluate(t->inner.context, 1, &requests[i], &estimates[i], err))
            return false;
        t->durations[i] = get_cpu_seconds() - start_time;
        t->total += t->durations[i];
    }
    double paused = get_cpu_seconds();
    for (size_t s = 0; s < TOPOLOGY_COUNT; s++) {
        double max_processes =
            fmax((t->total - before) / min_seconds_per_thread / (double)topologies[s].cores, 1);
        size_t used =
            (size_t)fmin(fmin((double)topologies[s].processes, (double)count), max_processes);
        double slowest = 0;
        for (size_t m = 0; m < used; m++) {
            size_t first = count * m / used, end = count * (m + 1) / used;
            slowest = fmax(
                slowest, simulate_process(t->durations + first, end - first, topologies[s].cores));
        }
        t->simulated[s] += slowest + message_cost * fmax((double)used - 1, 0);
    }
    t->simulation_seconds += get_cpu_seconds() - paused;
    t->batches++;
    t->requests += count;
    return true;
}

static void format_timings(const timings *t, double serial, text *out)
{
    text_printf(out, "%.1f s, %.2f%% of it serial; a batch has %.0f likelihoods of %.3f ms\n",
                t->total + serial, 100 * serial / (t->total + serial),
                (double)t->requests / (double)t->batches, 1e3 * t->total / (double)t->requests);
    for (size_t s = 0; s < TOPOLOGY_COUNT; s++)
        text_printf(out, "%2zu processes x %2zu cores: %.1f times\n", topologies[s].processes,
                    topologies[s].cores, (t->total + serial) / (t->simulated[s] + serial));
}

static bool measure_scaling(skua_job *job, const void *unused, skua_result *result, skua_error *err)
{
    (void)unused;
    static timings timed;
    likelihood_engine e = {0};
    sampler *chains = NULL;
    sampler_options settings = {.key = job_derive_key(job->seed, KEY_FIT),
                                .chains = job->options.chains,
                                .ess = job->options.ess,
                                .max_iterations = job->options.max_iterations,
                                .keep = 4000};
    if (job_load(job, JOB_DATA, err) && engine_start(&e, job, &job->problem, &job->options, err)) {
        timed.inner = e.target.likelihood;
        e.target.likelihood = (likelihood_evaluator){&timed, run_timed};
        chains = sampler_new(&e.target, &settings, err);
    }
    bool ok = chains;
    double start_time = get_cpu_seconds();
    for (sampler_slice slice; ok && sampler_get_progress(chains).phase != SAMPLER_DONE;)
        ok = sampler_step(chains, &slice, err);
    format_timings(&timed, get_cpu_seconds() - start_time - timed.total - timed.simulation_seconds,
                   &result->text);
    sampler_free(chains);
    engine_stop(&e);
    return ok;
}

int main(int argc, char **argv)
{
    skua_error err = {.message = "usage: scaling MODEL DATA ESS"};
    skua_result *result = NULL;
    skua_job *job = skua_job_new(&err);
    if (job && argc == 4 && skua_job_input(job, SKUA_INPUT_MODEL, argv[1], NULL, 0, &err) &&
        skua_job_input(job, SKUA_INPUT_DATA, argv[2], NULL, 0, &err) &&
        skua_job_set(job, "ess", argv[3], &err) && skua_job_set(job, "seed", "1", &err) &&
        skua_job_set(job, "threads", "1", &err))
        result = job_run(job, "fit", measure_scaling, NULL, &err);
    puts(result ? skua_result_text(result) : err.message);
    int status = !result;
    skua_result_free(result);
    skua_job_free(job);
    return status;
}
