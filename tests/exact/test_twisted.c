/* The twisted filter against quadrature, where its Gaussian approximation is good and bad. */
#include "estimates.h"
#include "quadrature.h"

#define AUTOREGRESSION "initial { x ~ normal(0, 1) }\nstep { x ~ normal(0.8 * x, 0.5) }\n"

static double get_damped_mean(double x)
{
    return 0.8 * x;
}

static void check_unbiased(const char *model, const scalar_model *exact, const double *y,
                           size_t rows, double max_se)
{
    test_problem p = create_problem_from_values(model, y, rows);
    double loglik = integrate_loglik(exact, y, rows);
    assert_always_unbiased(&p, SKUA_FILTER_TWISTED, 15000, loglik, max_se);
    assert_unbiased(&p, (filter_settings){.kind = SKUA_FILTER_TWISTED, .particles = 8}, 30000,
                    loglik, max_se / 5);
    problem_close(&p);
}

static double get_poisson_density(double y, double x)
{
    return gsl_ran_poisson_pdf((unsigned)y, exp(x + 1));
}

TEST(poisson_counts_with_a_zero_and_an_outlier)
{
    check_unbiased(AUTOREGRESSION "observe { y ~ poisson(exp(x + 1)) }",
                   &(scalar_model){0, 1, 0.5, get_damped_mean, get_poisson_density, -7, 7},
                   (double[]){3, 0, NAN, 60, 5, 2}, 6, 0.05);
}

static double get_student_t_density(double y, double x)
{
    return gsl_ran_tdist_pdf((y - x) / 0.4, 3) / 0.4;
}

TEST(heavy_tails_and_an_outlier)
{
    const char *model = AUTOREGRESSION "observe { y ~ student_t(3, x, 0.4) }";
    scalar_model exact = {0, 1, 0.5, get_damped_mean, get_student_t_density, -8, 8};
    check_unbiased(model, &exact, (double[]){0.3, -0.4, 40, 0.1, 0.8}, 5, 0.05);
    /* Near enough that the state may or may not have followed it. */
    check_unbiased(model, &exact, (double[]){0.3, -0.4, 3, 0.1, 0.8}, 5, 0.05);
}

static double get_squared_state_density(double y, double x)
{
    return gsl_ran_gaussian_pdf(y - x * x, 0.7);
}

/* Only the rare untwisted moves find the second mode, which here takes one of them. A mode that
 * takes several in a row is reached too seldom for any affordable number of runs to average. */
TEST(a_posterior_with_two_modes)
{
    const double y[] = {1.5, NAN, NAN};
    test_problem p = create_problem_from_values(
        "initial { x ~ normal(0.3, 1) }\nstep { x ~ normal(0.8 * x, 0.5) }\n"
        "observe { y ~ normal(x^2, 0.7) }",
        y, 3);
    double loglik = integrate_loglik(
        &(scalar_model){0.3, 1, 0.5, get_damped_mean, get_squared_state_density, -7, 7}, y, 3);
    for (int scheme = 0; scheme <= SKUA_RESAMPLE_MULTINOMIAL; scheme++)
        assert_unbiased(&p, (filter_settings){SKUA_FILTER_TWISTED, 256, scheme, scheme / 3.0},
                        10000, loglik, 0.03);
    problem_close(&p);
}

/* On 40 rows of the first of these, a twisted fit passes its checks 11 standard errors out. */
TEST(has_a_caveat_where_it_could_miss_a_mode)
{
    const struct {
        const char *observation;
        bool safe;
    } cases[] = {
        {"y ~ normal(x^2, 0.7)", false},
        {"y ~ normal(x * x, 0.7)", false},
        {"y ~ poisson(abs(x))", false},
        {"y ~ normal(sin(x), 0.1)", false},
        {"y ~ poisson(exp(x) + exp(-x))", false},
        {"y ~ cauchy(x, 0.1)", false},
        {"y ~ normal(if x > 0 then x else -x, 1)", false},
        {"y ~ poisson(exp(x + 1))", true},
        {"y ~ normal(0, exp(x / 2))", true},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        text source = {0};
        text_printf(&source, AUTOREGRESSION "observe { %s }", cases[i].observation);
        ir_model *model = compile_model(source.chars);
        if ((ssm_supports(model, SKUA_FILTER_TWISTED, NULL) &&
             !ssm_has_caveat(model, SKUA_FILTER_TWISTED, NULL)) != cases[i].safe)
            fail_msg("%s is misjudged", cases[i].observation);
        ir_model_free(model);
        text_free(&source);
    }
}

static double get_ricker_mean(double x)
{
    return x + 0.9 * (1 - exp(x));
}

TEST(a_mean_that_is_not_linear)
{
    check_unbiased("initial { x ~ normal(0, 0.5) }\n"
                   "step { let e ~ normal(0, 1); x += 0.9 * (1 - exp(x)) + 0.4 * e }\n"
                   "observe { y ~ poisson(exp(x + 1)) }",
                   &(scalar_model){0, 0.5, 0.4, get_ricker_mean, get_poisson_density, -10, 5},
                   (double[]){1, 6, 2, NAN, 4}, 5, 0.05);
}

static double get_volatility_density(double y, double x)
{
    return gsl_ran_gaussian_pdf(y, exp(x / 2));
}

/* The sum and the difference of the two states are independent autoregressions, so the likelihood
 * is a product of two scalar ones. */
TEST(two_coupled_states)
{
    test_problem p = create_problem((problem_text){
        .model = "initial { a ~ normal(0, sqrt(0.5)); b ~ normal(0, sqrt(0.5)) }\n"
                 "step {\n    let u ~ normal(0, 0.5); let v ~ normal(0, 0.3)\n"
                 "    a = 0.8 * a + (u + v) / 2; b = 0.8 * b + (u - v) / 2\n}\n"
                 "observe { y ~ poisson(exp(a + b + 1)); z ~ normal(0, exp((a - b) / 2)) }",
        .data = "time,y,z\n1,4,0.1\n2,NA,-2.5\n3,9,NA\n4,1,1e-3"});
    double loglik =
        integrate_loglik(&(scalar_model){0, 1, 0.5, get_damped_mean, get_poisson_density, -7, 7},
                         (double[]){4, NAN, 9, 1}, 4) +
        integrate_loglik(&(scalar_model){0, 1, 0.3, get_damped_mean, get_volatility_density, -7, 7},
                         (double[]){0.1, -2.5, NAN, 1e-3}, 4);
    assert_always_unbiased(&p, SKUA_FILTER_TWISTED, 15000, loglik, 0.05);
    problem_close(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(poisson_counts_with_a_zero_and_an_outlier),
        cmocka_unit_test(heavy_tails_and_an_outlier),
        cmocka_unit_test(a_posterior_with_two_modes),
        cmocka_unit_test(has_a_caveat_where_it_could_miss_a_mode),
        cmocka_unit_test(a_mean_that_is_not_linear),
        cmocka_unit_test(two_coupled_states),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
