/* skua loglik: the likelihood at one point. */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "api/engine.h"
#include "base/memory_limit.h"
#include "filter/estimate_check.h"
#include "filter/selection.h"
#include "infer/diagnostics/validation.h"
#include "numeric/sample.h"
#include "report/text/commands.h"

enum { DEFAULT_PARTICLES = 1000, DEFAULT_RUNS = 20, MAX_BATCH_SIZE = 1024 };

static const double MAX_LOST_WEIGHT = 0.01;

typedef struct {
    skua_job *job;
    problem *problem;
    arena *memory;
    double *values;
    const estimator *estimator;
    filter_settings settings;
    size_t runs;
    bool has_failed_validation;
    estimate_verdict verdict;

    double *logliks;
    double lost_weight, unknown_weight, seconds, exact;
    size_t collapse_count, first_collapse, first_fault, first_limit;
    double *row_loglik, *row_ess, *row_runs; /* sums, over the runs that reached the row */
} loglik_session;

static double get_fixed_value(void *fixed, const sk_prior *declaration)
{
    return ((const double *)fixed)[declaration->slot];
}

/* The priors play no part, so the point may lie outside them. */
static bool find_point(loglik_session *s, skua_error *err)
{
    const ir_model *model = s->problem->model;
    text missing = {0};
    for (size_t slot = 0; slot < model->param_count; slot++)
        if (isnan(s->problem->fixed[slot]))
            text_printf(&missing, "%s%s=...", missing.length ? "," : "", model->values[slot].name);
    if (missing.length) {
        error_record(err, SKUA_ERR_ARGUMENT,
                     "loglik needs every parameter's value; add " OPTION_VALUE("set", "%s"),
                     missing.chars);
        text_free(&missing);
        return false;
    }
    s->values = ARENA_NEW(s->memory, double, model->value_count + model->param_count + 1);
    if (!s->values || missing.failed)
        return error_out_of_memory(err);
    ssm_declare(s->problem->ssm, get_fixed_value, s->problem->fixed, s->values,
                s->values + model->value_count);
    return true;
}

static bool select_filter(const skua_job *job, problem *p, skua_error *err)
{
    const options *o = &job->options;
    cached_filter_choice *cached = &p->filter_choice;
    if (cached->is_valid && cached->requested == o->filter &&
        cached->has_particle_count == (o->particles > 0))
        return true;
    estimator_set estimators;
    if (!engine_select_filter(job, p, o, &estimators, err))
        return false;
    *cached = (cached_filter_choice){
        .is_valid = !job->estimator.loglik,
        .requested = o->filter,
        .has_particle_count = o->particles > 0,
        .chosen = estimators.items[0],
        .has_caveat = ssm_has_caveat(p->model, estimators.items[0].settings.kind, NULL),
        .exact_filter = p->plan ? select_exact_filter(p->model, NULL) : SKUA_FILTER_AUTO};
    return true;
}

/* For twisting that `auto` would not have chosen. It costs far more than a single run, so one run
 * skips it. */
static bool validate_filter(loglik_session *s, skua_error *err)
{
    if (!s->problem->filter_choice.has_caveat || s->runs == 1)
        return true;
    likelihood_engine e = {0};
    sk_key key = sk_key_child(job_derive_key(s->job->seed, KEY_LOGLIK), 1, 0);
    bool ok = engine_start(&e, s->job, s->problem, &s->job->options, err) &&
              validate_estimator_at(&e.target, s->values, key, &s->has_failed_validation, err);
    engine_stop(&e);
    return ok;
}

static bool prepare_runs(loglik_session *s, skua_error *err)
{
    const options *o = &s->job->options;
    if (!select_filter(s->job, s->problem, err))
        return false;
    s->settings = options_get_filter_settings(o);
    s->estimator = &s->problem->filter_choice.chosen;
    s->settings.kind = s->estimator->settings.kind;
    if (!s->settings.particles)
        s->settings.particles = DEFAULT_PARTICLES;
    s->runs = s->estimator->is_exact ? 1 : DEFAULT_RUNS;
    if (o->runs)
        s->runs = o->runs;
    if (!memory_check(128 * (double)s->runs, "that many runs", "use fewer " OPTION("runs"), err))
        return false;
    s->logliks = ARENA_NEW(s->memory, double, s->runs);
    return (s->logliks || error_out_of_memory(err)) && validate_filter(s, err);
}

