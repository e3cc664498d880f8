#include "goodness_of_fit.h"

#include <stdlib.h>

#include "runtime/cpu/resample.h"
#include "skua.h"

static const skua_resampling schemes[] = {SKUA_RESAMPLE_SYSTEMATIC, SKUA_RESAMPLE_STRATIFIED,
                                          SKUA_RESAMPLE_RESIDUAL, SKUA_RESAMPLE_MULTINOMIAL};
static const int sizes[] = {1, 2, 3, 7, 8, 9, 16, 31, 100};

/* Exactly as large as promised, so that a sanitiser sees any overrun, and filled with garbage. */
static void *allocate_array(size_t n, size_t bytes)
{
    return memset(aligned_alloc(64, SK_PADDED(n) * bytes), 0x7f, SK_PADDED(n) * bytes);
}

typedef struct {
    int n;
    double *log_weight, *weight, *scratch, *offspring;
    int32_t *ancestor;
    sk_weight_summary summary;
} test_population;

/* About a third of the weights are zero, among them the first and last where n allows. */
static test_population population_new(sk_rng *rng, int n, double spread)
{
    test_population p = {n,
                         allocate_array(n, 8),
                         allocate_array(n, 8),
                         allocate_array(n, 16),
                         allocate_array(n, 8),
                         allocate_array(n, 4),
                         {0, 0, 0}};
    for (int i = 0; i < n; i++) {
        vreal u = sk_uniform(rng);
        bool zero = i != n / 2 && (i == 0 || i == n - 1 || u[1] < 0.3);
        p.log_weight[i] = zero ? -INFINITY : spread * u[0] - 5000;
    }
    p.summary = sk_weights_from_logs(p.log_weight, p.weight, n);
    return p;
}

static void population_free(test_population p)
{
    free(p.log_weight);
    free(p.weight);
    free(p.scratch);
    free(p.offspring);
    free(p.ancestor);
}

static void count_offspring(test_population p, skua_resampling scheme, sk_rng *rng)
{
    sk_resample(scheme, rng, p.weight, p.summary.sum, p.n, p.ancestor, p.scratch);
    memset(p.offspring, 0, p.n * sizeof *p.offspring);
    for (int i = 0; i < p.n || i % SK_LANES; i++) {
        int parent = p.ancestor[i];
        if (parent < 0 || parent >= p.n || p.weight[parent] == 0)
            fail_msg("scheme %d gave slot %d of %d to %d", scheme, i, p.n, parent);
        p.offspring[parent] += i < p.n;
    }
}

TEST(weights_ignore_padding)
{
    sk_rng rng = create_rng(1);
    for (int n = 1; n < 70; n++) {
        test_population p = population_new(&rng, n, n % 2 ? 3 : 2000);
        double max = -INFINITY, sum = 0, sum_squares = 0;
        for (int i = 0; i < n; i++)
            max = fmax(max, p.log_weight[i]);
        for (int i = 0; i < n; i++) {
            double w = exp(p.log_weight[i] - max);
            assert_near(p.weight[i], w, 1e-15 * w + 1e-300);
            sum += w;
            sum_squares += w * w;
        }
        assert_near(p.summary.max, max, 0);
        assert_near(p.summary.sum, sum, 1e-13);
        assert_near(p.summary.sum_squares, sum_squares, 1e-13);
        population_free(p);
    }
}

TEST(weights_can_all_be_zero_and_a_nan_shows)
{
    sk_rng rng = create_rng(2);
    test_population p = population_new(&rng, 11, 1);
    for (int i = 0; i < p.n; i++)
        p.log_weight[i] = -INFINITY;
    sk_weight_summary summary = sk_weights_from_logs(p.log_weight, p.weight, p.n);
    assert_near(summary.max, -INFINITY, 0);
    assert_near(summary.sum, 0, 0);
    p.log_weight[4] = NAN;
    assert_true(isnan(sk_weights_from_logs(p.log_weight, p.weight, p.n).sum));
    population_free(p);
}

static void check_unbiased(skua_resampling scheme, int n, sk_rng *rng)
{
    enum { RUNS = 20000, MOST = 100 };
    test_population p = population_new(rng, n, 3);
    double sum[MOST] = {0}, squares[MOST] = {0};
    for (int run = 0; run < RUNS; run++) {
        count_offspring(p, scheme, rng);
        for (int i = 0; i < n; i++) {
            double due = n * p.weight[i] / p.summary.sum, excess = p.offspring[i] - due;
            sum[i] += excess;
            squares[i] += excess * excess;
            if ((scheme == SKUA_RESAMPLE_SYSTEMATIC && fabs(excess) >= 1) ||
                (scheme == SKUA_RESAMPLE_STRATIFIED && fabs(excess) >= 2) ||
                (scheme == SKUA_RESAMPLE_RESIDUAL && excess <= -1))
                fail_msg("scheme %d gave %g offspring for %g", scheme, p.offspring[i], due);
        }
    }
    for (int i = 0; i < n; i++) {
        assert_near(sum[i], 0, 5.5 * sqrt(squares[i]));
        double share = p.weight[i] / p.summary.sum, variance = n * share * (1 - share);
        if (scheme == SKUA_RESAMPLE_MULTINOMIAL)
            assert_near(squares[i] / RUNS, variance,
                        5.5 * sqrt(variance * (1 + 2 * variance) / RUNS));
    }
    population_free(p);
}

TEST(each_scheme_is_unbiased_and_has_its_own_variance)
{
    sk_rng rng = create_rng(3);
    for (int s = 0; s < COUNT(schemes); s++)
        for (int i = 0; i < COUNT(sizes); i++)
            check_unbiased(schemes[s], sizes[i], &rng);
}

TEST(extreme_uniforms_and_weights_never_pick_a_zero_weight)
{
    sk_rng rng = create_rng(4);
    for (int round = 0; round < 4000; round++) {
        test_population p = population_new(&rng, round < 8 ? 100003 : 1 + round % 299,
                                           round % 3 * 400.0 + round % 2);
        for (int s = 0; s < COUNT(schemes); s++) {
            sk_rng lowest = {0}, highest = {.state[3] = ~(vbits){0}};
            count_offspring(p, schemes[s], &lowest);
            count_offspring(p, schemes[s], &highest);
            count_offspring(p, schemes[s], &rng);
        }
        population_free(p);
    }
}

TEST(gather_follows_the_ancestors)
{
    sk_rng rng = create_rng(5);
    for (int n = 1; n < 300; n++)
        for (int s = 0; s < COUNT(schemes); s++) {
            test_population p = population_new(&rng, n, n % 2 ? 1 : 30);
            count_offspring(p, schemes[s], &rng);
            sk_gather(p.offspring, p.log_weight, p.ancestor, n);
            for (int i = 0; i < n; i++)
                assert_near(p.offspring[i], p.log_weight[p.ancestor[i]], 0);
            population_free(p);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_ignore_padding),
        cmocka_unit_test(weights_can_all_be_zero_and_a_nan_shows),
        cmocka_unit_test(each_scheme_is_unbiased_and_has_its_own_variance),
        cmocka_unit_test(extreme_uniforms_and_weights_never_pick_a_zero_weight),
        cmocka_unit_test(gather_follows_the_ancestors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
