/* Log-likelihoods computed elsewhere: exactly, by quadrature, or by pomp and dust2. */
#include "estimates.h"

static test_problem load_shared_problem(const char *model, const char *data, const char *covariates,
                                        const lang_override *set)
{
    require_shared();
    const char *names[] = {model, data, covariates};
    text files[3] = {{0}};
    for (int i = 0; i < 3 && names[i]; i++) {
        text path = {0};
        text_printf(&path, i ? "../shared/%s.csv" : "../shared/models/%s.skua", names[i]);
        files[i] = read_source_file(path.chars);
        text_free(&path);
    }
    test_problem p = create_problem((problem_text){
        .model = files[0].chars, .data = files[1].chars, .covariates = files[2].chars, .set = set});
    for (int i = 0; i < 3; i++)
        text_free(&files[i]);
    return p;
}

static void assert_kalman(test_problem *p, double expected, double tolerance)
{
    filter_settings kalman = {.kind = SKUA_FILTER_KALMAN};
    assert_near(problem_run_filter(p, kalman, 0, NULL).loglik, expected, tolerance);
}

/* The log of the mean estimate, within the errors of both sides. */
static void assert_agrees(test_problem *p, filter_settings settings, size_t runs, double expected,
                          double its_se, double max_se)
{
    ratio r = estimate_mean_ratio(p, settings, runs, expected);
    double se = r.se / r.mean;
    print_message("%.3f +- %.3f against %.3f +- %.3f\n", expected + log(r.mean), se, expected,
                  its_se);
    assert_near(se, 0, max_se);
    assert_near(log(r.mean), 0, STANDARD_ERRORS * hypot(se, its_se));
}

static filter_settings make_twisted_settings(size_t particles)
{
    return (filter_settings){.kind = SKUA_FILTER_TWISTED, .particles = particles};
}

#define SEABIRD POINT({"b", 0.7}, {"log_sigma", log(0.3)})

TEST(seabird_lognormal)
{
    test_problem p = load_shared_problem("seabird_lognormal", "data/seabird", NULL, SEABIRD);
    assert_agrees(&p, make_bootstrap_settings(1000), 400, -31.6009704, 0, 0.03);
    assert_kalman(&p, -31.6009704, 5e-8);
    problem_close(&p);
}

TEST(seabird_poisson)
{
    test_problem p = load_shared_problem("seabird_poisson", "data/seabird", NULL, SEABIRD);
    assert_agrees(&p, make_bootstrap_settings(1000), 400, -249.1022, 5e-5, 0.03);
    assert_agrees(&p, make_twisted_settings(16), 2000, -249.1022, 5e-5, 0.02);
    problem_close(&p);
}

TEST(tristan_influenza)
{
    const double stages[] = {1, 4}, expected[] = {-121.38, -115.82};
    for (int i = 0; i < 2; i++) {
        test_problem p =
            load_shared_problem("seitl", "data/tristan_flu", NULL,
                                POINT({"K", stages[i]}, {"R0", 6}, {"D_lat", 1.3}, {"D_inf", 2},
                                      {"alpha", 0.5}, {"D_imm", 10.5}, {"rho", 0.7}));
        assert_agrees(&p, make_bootstrap_settings(2000), 40, expected[i], 0.03, 0.15);
        problem_close(&p);
    }
}

TEST(sir)
{
    test_problem p =
        load_shared_problem("sir", "data/sir_cases", NULL,
                            POINT({"beta", 0.3}, {"gamma", 0.15}, {"rho", 0.3}, {"k", 20}));
    assert_agrees(&p, make_bootstrap_settings(500), 60, -486.99, 0.01, 0.06);
    problem_close(&p);
}

TEST(nile)
{
    const char *files[] = {"cases/nile", "cases/nile_gaps"};
    const double expected[] = {-641.585578, -389.626978};
    for (int i = 0; i < 2; i++) {
        test_problem p =
            load_shared_problem("nile", files[i], NULL, POINT({"H", 15099}, {"Q", 1469.1}));
        assert_agrees(&p, make_bootstrap_settings(2000), 100, expected[i], 0, 0.05);
        assert_kalman(&p, expected[i], 5e-7);
        problem_close(&p);
    }
}

TEST(stochastic_volatility)
{
    const double mean[] = {-0.0353103, 0}, expected[] = {-918.65421, -923.47959};
    for (int i = 0; i < 2; i++) {
        test_problem p = load_shared_problem(
            "volatility", "cases/pound_dollar", NULL,
            POINT({"m", mean[i]}, {"mu", -0.918312}, {"phi", 0.974324}, {"sigma", 0.169728}));
        assert_agrees(&p, make_bootstrap_settings(1000), 50, expected[i], 0, 0.15);
        assert_agrees(&p, make_twisted_settings(64), 100, expected[i], 0, 0.1);
        problem_close(&p);
    }
}

TEST(school_influenza)
{
    test_problem p =
        load_shared_problem("school_flu", "cases/school_flu", NULL,
                            POINT({"beta", 0.004}, {"mu_I", 1}, {"mu_B", 0.48}, {"rho", 0.97}));
    assert_agrees(&p, make_bootstrap_settings(2000), 50, -61.88, 0.04, 0.08);
    /* At this point the estimate is so skewed that its own standard error cannot be trusted. */
    problem_set(&p, POINT({"beta", 0.00450602}, {"mu_I", 1.70349}, {"mu_B", 512.0 / 1540},
                          {"rho", 0.886159}));
    assert_near(log(estimate_mean_ratio(&p, make_bootstrap_settings(50000), 8, -74.32).mean), 0,
                1.5);
    problem_close(&p);
}

/* One run of this size has an sd of about 1.4. */
TEST(london_measles)
{
    test_problem p =
        load_shared_problem("london_measles", "cases/london_measles", "cases/london_covariates",
                            POINT({"R0", 56.8}, {"sigma", 28.9}, {"gamma", 30.4}, {"amp", 0.554},
                                  {"sigma_SE", 0.0878}, {"rho", 0.488}, {"psi", 0.116}));
    assert_int_equal(p.plan->step_count, 730 * 7);
    assert_near(log(estimate_mean_ratio(&p, make_bootstrap_settings(3000), 3, -3801.1).mean), 0, 4);
    problem_close(&p);
}

TEST(rotation)
{
    const char *models[] = {"rotation_exact", "rotation_euler"};
    const double expected[] = {-162.750119, -164.153298};
    for (int i = 0; i < 2; i++) {
        test_problem p =
            load_shared_problem(models[i], "cases/rotation", NULL,
                                POINT({"lambda", 0.25}, {"omega", 1.1}, {"sigma", 0.8}));
        assert_agrees(&p, make_bootstrap_settings(1000), 100, expected[i], 0, 0.08);
        assert_kalman(&p, expected[i], 5e-7);
        problem_close(&p);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seabird_lognormal),
        cmocka_unit_test(seabird_poisson),
        cmocka_unit_test(tristan_influenza),
        cmocka_unit_test(sir),
        cmocka_unit_test(nile),
        cmocka_unit_test(stochastic_volatility),
        cmocka_unit_test(school_influenza),
        cmocka_unit_test(london_measles),
        cmocka_unit_test(rotation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