static likelihood_request get_request(const loglik_session *s, size_t run)
{
    sk_key key = sk_key_child(job_derive_key(s->job->seed, KEY_LOGLIK), 0, run);
    return (likelihood_request){s->values, key, s->settings};
}

static void record_estimate(loglik_session *s, size_t run, const likelihood_estimate *estimate)
{
    s->logliks[run] = estimate->loglik;
    if (estimate->loglik == -INFINITY && !s->collapse_count++)
        s->first_collapse = run;
    if (s->lost_weight == 0)
        s->first_fault = run;
    s->lost_weight += estimate->lost_weight / (double)s->runs;
    if (s->unknown_weight == 0)
        s->first_limit = run;
    s->unknown_weight += estimate->unknown_weight / (double)s->runs;
}

static bool run_in_batches(loglik_session *s, skua_error *err)
{
    size_t capacity = s->runs < MAX_BATCH_SIZE ? s->runs : MAX_BATCH_SIZE;
    likelihood_request *requests = ARENA_NEW(s->memory, likelihood_request, capacity);
    likelihood_estimate *estimates = ARENA_NEW(s->memory, likelihood_estimate, capacity);
    likelihood_engine e = {0};
    bool ok = ((requests && estimates) || error_out_of_memory(err)) &&
              engine_start(&e, s->job, s->problem, &s->job->options, err);
    /* Batches start small and grow, so that slow filters show progress too. */
    for (size_t run_count = 0, count; ok && run_count < s->runs; run_count += count) {
        count = 2 * engine_get_concurrency(&e) + run_count / 4;
        count = count < MAX_BATCH_SIZE ? count : MAX_BATCH_SIZE;
        count = count < s->runs - run_count ? count : s->runs - run_count;
        for (size_t i = 0; i < count; i++)
            requests[i] = get_request(s, run_count + i);
        likelihood_evaluator batch = e.target.likelihood;
        ok = job_report_stage(s->job, "filtering", (double)run_count / (double)s->runs, err) &&
             batch.evaluate(batch.context, count, requests, estimates, err);
        for (size_t i = 0; ok && i < count; i++)
            record_estimate(s, run_count + i, &estimates[i]);
    }
    engine_stop(&e);
    return ok;
}

/* On the problem's own workspace, which is ready for the next call. */
static bool run_serially(loglik_session *s, skua_error *err)
{
    size_t rows = s->job->options.rows ? s->problem->plan->row_count : 0;
    double *sums = ARENA_NEW(s->memory, double, 5 * rows + 1);
    if (!sums)
        return error_out_of_memory(err);
    s->row_loglik = sums;
    s->row_ess = sums + rows;
    s->row_runs = sums + 2 * rows;
    filter_details details = {.row_loglik = sums + 3 * rows, .row_ess = sums + 4 * rows};
    filter *workspace = problem_get_filter(s->problem, err);
    if (!workspace || !engine_check_particles(s->problem, &s->settings, 1, err))
        return false;
    for (size_t run = 0; run < s->runs; run++) {
        likelihood_request request = get_request(s, run);
        likelihood_estimate estimate;
        if ((run && !job_report_stage(s->job, "filtering", (double)run / (double)s->runs, err)) ||
            !filter_run(workspace, &request, &estimate, rows ? &details : NULL, err))
            return false;
        record_estimate(s, run, &estimate);
        for (size_t row = 0; row < rows && !isnan(details.row_loglik[row]); row++) {
            s->row_loglik[row] += details.row_loglik[row];
            s->row_ess[row] += details.row_ess[row];
            s->row_runs[row]++;
        }
    }
    return true;
}

