/* Paths and forecasts, against the dense normal distribution of a level with a drifting slope. */
#include <gsl/gsl_linalg.h>

#include "fixture.h"

enum { ROWS = 6, STATES = 3, DRAWS = 6000 };
static const char *const trend =
    "initial { level ~ normal(0, 2); slope ~ normal(0, 1); square = level^2 }\n"
    "step { level += slope; slope ~ normal(slope, 0.5); square = level^2 }\n"
    "observe { y ~ normal(level, 1.5) }";
static const char *const series = "time,y\n0,1\n1,0.5\n2,NA\n3,4\n4,3\n5,6\n";
static const double observed[ROWS] = {1, 0.5, NAN, 4, 3, 6};

static double get_level_covariance(int s, int t)
{
    double sum = 4 + s * t;
    for (int shock = 1; shock < s && shock < t; shock++)
        sum += 0.25 * (s - shock) * (t - shock);
    return sum;
}

typedef struct {
    double mean, variance;
} path_moments;

/* The level at time t, given the rows before `end`. A row left out has a huge error. */
static path_moments compute_conditional_level(int t, int end)
{
    double joint[ROWS * ROWS], with_level[ROWS];
    for (int i = 0; i < ROWS; i++) {
        with_level[i] = get_level_covariance(t, i);
        for (int j = 0; j < ROWS; j++)
            joint[i * ROWS + j] = get_level_covariance(i, j);
        joint[i * ROWS + i] += i < end && !isnan(observed[i]) ? 2.25 : 1e14;
    }
    gsl_matrix_view matrix = gsl_matrix_view_array(joint, ROWS, ROWS);
    gsl_vector_view weights = gsl_vector_view_array(with_level, ROWS);
    gsl_linalg_cholesky_decomp1(&matrix.matrix);
    gsl_linalg_cholesky_svx(&matrix.matrix, &weights.vector);
    path_moments m = {0, get_level_covariance(t, t)};
    for (int i = 0; i < ROWS; i++) {
        m.mean += isnan(observed[i]) ? 0 : with_level[i] * observed[i];
        m.variance -= with_level[i] * get_level_covariance(t, i);
    }
    return m;
}

/* A path weighted by its filter's estimate has the smoothing distribution, for any number of
 * particles. */
static void check_paths(filter_settings settings)
{
    test_problem p = create_problem((problem_text){.model = trend, .data = series});
    double sums[ROWS] = {0}, squares[ROWS] = {0}, total = 0, total_squares = 0;
    for (int run = 0; run < DRAWS; run++) {
        double path[ROWS][STATES];
        double weight =
            exp(problem_run_filter(&p, settings, run, &(filter_details){.path = path[0]}).loglik);
        total += weight;
        total_squares += weight * weight;
        for (int t = 0; t < ROWS; t++) {
            assert_near(path[t][2], path[t][0] * path[t][0], 1e-8);
            sums[t] += weight * path[t][0];
            squares[t] += weight * path[t][0] * path[t][0];
        }
    }
    double effective = total * total / total_squares;
    for (int t = 0; t < ROWS; t++) {
        path_moments exact = compute_conditional_level(t, ROWS);
        double mean = sums[t] / total;
        assert_near(mean, exact.mean, 4 * sqrt(exact.variance / effective));
        assert_near(squares[t] / total - mean * mean, exact.variance,
                    4 * exact.variance * sqrt(2 / effective));
    }
    problem_close(&p);
}

TEST(kalman_paths_have_the_smoothing_distribution)
{
    check_paths((filter_settings){.kind = SKUA_FILTER_KALMAN});
}

TEST(bootstrap_paths_have_the_smoothing_distribution)
{
    check_paths((filter_settings){.kind = SKUA_FILTER_BOOTSTRAP, .particles = 24});
}

TEST(twisted_paths_have_the_smoothing_distribution)
{
    check_paths((filter_settings){SKUA_FILTER_TWISTED, 3, SKUA_RESAMPLE_SYSTEMATIC, 1});
}

static void check_forecasts(filter_settings settings)
{
    test_problem p = create_problem((problem_text){.model = trend, .data = series});
    static double draws[ROWS][DRAWS];
    problem_run_filter(&p, settings, 1,
                       &(filter_details){.forecasts = draws[0], .forecast_draws = DRAWS});
    for (int t = 0; t < ROWS; t++) {
        path_moments exact = compute_conditional_level(t, t);
        double variance = exact.variance + 2.25, sum = 0, squares = 0;
        for (int i = 0; i < DRAWS; i++) {
            sum += draws[t][i];
            squares += pow(draws[t][i] - exact.mean, 2);
        }
        assert_near(sum / DRAWS, exact.mean, 4 * sqrt(variance / DRAWS));
        assert_near(squares / DRAWS, variance, 4 * variance * sqrt(2.0 / DRAWS));
    }
    problem_close(&p);
}

TEST(a_rows_forecast_uses_only_the_rows_before_it)
{
    check_forecasts((filter_settings){.kind = SKUA_FILTER_KALMAN});
    check_forecasts((filter_settings){.kind = SKUA_FILTER_BOOTSTRAP, .particles = 200000});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kalman_paths_have_the_smoothing_distribution),
        cmocka_unit_test(bootstrap_paths_have_the_smoothing_distribution),
        cmocka_unit_test(twisted_paths_have_the_smoothing_distribution),
        cmocka_unit_test(a_rows_forecast_uses_only_the_rows_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
