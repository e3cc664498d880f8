/* The deterministic likelihood against R's deSolve, as ode.R computes it, and plain loops. */
#include <gsl/gsl_randist.h>

#include "estimates.h"

static double compute_loglik(const char *model, const char *data)
{
    test_problem p =
        create_problem((problem_text){.model = model, .data = data, .deterministic = true});
    filter_settings settings = {.kind = SKUA_FILTER_DETERMINISTIC};
    double value = problem_run_filter(&p, settings, 0, NULL).loglik;
    assert_near(problem_run_filter(&p, settings, 1, NULL).loglik, value, 0);
    problem_close(&p);
    return value;
}

/* The output of ode.R. */
static const double EPIDEMIC_LOGLIK = -253.757058020122, KINETICS_LOGLIK = -119.059253493961;

#define EPIDEMIC(reactions)                                                                        \
    "start 0\ncounter onsets\ninitial { S = 9990; E = 0; I ~ poisson(10) }\n" reactions " {\n"     \
    "    let force = 0.9 * I / 10000\n"                                                            \
    "    S -> E at force * S\n    E -> I + onsets at E / 2\n    I -> at I / 3\n}\n"                \
    "observe { y ~ poisson(0.5 * onsets) }"

static const char CASES[] = "time,y\n7,25\n14,130\n21,NA\n28,1400\n35,1500\n42,620\n49,150";

TEST(an_epidemic_with_a_counter)
{
    assert_near(compute_loglik(EPIDEMIC("reactions"), CASES), EPIDEMIC_LOGLIK, 1e-5);
    assert_near(compute_loglik(EPIDEMIC("reactions (dt = 1, method = leap)"), CASES),
                EPIDEMIC_LOGLIK, 1e-5);
}

/* The forcing is held through each step, as in the stochastic model. */
TEST(forced_and_stiff_kinetics)
{
    assert_near(
        compute_loglik("start 0\ninitial { A = 100; B = 0 }\nreactions (dt = 0.5) {\n"
                       "    let supply = 20 * (1 + sin(t))\n    -> A at supply\n"
                       "    2 A -> B at 2 * A^2\n    B -> 2 A at 300 * B\n    B -> at 0.3 * B\n}\n"
                       "observe { y ~ normal(A, 2) }",
                       "time,y\n1,55\n2.5,60\n4,57\n9,54"),
        KINETICS_LOGLIK, 1e-5);
}

TEST(a_step_takes_each_draw_at_its_mean)
{
    const double y[] = {10, 14, 13};
    double x = exp(3 + 0.5 * 0.5 / 2), expected = 0;
    for (int row = 0; row < 3; row++) {
        expected += log(gsl_ran_binomial_pdf((unsigned)y[row], 0.5, (unsigned)round(x)));
        x = 0.7 * x + 2 * 3.0 + 1 / 4.0 + sqrt(2 / M_PI);
    }
    assert_near(
        compute_loglik("initial { x ~ lognormal(3, 0.5) }\nstep {\n"
                       "    let kept ~ binomial(x, 0.7); let born ~ gamma(shape = 2, scale = 3)\n"
                       "    let a ~ beta(1, 3); let b ~ normal(0, 1) in (0, inf)\n"
                       "    x = kept + born + a + b\n}\nobserve { y ~ binomial(x, 0.5) }",
                       "time,y\n1,10\n2,14\n3,13"),
        expected, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_epidemic_with_a_counter),
        cmocka_unit_test(forced_and_stiff_kinetics),
        cmocka_unit_test(a_step_takes_each_draw_at_its_mean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