static double get_cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool run_filters(loglik_session *s, skua_error *err)
{
    /* Below this many moves of a particle, starting threads would take as long as the work. */
    const double min_parallel_moves = 2e5;
    const plan *p = s->problem->plan;
    double moves = p ? (double)s->runs * (double)(p->step_count + p->row_count) *
                           (s->estimator->is_exact ? 1 : (double)s->settings.particles)
                     : 0;
    bool is_small = moves < min_parallel_moves && s->problem->model->dynamics != DYNAMICS_EXACT;
    bool is_serial = p && (is_small || s->runs == 1 || s->job->options.rows);
    double start_time = get_cpu_seconds();
    if (is_serial && !is_small && s->settings.particles > DEFAULT_PARTICLES)
        ssm_use_threads(s->problem->ssm, job_get_pool(s->job));
    bool ok = is_serial ? run_serially(s, err) : run_in_batches(s, err);
    ssm_use_threads(s->problem->ssm, NULL);
    s->seconds = get_cpu_seconds() - start_time;
    return ok;
}

static bool compute_exact_loglik(loglik_session *s, skua_error *err)
{
    skua_filter kind = s->problem->filter_choice.exact_filter;
    bool is_exact = s->estimator->is_exact;
    s->exact =
        is_exact && !filter_get_traits(s->settings.kind)->omits_process_noise ? s->logliks[0] : NAN;
    if (is_exact || kind == SKUA_FILTER_AUTO)
        return true;
    likelihood_request request = {.values = s->values, .settings.kind = kind};
    likelihood_estimate estimate;
    filter *workspace =
        ssm_enable(s->problem->ssm, kind, err) ? problem_get_filter(s->problem, err) : NULL;
    if (!workspace || !filter_run(workspace, &request, &estimate, NULL, err))
        return false;
    s->exact = estimate.loglik;
    return true;
}

/* One run claims no standard error, and is often one of many in a caller's loop. */
static bool check_estimate(loglik_session *s, skua_error *err)
{
    if (s->runs == 1 || s->estimator->is_exact || s->unknown_weight > MAX_LOST_WEIGHT)
        return true;
    filter *workspace = NULL;
    if (!s->job->estimator.loglik && !(workspace = problem_get_filter(s->problem, err)))
        return false;
    estimate_sample sample = {get_request(s, 0), s->logliks, s->runs, s->exact};
    if (s->settings.particles > DEFAULT_PARTICLES)
        ssm_use_threads(s->problem->ssm, job_get_pool(s->job));
    bool ok = job_report_stage(s->job, "checking the estimate", NAN, err) &&
              estimate_check(s->problem->ssm, workspace, &sample, &s->verdict, err);
    ssm_use_threads(s->problem->ssm, NULL);
    return ok;
}

static json_t *encode_row(const plan *p, size_t row, double loglik, double ess)
{
    return json_pack("{sfsoso}", "time", p->rows[row].time, "loglik", encode_number(loglik), "ess",
                     encode_number(ess));
}

static void set_verdict(const loglik_session *s, skua_result *result)
{
    const row_blame *blame = &s->verdict.blame;
    const plan *p = s->problem->plan;
    json_t *rows = json_array();
    for (const blamed_row *r = blame->rows; r < blame->rows + blame->row_count; r++)
        rows = document_append(rows, encode_row(p, r->row, r->loglik, r->ess));
    result_set(result, "blamed_rows", rows);
    if (s->verdict.status == ESTIMATE_USABLE)
        return;
    text message = {0};
    estimate_describe(&s->verdict, &message);
    text_printf(&message, " [unreliable]\n");
    row_blame_describe(s->problem->ssm, blame, &message);
    result_warn(result, "unreliable", true,
                "this log-likelihood is probably too low, and has no standard error: %s",
                message.failed ? "" : message.chars);
    text_free(&message);
}

static bool add_unknown_weight_warning(loglik_session *s, skua_result *result, skua_error *err)
{
    text fault = {0};
    likelihood_request request = get_request(s, s->first_limit);
    bool ok = engine_explain(s->job, s->problem, &request, NULL, &fault, err);
    result_warn(
        result, "unknown-weight", s->unknown_weight > MAX_LOST_WEIGHT,
        "a fraction %.2g of the weight, summed over the rows, reached a limit of skua's, so "
        "this log-likelihood is only a lower bound [unknown-weight]\n%s",
        s->unknown_weight, fault.length ? fault.chars : "");
    text_free(&fault);
    return ok;
}

