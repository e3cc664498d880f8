/* The bootstrap filter on a continuous state. The series is short so that one particle is enough
 * to see a bias of a few percent. */
#include "estimates.h"
#include "quadrature.h"

static const char MODEL[] = "initial { x ~ normal(0, 1) }\n"
                            "step { x ~ normal(0.9 * x, 0.4) }\n"
                            "observe { y ~ normal(x, 1) }";
static const double Y[] = {0.9, 1.4, NAN, 0.2, 1.6, 1.1};
enum { ROWS = sizeof Y / sizeof *Y };

static double get_damped_mean(double x)
{
    return 0.9 * x;
}

static double get_unit_normal_density(double y, double x)
{
    return gsl_ran_gaussian_pdf(y - x, 1);
}

static const scalar_model EXACT = {0, 1, 0.4, get_damped_mean, get_unit_normal_density, -8, 8};

TEST(unbiased_for_every_particle_number_and_scheme)
{
    test_problem p = create_problem_from_values(MODEL, Y, ROWS);
    assert_always_unbiased(&p, SKUA_FILTER_BOOTSTRAP, 200000, integrate_loglik(&EXACT, Y, ROWS),
                           0.01);
    problem_close(&p);
}

TEST(unbiased_with_default_or_no_resampling)
{
    test_problem p = create_problem_from_values(MODEL, Y, ROWS);
    double loglik = integrate_loglik(&EXACT, Y, ROWS);
    for (size_t particles = 2; particles < 10000; particles = 3 * particles - 1) {
        filter_settings settings = make_bootstrap_settings(particles);
        assert_unbiased(&p, settings, 100 + 100000 / particles, loglik, 0.01);
        settings.resample_below = 1e-9;
        assert_unbiased(&p, settings, 100 + 100000 / particles, loglik, 0.01);
    }
    problem_close(&p);
}

TEST(the_comparison_detects_a_bias_of_two_percent)
{
    test_problem p = create_problem_from_values(MODEL, Y, ROWS);
    ratio r = estimate_mean_ratio(&p, make_bootstrap_settings(33), 200000 / 35,
                                  integrate_loglik(&EXACT, Y, ROWS) + 0.02);
    assert_true(1 - r.mean > STANDARD_ERRORS * r.se);
    problem_close(&p);
}

TEST(details_do_not_change_the_estimate)
{
    test_problem p = create_problem_from_values(MODEL, Y, ROWS);
    double row_loglik[ROWS], row_ess[ROWS], path[ROWS], forecasts[ROWS * 5];
    filter_details details = {row_loglik, row_ess, path, forecasts, 5, NULL, NULL};
    for (uint64_t run = 0; run < 40; run++) {
        filter_settings settings = {SKUA_FILTER_BOOTSTRAP, 1 + 3 * run, run % 4, run % 5 / 4.0};
        double without_details = problem_run_filter(&p, settings, run, NULL).loglik, sum = 0;
        assert_near(problem_run_filter(&p, settings, run, &details).loglik, without_details, 0);
        for (size_t row = 0; row < ROWS; row++)
            sum += row_loglik[row];
        assert_near(sum, without_details, 1e-10);
    }
    problem_close(&p);
}

static double get_tilted_density(double y, double x)
{
    return get_unit_normal_density(y, x) * (y == Y[0] ? exp(x) : 1);
}

/* Weighted by its estimate, a path is a draw from the smoothing distribution, whatever N is. */
TEST(paths_are_properly_weighted)
{
    test_problem p = create_problem_from_values(MODEL, Y, ROWS);
    scalar_model tilted = EXACT;
    tilted.density = get_tilted_density;
    double expected = integrate_loglik(&tilted, Y, ROWS), path[ROWS];
    enum { RUNS = 20000 };
    for (int scheme = 0; scheme <= SKUA_RESAMPLE_MULTINOMIAL; scheme++) {
        filter_settings settings = {SKUA_FILTER_BOOTSTRAP, 9, scheme, scheme % 2 ? 1 : 0.6};
        double sum = 0, squares = 0;
        for (uint64_t run = 0; run < RUNS; run++) {
            double loglik =
                problem_run_filter(&p, settings, run, &(filter_details){.path = path}).loglik;
            double value = exp(loglik + path[0] - expected);
            sum += value / RUNS;
            squares += value * value / RUNS;
        }
        assert_near(sum, 1, STANDARD_ERRORS * sqrt((squares - sum * sum) / RUNS));
    }
    problem_close(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unbiased_for_every_particle_number_and_scheme),
        cmocka_unit_test(unbiased_with_default_or_no_resampling),
        cmocka_unit_test(the_comparison_detects_a_bias_of_two_percent),
        cmocka_unit_test(details_do_not_change_the_estimate),
        cmocka_unit_test(paths_are_properly_weighted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
