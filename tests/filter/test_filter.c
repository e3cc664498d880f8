/* An estimate depends on its request alone. */
#include "fixture.h"

static const char *const epidemic = "counter cases\nstart 0\n"
                                    "initial { S = 500; I = 10; R = 0 }\n"
                                    "reactions (dt = 0.5, method = leap) {\n"
                                    "  S -> I + cases at 0.001 * S * I\n  I -> R at 0.2 * I\n}\n"
                                    "observe { y ~ poisson(cases + 0.1) }";
static const char *const growth = "initial { x ~ normal(1, 1); size = exp(x) }\n"
                                  "step { x ~ normal(0.8 * x, 0.4); size = exp(x) }\n"
                                  "observe { y ~ poisson(4 * exp(x)) }";
static const char *const counts = "time,y\n1,5\n2,9\n3,NA\n4,11\n5,14\n6,13\n7,20\n8,17\n9,22\n";
enum { ROWS = 9 };

static void check_history_and_details_change_nothing(const char *model, skua_filter kind)
{
    test_problem p = create_problem((problem_text){.model = model, .data = counts});
    for (size_t particles = 1; particles < 700; particles = particles * 3 + 2) {
        filter_settings settings = {.kind = kind, .particles = particles};
        double without_details = problem_run_filter(&p, settings, 1, NULL).loglik;
        problem_run_filter(&p, settings, 2, NULL);
        double path[ROWS * 4], rows[ROWS], ess[ROWS], forecasts[ROWS * 3], sum = 0;
        filter_details details = {rows, ess, path, forecasts, 3, NULL, NULL};
        assert_true(problem_run_filter(&p, settings, 1, &details).loglik == without_details);
        assert_true(problem_run_filter(&p, settings, 2, NULL).loglik != without_details);
        for (size_t row = 0; row < ROWS; row++)
            sum += rows[row];
        assert_near(sum, without_details, 1e-9);
    }
    problem_close(&p);
}

TEST(history_and_details_change_no_estimate)
{
    check_history_and_details_change_nothing(epidemic, SKUA_FILTER_BOOTSTRAP);
    check_history_and_details_change_nothing(growth, SKUA_FILTER_TWISTED);
}

TEST(threads_change_no_estimate)
{
    skua_error err;
    test_problem p = create_problem((problem_text){.model = epidemic, .data = counts});
    filter_settings settings = {.kind = SKUA_FILTER_BOOTSTRAP, .particles = 20001};
    likelihood_estimate alone = problem_run_filter(&p, settings, 1, NULL);
    pool *threads = pool_new(3, &err);
    ssm_use_threads(p.ssm, threads);
    likelihood_estimate shared = problem_run_filter(&p, settings, 1, NULL);
    assert_true(alone.loglik == shared.loglik && alone.cost == shared.cost);
    problem_close(&p);
    pool_free(threads);
}

/* R affects nothing, so resampling copies it only when a path is requested. */
TEST(a_path_is_one_particles_history_in_every_state)
{
    test_problem p = create_problem((problem_text){.model = epidemic, .data = counts});
    enum { CASES, S, I, R, STATES };
    size_t slot[STATES] = {0};
    const char *const names[] = {"cases", "S", "I", "R"};
    for (size_t i = 0; i < STATES; i++)
        while (strcmp(p.model->states[slot[i]].name, names[i]) != 0)
            slot[i]++;
    double path[ROWS][STATES];
    filter_settings settings = {SKUA_FILTER_BOOTSTRAP, 300, SKUA_RESAMPLE_MULTINOMIAL, 1};
    problem_run_filter(&p, settings, 1, &(filter_details){.path = path[0]});
    for (size_t row = 0; row < ROWS; row++) {
        const double *now = path[row];
        assert_near(now[slot[S]] + now[slot[I]] + now[slot[R]], 510, 0);
        assert_near(now[slot[CASES]], (row ? path[row - 1][slot[S]] : 500) - now[slot[S]], 0);
    }
    problem_close(&p);
}

TEST(a_cancelled_filter_fails)
{
    skua_error err;
    atomic_bool cancel = true;
    test_problem p = create_problem((problem_text){.model = epidemic, .data = counts});
    ssm *s = ssm_new(p.model, p.plan, false, &cancel, &err);
    filter *f = filter_new(s, &err);
    likelihood_request request = {.values = p.values, .settings = {SKUA_FILTER_BOOTSTRAP, 8, 0, 0}};
    assert_false(filter_run(f, &request, &(likelihood_estimate){0}, NULL, &err));
    assert_int_equal(err.code, SKUA_ERR_INTERRUPTED);
    filter_free(f);
    ssm_free(s);
    problem_close(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(history_and_details_change_no_estimate),
        cmocka_unit_test(threads_change_no_estimate),
        cmocka_unit_test(a_path_is_one_particles_history_in_every_state),
        cmocka_unit_test(a_cancelled_filter_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
