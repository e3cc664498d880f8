#include <gsl/gsl_errno.h>
#include <locale.h>
#include <pthread.h>

#include "jobs.h"

static double level_loglik(double mean)
{
    return -log(4 * M_PI) - (pow(0.5 - mean, 2) + pow(1.5 - mean, 2)) / 4;
}

static double loglik_with(skua_job *job, const char *list)
{
    set_options(job, list);
    skua_result *result = require_result(skua_loglik(job, &err));
    double loglik = skua_result_number(result, "loglik");
    skua_result_free(result);
    return loglik;
}

TEST(a_loaded_model_follows_every_change)
{
    skua_job *job = create_level_job();
    assert_near(loglik_with(job, "set=a=0.25"), level_loglik(0.25), 1e-12);
    assert_near(loglik_with(job, "set=a=1"), level_loglik(1), 1e-12);
    assert_near(loglik_with(job, "set=a=9,k=2 set=a=1"), level_loglik(3), 1e-12);
    assert_near(loglik_with(job, "set=a=1"), level_loglik(1), 1e-12);
    set_input(job, SKUA_INPUT_DATA, "time,y\n1,1.5\n2,2.5\n");
    assert_near(loglik_with(job, "set=a=1"), level_loglik(0), 1e-12);

    set_options(job, "set=a=1,unknown=2");
    assert_null(skua_loglik(job, &err));
    assert_contains(err.message, "unknown");
    assert_null(skua_loglik(job, NULL));
    skua_job_free(job);
}

TEST(a_rejected_value_changes_nothing)
{
    skua_job *job = create_level_job();
    set_options(job, "set=a=1 resample_below=0.5");
    assert_false(skua_job_set(job, "set", "a=2,k=", &err));
    assert_false(skua_job_set(job, "no_such", "1", &err));
    skua_result *result = require_result(skua_loglik(job, &err));
    assert_near(skua_result_number(result, "loglik"), level_loglik(1), 1e-12);
    skua_result_free(result);
    skua_job_free(job);
}

TEST(numbers_keep_their_point_in_a_comma_locale)
{
    const char *directory = getenv("SKUA_TEST_LOCALES");
    if (directory)
        setenv("LOCPATH", directory, 1);
    if (!setlocale(LC_ALL, "de_DE"))
        skip();
    skua_job *job = create_level_job();
    set_options(job, "set=a=0.25");
    skua_result *result = require_result(skua_loglik(job, &err));
    assert_contains(skua_result_text(result), "-2.93");
    assert_contains(skua_result_json(result), "-2.93");
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_ALL, "C");
    skua_result_free(result);
    skua_job_free(job);
}

static void callers_handler(const char *reason, const char *file, int line, int code)
{
    fail_msg("GSL's error %d at %s:%d: %s", code, file, line, reason);
}

typedef struct {
    skua_job *job;
    pthread_t thread;
    bool armed;
} test_watcher;

static bool stop_when_sampling(void *context, const skua_progress *progress)
{
    test_watcher *w = context;
    assert_true(pthread_equal(w->thread, pthread_self()));
    gsl_error("as if from the library", __FILE__, __LINE__, GSL_EDOM);
    return !w->armed || strcmp(progress->stage, "sampling") != 0;
}

TEST(the_callback_stops_a_fit_that_then_resumes)
{
    gsl_set_error_handler(callers_handler);
    test_watcher w = {create_level_job(), pthread_self(), false};
    skua_job_on_progress(w.job, stop_when_sampling, &w);
    set_options(w.job, "seed=1 threads=3 particles=20 no-report");
    skua_result_free(require_result(skua_fit(w.job, "calm", &err)));
    w.armed = true;
    assert_null(skua_fit(w.job, NULL, &err));
    assert_int_equal(err.code, SKUA_ERR_INTERRUPTED);
    w.armed = false;
    skua_job_reset(w.job);
    skua_result_free(require_result(skua_resume(w.job, "level-fit", &err)));
    assert_same_file("level-fit/chain-4.csv", "calm/chain-4.csv");
    assert_ptr_equal(gsl_set_error_handler(NULL), callers_handler);
    skua_job_free(w.job);
}

static bool stop_at_a_repeat(void *last_fraction, const skua_progress *progress)
{
    bool repeated = *(double *)last_fraction == progress->fraction;
    *(double *)last_fraction = progress->fraction;
    return !repeated;
}

static bool estimate_slowly(void *calls, const double *a, size_t particles, uint64_t seed,
                            double *loglik)
{
    (void)a, (void)particles, (void)seed;
    ++*(int *)calls;
    *loglik = 0;
    return !usleep(150000);
}

TEST(the_callback_is_polled_within_a_slow_batch)
{
    int calls = 0;
    double fraction = NAN;
    skua_job *job = skua_job_new(&err);
    set_input(job, SKUA_INPUT_MODEL, "param a ~ normal(0, 1)");
    skua_job_use_estimator(job, &(skua_estimator){.context = &calls, .loglik = estimate_slowly});
    skua_job_on_progress(job, stop_at_a_repeat, &fraction);
    set_options(job, "set=a=0 runs=2 threads=1");
    assert_null(skua_loglik(job, &err));
    assert_int_equal(err.code, SKUA_ERR_INTERRUPTED);
    assert_in_range(calls, 0, 1);
    skua_job_free(job);
}

