#include "fixture.h"

#include "analysis/bands.h"
#include "analysis/checks.h"

enum { ROWS = 60 };

static void measure_features(const double *values, size_t n, bool counts, double *features)
{
    double times[ROWS], scratch[ROWS];
    for (size_t i = 0; i < n; i++)
        times[i] = 10 * i;
    checks_measure(times, values, n, counts, scratch, features);
}

TEST(features_of_a_short_series)
{
    double f[CHECK_COUNT];
    measure_features((double[]){0, 3, 9, 9, 1, 0, 6}, 7, true, f);
    assert_near(f[CHECK_TOTAL], 28, 0);
    assert_near(f[CHECK_PEAK], 9, 0);
    assert_near(f[CHECK_PEAK_TIME], 20, 0);
    assert_near(f[CHECK_ZEROS], 2, 0);
    assert_near(f[CHECK_WAVES], 2, 0);
    assert_near(f[CHECK_AUTOCORRELATION], (4 - 5 + 25 - 15 + 12 - 8) / 96.0, 1e-15);
    measure_features((double[]){0, 3}, 2, false, f);
    assert_true(isnan(f[CHECK_ZEROS]));
    measure_features((double[]){0, NAN}, 2, true, f);
    assert_true(isnan(f[CHECK_PEAK]));
}

static double count_waves(double first, double second)
{
    double values[ROWS], f[CHECK_COUNT];
    for (int t = 0; t < ROWS; t++)
        values[t] =
            round((first * exp(-pow((t - 8) / 3.0, 2)) + second * exp(-pow((t - 35) / 5.0, 2))) *
                  (t % 2 ? 1.4 : 0.6));
    measure_features(values, ROWS, true, f);
    return f[CHECK_WAVES];
}

TEST(a_small_second_wave_counts_and_jitter_does_not)
{
    assert_near(count_waves(0, 0), 0, 0);
    assert_near(count_waves(45, 0), 1, 0);
    assert_near(count_waves(45, 1), 1, 0);
    assert_near(count_waves(45, 6), 2, 0);
}

TEST(replicates_are_compared_at_the_observed_cells_with_ties_halved)
{
    test_problem p = create_problem(
        (problem_text){.model = "initial { x = 1 }\nstep { x = x }\nobserve { y ~ poisson(x) }",
                       .data = "time,y\n1,2\n2,NA\n3,3\n"});
    double replicates[][3] = {{1, 99, 1}, {4, 99, 1}, {5, 99, 5}, {0, NAN, 0}, {NAN, NAN, NAN}};
    skua_error err;
    predictive_check *checks = checks_new(p.model, p.plan, replicates[0], 5, &err);
    assert_succeeds(checks, err);
    assert_near(checks[CHECK_TOTAL].observed, 5, 0);
    assert_near(checks[CHECK_TOTAL].median, 5, 0);
    assert_near(checks[CHECK_TOTAL].p, 1.5 / 4, 0);
    free(checks);
    problem_close(&p);
}

TEST(bands_skip_missing_values)
{
    enum { CELLS = 37, COUNT = 202 };
    static double draws[COUNT][CELLS];
    for (int i = 0; i < COUNT; i++)
        for (int c = 0; c < CELLS; c++)
            draws[i][c] = i == COUNT - 1 || c == 20 ? NAN : 1000.0 * c + i * 7 % 201;
    band *bands = bands_new(draws[0], COUNT, CELLS, NULL, NULL);
    assert_true(isnan(bands[20].mean) && isnan(bands[20].quantile[BAND_MEDIAN]));
    assert_near(bands[36].mean, 36100, 1e-9);
    assert_near(bands[36].quantile[BAND_LOW], 36005, 1e-9);
    assert_near(bands[17].quantile[BAND_UPPER_QUARTILE], 17150, 1e-9);
    free(bands);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(features_of_a_short_series),
        cmocka_unit_test(a_small_second_wave_counts_and_jitter_does_not),
        cmocka_unit_test(replicates_are_compared_at_the_observed_cells_with_ties_halved),
        cmocka_unit_test(bands_skip_missing_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
