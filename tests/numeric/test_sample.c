#include "unit.h"

#include <gsl/gsl_randist.h>
#include <stdlib.h>

#include "numeric/sample.h"

static int ascending(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

static double awkward_value(gsl_rng *rng, int kind)
{
    static const double special[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, -NAN, 5e-324, -1e308};
    switch (kind < 4 ? kind : (int)gsl_rng_uniform_int(rng, 4)) {
    case 0:
        return gsl_ran_ugaussian(rng);
    case 1:
        return 1 + 1e-13 * gsl_rng_uniform(rng);
    case 2:
        return gsl_ran_poisson(rng, 2);
    default:
        return special[gsl_rng_uniform_int(rng, 8)];
    }
}

TEST(sorts_as_qsort_does)
{
    enum { MOST = 20000 };
    static double x[MOST], expected[MOST];
    static const size_t sizes[] = {0, 1, 2, 24, 25, 1000, 4095, 4096, MOST};
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    stats_workspace w = {0};
    for (int kind = 0; kind < 5; kind++)
        for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
            for (size_t i = 0; i < sizes[s]; i++)
                x[i] = expected[i] = awkward_value(rng, kind);
            qsort(expected, sizes[s], sizeof *x, ascending);
            assert_true(sample_sort(x, sizes[s], &w));
            for (size_t i = 0; i < sizes[s]; i++)
                assert_int_equal(ascending(x + i, expected + i), 0);
        }
    stats_workspace_free(&w);
    gsl_rng_free(rng);
}

TEST(quantiles_interpolate)
{
    double x[] = {1, 2, 4, 8, INFINITY};
    assert_near(sample_get_quantile(x, 4, 0), 1, 0);
    assert_near(sample_get_quantile(x, 4, 0.9), 6.8, 1e-14);
    assert_near(sample_get_quantile(x, 4, 1), 8, 0);
    assert_near(sample_get_quantile(x, 5, 0.75), 8, 0);
}

TEST(log_mean_exp_survives_underflow_and_counts_zeros)
{
    double x[] = {-INFINITY, -2000 + log(2), -2000 + log(4)};
    sample_estimate e = sample_log_mean_exp(x, 3);
    assert_near(e.value, -2000 + log(2), 1e-12);
    assert_near(e.se, 1 / sqrt(3), 1e-12);
    assert_near(sample_log_mean_exp(x, 1).value, -INFINITY, 0);
}

TEST(pareto_k_recovers_the_shape)
{
    enum { N = 40000 };
    static double log_weights[N];
    static const double shapes[] = {-0.3, 0.2, 0.7, 1.5};
    for (int s = 0; s < 4; s++) {
        double k = shapes[s];
        for (size_t i = 0; i < N; i++)
            log_weights[i] = -900 + log((pow(1 - (i + 0.5) / N, -k) - 1) / k);
        assert_near(sample_estimate_pareto_k(log_weights, N), (600 * k + 5) / 610, 0.01);
    }
    assert_true(isnan(sample_estimate_pareto_k(log_weights, 20)));
    memset(log_weights, 0, sizeof log_weights);
    assert_near(sample_estimate_pareto_k(log_weights, N), -INFINITY, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_as_qsort_does),
        cmocka_unit_test(quantiles_interpolate),
        cmocka_unit_test(log_mean_exp_survives_underflow_and_counts_zeros),
        cmocka_unit_test(pareto_k_recovers_the_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
