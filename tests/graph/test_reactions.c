/* Small networks are unrolled and large ones stay loops, and both must have the right distribution.
 */
#include <gsl/gsl_randist.h>

#include "filter/simulate.h"
#include "fixture.h"

enum { RUNS = 1500, MEMBERS = 20 };

/* Members move along a line of K stages at rate 2, and die at rate 0.5. Others are born. */
static double *simulate_line(const char *method, int stages, bool deterministic, test_problem *p)
{
    text model = {0};
    text_printf(&model,
                "const K = %d\nstart 0\ninitial { X[1..K] = 0; X[1] = %d; born = 0 }\n"
                "reactions %s {\n  for k in 1..K {\n"
                "    if k < K { X[k] -> X[k + 1] at 2 * X[k] }\n"
                "    X[k] -> at X[k] / 2\n  }\n  -> 2 born at 3\n}\n"
                "observe { y ~ poisson(sum(X)) }",
                stages, MEMBERS, method);
    *p = create_problem(
        (problem_text){.model = model.chars, .times = "1:1", .deterministic = deterministic});
    text_free(&model);
    skua_error err;
    double *states = calloc(RUNS * p->model->state_count, sizeof(double));
    simulator *sim = simulator_new(p->ssm, &err);
    simulation job = {.values = p->values, .runs = RUNS, .states = states};
    assert_succeeds(simulator_run(sim, &job, &err), err);
    simulator_free(sim);
    return states;
}

static void check_line(const char *method, bool deterministic, double (*probability)(int moves))
{
    static const int sizes[] = {5, 300};
    for (size_t i = 0; i < 2; i++) {
        test_problem p;
        double *states = simulate_line(method, sizes[i], deterministic, &p);
        size_t width = p.model->state_count;
        double means[5] = {0};
        for (size_t run = 0; run < RUNS; run++)
            for (size_t k = 0; k < 5; k++)
                means[k] += states[run * width + (k < 4 ? k : width - 1)] / RUNS;
        for (int k = 0; k < 4; k++)
            assert_near(means[k], MEMBERS * probability(k),
                        deterministic ? 1e-7 : 4 * sqrt(MEMBERS * probability(k) / RUNS));
        assert_near(means[4], 6, deterministic ? 1e-7 : 4 * sqrt(12.0 / RUNS));
        free(states);
        problem_close(&p);
    }
}

static double in_continuous_time(int moves)
{
    return exp(-0.5) * gsl_ran_poisson_pdf(moves, 2);
}

static double in_four_leaps(int moves)
{
    double stays = exp(-2.5 / 4), goes_on = 0.8 * (1 - stays);
    return pow(stays + goes_on, 4) * gsl_ran_binomial_pdf(moves, goes_on / (stays + goes_on), 4);
}

TEST(exact_events)
{
    check_line("", false, in_continuous_time);
}

TEST(leaps)
{
    check_line("(dt = 0.25, method = leap)", false, in_four_leaps);
}

TEST(the_ode)
{
    check_line("", true, in_continuous_time);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_events),
        cmocka_unit_test(leaps),
        cmocka_unit_test(the_ode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