static bool add_warnings(loglik_session *s, skua_result *result, skua_error *err)
{
    if (s->unknown_weight > 0 && !add_unknown_weight_warning(s, result, err))
        return false;
    bool collapsed_by_model = s->collapse_count && s->unknown_weight <= MAX_LOST_WEIGHT;
    text collapse = {0}, fault = {0};
    likelihood_request collapsed = get_request(s, s->first_collapse);
    likelihood_request faulty = get_request(s, s->first_fault);
    bool ok =
        (!collapsed_by_model ||
         engine_explain(s->job, s->problem, &collapsed, &collapse, NULL, err)) &&
        (s->lost_weight == 0 || engine_explain(s->job, s->problem, &faulty, NULL, &fault, err));
    if (ok && collapsed_by_model)
        result_warn(result, "collapse", false,
                    "the likelihood came out as 0 in %zu of %zu run%s.\n%s", s->collapse_count,
                    s->runs, s->runs == 1 ? "" : "s", collapse.length ? collapse.chars : "");
    if (ok && s->lost_weight > 0)
        result_warn(
            result, "lost-weight", s->lost_weight > MAX_LOST_WEIGHT,
            "invalid values cost a fraction %.2g of the weight, summed over the rows%s.\n%s",
            s->lost_weight,
            s->lost_weight > MAX_LOST_WEIGHT
                ? ", so this is not the likelihood of the model as it was meant"
                : "",
            fault.length ? fault.chars : "");
    if (s->has_failed_validation)
        result_warn(result, "twisting", true,
                    "the twisted filter's estimates fall short of the bootstrap filter's here, as "
                    "when the hidden states have several modes; use " OPTION_VALUE(
                        "filter", "bootstrap") " [twisting]");
    text_free(&collapse);
    text_free(&fault);
    return ok;
}

static json_t *encode_rows(const loglik_session *s)
{
    const plan *p = s->problem->plan;
    json_t *rows = json_array();
    for (size_t row = 0; row < p->row_count; row++)
        rows = document_append(rows, encode_row(p, row, s->row_loglik[row] / s->row_runs[row],
                                                s->row_ess[row] / s->row_runs[row]));
    return rows;
}

static void set_result(const loglik_session *s, skua_result *result)
{
    sample_estimate total = sample_log_mean_exp(s->logliks, s->runs);
    sample_moments logs = sample_compute_moments(s->logliks, s->runs);
    if (s->collapse_count)
        logs = (sample_moments){-INFINITY, NAN};
    if (s->estimator->is_exact)
        total.se = logs.sd = 0;
    if (s->verdict.status != ESTIMATE_USABLE || s->has_failed_validation ||
        s->unknown_weight > MAX_LOST_WEIGHT)
        total.se = NAN;
    result_set(result, "loglik", encode_number(total.value));
    result_set(result, "se", encode_number(total.se));
    result_set(result, "mean", encode_number(logs.mean));
    result_set(result, "sd", encode_number(logs.sd));
    result_set(result, "values", encode_numbers(s->logliks, s->runs));
    result_set(result, "exact", isnan(s->exact) ? json_null() : encode_number(s->exact));
    engine_set_estimator_fields(s->job, s->estimator, s->settings.particles, result);
    result_set(result, "runs", json_integer((json_int_t)s->runs));
    result_set(result, "seconds", encode_number(s->seconds));
    result_set(result, "seed", json_integer((json_int_t)s->job->seed));
    result_set(result, "lost_weight", encode_number(s->lost_weight));
    result_set(result, "unknown_weight", encode_number(s->unknown_weight));
    set_verdict(s, result);
    if (s->job->options.rows && s->row_runs)
        result_set(result, "rows", encode_rows(s));
    describe_loglik(s->problem->model, s->problem->plan, result->object, &result->text);
}

static bool run_loglik(skua_job *job, const void *unused, skua_result *result, skua_error *err)
{
    (void)unused;
    loglik_session s = {.job = job, .problem = &job->problem, .memory = &result->memory};
    if (!job_load(job, JOB_DATA, err) || !find_point(&s, err) || !prepare_runs(&s, err) ||
        !run_filters(&s, err) || !compute_exact_loglik(&s, err) || !check_estimate(&s, err))
        return false;
    set_result(&s, result);
    problem_warn(s.problem, result);
    return add_warnings(&s, result, err);
}

skua_result *skua_loglik(skua_job *job, skua_error *err)
{
    return job_run(job, "loglik", run_loglik, NULL, err);
}
