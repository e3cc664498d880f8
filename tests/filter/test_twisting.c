#include "fixture.h"

/* Without noise the catches drive this stock to its floor, where no small change can save it. */
TEST(the_reference_trajectory_reaches_a_mode_that_the_noise_free_path_cannot)
{
    test_problem p = create_problem((problem_text){
        .model = "initial { stock = 10 }\n"
                 "step { stock ~ lognormal(log(max(1.3 * stock - 3.6, 0.01)), 0.15) }\n"
                 "observe { y ~ lognormal(log(stock), 0.1) }",
        .data =
            "time,y\n1,10\n2,10\n3,11\n4,10\n5,9\n6,10\n7,10\n8,11\n9,10\n10,10\n11,9\n12,10\n"});
    filter_settings many = {.kind = SKUA_FILTER_BOOTSTRAP, .particles = 200000};
    filter_settings few = {.kind = SKUA_FILTER_TWISTED, .particles = 8};
    double reference = problem_run_filter(&p, many, 0, NULL).loglik, sum = 0, squares = 0;
    enum { RUNS = 400 };
    for (int run = 0; run < RUNS; run++) {
        double ratio = exp(problem_run_filter(&p, few, run, NULL).loglik - reference);
        sum += ratio;
        squares += (ratio - 1) * (ratio - 1);
    }
    assert_true(squares / RUNS < 0.1);
    /* The reference itself has an sd of 0.01. */
    assert_near(sum / RUNS, 1, 4 * sqrt(squares / RUNS / RUNS + 1e-4));
    problem_close(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_trajectory_reaches_a_mode_that_the_noise_free_path_cannot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
