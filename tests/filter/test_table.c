/* Properties that every entry of the filter table must have. */
#include "fixture.h"

static const char *const RANDOM_WALK = "initial { x ~ normal(0, 1) }\nstep { x ~ normal(x, 1) }\n"
                                       "observe { y ~ normal(x, 1) }";
static const char *const DEATH_PROCESS = "initial { x = 9 }\nreactions { x -> at 0.1 * x }\n"
                                         "observe { y ~ poisson(x + 1) }";
static const char *const DATA = "time,y\n1,2\n2,1\n";

TEST(each_filter_runs_once_enabled)
{
    for (int kind = FILTER_KIND_BEGIN; kind < FILTER_KIND_END; kind++) {
        const filter_traits *traits = filter_get_traits(kind);
        test_problem p = create_problem((problem_text){
            .model = RANDOM_WALK, .data = DATA, .deterministic = traits->omits_process_noise});
        filter_settings settings = {.kind = kind, .particles = traits->initial_particles};
        likelihood_estimate first = problem_run_filter(&p, settings, 1, NULL);
        assert_true(isfinite(first.loglik) && first.cost > 0);
        assert_true(filter_get_bytes(p.ssm, &settings) > 0);
        double second = problem_run_filter(&p, settings, 2, NULL).loglik;
        assert_int_equal(first.loglik == second, traits->is_exact);
        assert_near(problem_run_filter(&p, settings, 1, NULL).loglik, first.loglik, 0);
        problem_close(&p);
    }
}

TEST(a_filter_that_does_not_apply_gives_the_reason_and_does_not_run)
{
    test_problem p = create_problem((problem_text){.model = DEATH_PROCESS, .data = DATA});
    size_t refused_count = 0;
    for (int kind = FILTER_KIND_BEGIN; kind < FILTER_KIND_END; kind++) {
        if (ssm_supports(p.model, kind, NULL))
            continue;
        refused_count++;
        skua_error err;
        assert_false(ssm_enable(p.ssm, kind, &err));
        assert_contains(err.message, filter_get_traits(kind)->label);
        assert_contains(err.message, "reactions do not have normal noise");
        likelihood_request request = {.values = p.values,
                                      .settings = {.kind = kind, .particles = 8}};
        assert_false(filter_run(p.filter, &request, &(likelihood_estimate){0}, NULL, &err));
        assert_contains(err.message, "not enabled");
    }
    assert_true(refused_count >= 2);
    problem_close(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_filter_runs_once_enabled),
        cmocka_unit_test(a_filter_that_does_not_apply_gives_the_reason_and_does_not_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