/* Each posterior here is normal with mean and variance 0.5. */
static void assert_posterior(skua_job *job, const char *directory)
{
    skua_job_reset(job);
    skua_result *result = require_result(skua_read(job, directory, &err));
    const skua_draws *draws = skua_result_draws(result);
    assert_true(skua_result_trusted(result));
    assert_int_equal(draws->variables, 3);
    assert_string_equal(draws->names[2], "a");
    size_t count = draws->chains * draws->iterations;
    double mean = 0, variance = 0;
    for (const double *a = draws->values + 2 * count; a < draws->values + 3 * count; a++) {
        mean += *a / count;
        variance += pow(*a - 0.5, 2) / count;
    }
    assert_near(mean, 0.5, 4 * sqrt(0.5 / 10000));
    assert_near(variance, 0.5, 4 * sqrt(0.5 / 4000));
    skua_result_free(result);
}

TEST(draws_are_read_back)
{
    skua_job *job = create_level_job();
    set_options(job, "seed=1 ess=10000 no-report");
    skua_result_free(require_result(skua_fit(job, "fit", &err)));
    assert_posterior(job, "fit");
    skua_job_free(job);
}

/* The first row's likelihood, times a noise of mean 1 that grows with the parameter. */
static bool estimate_first_row(void *context, const double *a, size_t particles, uint64_t seed,
                               double *loglik)
{
    double noise_scale = 1 / (1 + exp(-*a)) / sqrt((double)particles);
    *loglik = -pow(0.5 - *a, 2) / 4 + log(1 + (seed & 1 ? noise_scale : -noise_scale));
    return !context;
}

TEST(the_callers_estimator_is_sampled_exactly)
{
    skua_job *job = skua_job_new(&err);
    set_input(job, SKUA_INPUT_MODEL, "param a ~ normal(0, 1)\nlogdensity -(1.5 - a)^2 / 4\n");
    skua_job_use_estimator(job, &(skua_estimator){.loglik = estimate_first_row});
    set_options(job, "seed=1 particles=1");
    skua_result_free(require_result(skua_fit(job, "fit", &err)));
    set_options(job, "ess=10000");
    skua_result_free(require_result(skua_resume(job, "fit", &err)));

    skua_job_use_estimator(job, &(skua_estimator){.context = job, .loglik = estimate_first_row});
    assert_null(skua_fit(job, "failing", &err));
    assert_contains(err.message, "estimator failed");
    skua_job_use_estimator(job, NULL);
    assert_null(skua_resume(job, "fit", &err));
    assert_contains(err.message, "estimator");
    assert_posterior(job, "fit");
    skua_job_free(job);
}

TEST(advice_is_in_the_syntax_of_the_job)
{
    static const char *const expected[] = {
        [SKUA_SYNTAX_C] = "add \"set\" = \"a=...\"",
        [SKUA_SYNTAX_COMMAND_LINE] = "add --set a=...",
        [SKUA_SYNTAX_R] = "add `set = \"a=...\"`",
    };
    skua_job *job = create_level_job();
    for (skua_syntax syntax = SKUA_SYNTAX_C; syntax <= SKUA_SYNTAX_R; syntax++) {
        assert_null(skua_loglik(job, &err));
        assert_contains(err.message, expected[syntax]);
        skua_job_set_syntax(job, syntax + 1);
    }
    assert_false(skua_job_set(job, "max-time", "--max-time", &err));
    assert_contains(err.message, "`max_time` takes a time");
    assert_contains(err.message, "not `--max-time`");
    skua_job_free(job);
}

TEST(a_stored_warning_is_in_the_syntax_of_its_reader)
{
    skua_job *job = create_level_job();
    set_options(job, "seed=1 ess=1e9 max-time=0.01 no-report");
    skua_result_free(require_result(skua_fit(job, "a --b", &err)));
    skua_job_reset(job);
    skua_job_set_syntax(job, SKUA_SYNTAX_R);
    skua_result *summary = require_result(skua_summary(job, "a --b", &err));
    size_t count = 0;
    while (skua_result_warning(summary, count))
        count++;
    assert_string_equal(skua_result_warning_code(summary, count - 1), "max-time");
    assert_string_equal(skua_result_warning(summary, count - 1),
                        "`max_time` ran out. To go on: skua_resume(\"a --b\")");
    assert_null(skua_result_warning_code(summary, count));
    skua_result_free(summary);
    skua_job_free(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_model_follows_every_change),
        cmocka_unit_test(a_rejected_value_changes_nothing),
        cmocka_unit_test(numbers_keep_their_point_in_a_comma_locale),
        scratch_test(the_callback_stops_a_fit_that_then_resumes),
        cmocka_unit_test(the_callback_is_polled_within_a_slow_batch),
        scratch_test(draws_are_read_back),
        cmocka_unit_test(advice_is_in_the_syntax_of_the_job),
        scratch_test(a_stored_warning_is_in_the_syntax_of_its_reader),
        scratch_test(the_callers_estimator_is_sampled_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
