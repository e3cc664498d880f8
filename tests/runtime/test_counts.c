#include "goodness_of_fit.h"

#include <gsl/gsl_randist.h>

/* A binomial, or a Poisson with mean `size` if p is negative. */
typedef struct {
    double size, p;
} count_distribution;

static double get_mean(count_distribution l)
{
    return l.p < 0 ? l.size : l.size * l.p;
}

static double get_sd(count_distribution l)
{
    return sqrt(get_mean(l) * (l.p < 0 ? 1 : 1 - l.p));
}

static double cdf(count_distribution l, double k)
{
    if (k < 0)
        return 0;
    if (get_sd(l) > 300) { /* beyond GSL's reach, where one term of Edgeworth's series is as good */
        double z = (k - get_mean(l) + 0.5) / get_sd(l), skew = (1 - 2 * fmax(l.p, 0)) / get_sd(l);
        return gsl_cdf_ugaussian_P(z) - gsl_ran_ugaussian_pdf(z) * skew * (z * z - 1) / 6;
    }
    return l.p < 0 ? gsl_cdf_poisson_P(k, l.size) : gsl_cdf_binomial_P(k, l.p, l.size);
}

static void draw(count_distribution l, sk_rng *rng, int vectors, vreal *out, const vreal *size,
                 const vreal *p)
{
    if (l.p < 0)
        sk_draw_poisson(rng, vectors, out, size);
    else
        sk_draw_binomial(rng, vectors, out, size, p);
}

/* Draws from two distributions, mixed across the lanes, and tests the first's draws against
 * `reference`. */
static double test_fit(count_distribution tested, count_distribution neighbour,
                       count_distribution reference, int draws)
{
    enum { CELLS = 200 };
    static uint64_t seed;
    sk_rng rng = create_rng(++seed);
    vreal size[VECTORS], p[VECTORS], out[VECTORS];
    for (int i = 0; i < SK_BLOCK; i++) {
        size[i / SK_LANES][i % SK_LANES] = (i % 13 == 1 ? neighbour : tested).size;
        p[i / SK_LANES][i % SK_LANES] = (i % 13 == 1 ? neighbour : tested).p;
    }
    double width = ceil(get_sd(tested) / 16), first = floor(get_mean(tested)) - width * CELLS / 2;
    double observed[CELLS] = {0}, expected[CELLS], total = 0;
    for (int round = 0; total < draws; round++) {
        draw(tested, &rng, vectors_in_round(round), out, size, p);
        for (int i = 0; i < vectors_in_round(round) * SK_LANES; i++) {
            double k = out[i / SK_LANES][i % SK_LANES], cell = floor((k - first) / width);
            if (i % 13 == 1)
                continue;
            if (k != floor(k) || k < 0 || (tested.p >= 0 && k > tested.size) || cell < 0 ||
                cell >= CELLS)
                fail_msg("drew %.17g from (%g, %g)", k, tested.size, tested.p);
            observed[(int)cell]++;
            total++;
        }
    }
    for (int cell = 0; cell < CELLS; cell++) {
        double before = first + cell * width - 1;
        expected[cell] = total * (cdf(reference, before + width) - cdf(reference, before));
    }
    return p_value(observed, expected, CELLS);
}

static void check_distributions(const count_distribution *distributions, int count)
{
    for (int i = 0; i < count; i++)
        for (int mixed = 0; mixed < 2; mixed++) {
            double p = test_fit(distributions[i], distributions[(i + mixed * count / 2) % count],
                                distributions[i], 1000000);
            if (!(p > significance))
                fail_msg("(%g, %g): p = %g", distributions[i].size, distributions[i].p, p);
        }
}

#define BELOW (SK_EXPANSION_FROM * 0.9999)
#define ABOVE (SK_EXPANSION_FROM * 1.0001)

TEST(poisson_matches_its_cdf)
{
    static const count_distribution distributions[] = {
        {1e-3, -1},  {0.1, -1},  {0.99, -1}, {1.01, -1},   {3, -1},   {BELOW, -1},
        {ABOVE, -1}, {17.3, -1}, {100, -1},  {4321.5, -1}, {1e7, -1}, {1e15, -1}};
    check_distributions(distributions, COUNT(distributions));
}

TEST(binomial_matches_its_cdf)
{
    static const count_distribution distributions[] = {
        {1, 0.3},           {2, 0.5},
        {5, 0.93},          {1000, 1e-5},
        {40, 0.1},          {4 * SK_EXPANSION_FROM - 1, 0.5},
        {1e6, BELOW / 1e6}, {1e6, 1 - BELOW / 1e6},
        {1e6, ABOVE / 1e6}, {4 * SK_EXPANSION_FROM, 0.5},
        {100, 0.5001},      {300, 0.8},
        {99950, 0.004},     {1e5, 0.45},
        {1e9, 0.999},       {1e15, 0.3},
    };
    check_distributions(distributions, COUNT(distributions));
}

TEST(a_huge_binomial_with_a_small_mean_is_poisson)
{
    for (int mean = 1; mean < 100; mean *= 4) {
        count_distribution binomial = {1e15, mean / 1e15};
        assert_true(test_fit(binomial, binomial, (count_distribution){mean, -1}, 1000000) >
                    significance);
    }
}

TEST(a_slightly_wrong_distribution_is_detected)
{
    count_distribution drawn = {300, 0.1};
    assert_true(test_fit(drawn, drawn, (count_distribution){300, 0.1003}, 1000000) < significance);
}

enum { MOST_COUNTS = 8192 };

/* The normal deviate at which the quantile steps from first + i to the next count, for each i below
 * the result. They come from the probabilities, summed in long doubles from each end. */
static int find_steps(sk_count_distribution l, double *first, double *step)
{
    static long double probability[MOST_COUNTS];
    double sd = sqrt(l.mean * (1 - l.p));
    *first = fmax(0, floor(l.mean - 13 * sd));
    int count = fmin(l.trials, l.mean + 13 * sd + 60) - *first + 1;
    long double total = probability[0] = 1, tail = 0;
    for (int i = 1; i < count; i++) {
        long double k = *first + i, odds = l.p / (1.0L - l.p);
        total += probability[i] =
            probability[i - 1] * (l.p > 0 ? (l.trials - k + 1) * odds : l.mean) / k;
    }
    int i = 0;
    for (; (tail += probability[i]) < total / 2; i++)
        step[i] = gsl_cdf_ugaussian_Pinv(tail / total);
    tail = 0;
    for (int j = count - 1; j >= i; j--) {
        step[j] = gsl_cdf_ugaussian_Qinv(tail / total);
        tail += probability[j];
    }
    return count;
}

static void check_quantile(sk_count_distribution l, double z, double expected)
{
    vmask unsure;
    double k = sk_count_quantile(sk_splat(l.mean), sk_splat(l.p), sk_splat(z), &unsure)[0];
    if (sk_any(unsure))
        k = sk_count_exact_quantile(l, z, k);
    if (k != expected)
        fail_msg("mean %.17g, p %g, z %.17g gave %g, not %g", l.mean, l.p, z, k, expected);
}

/* The expansion errs most at the steps, so exactness either side of each is exactness throughout.
 */
TEST(the_expansion_steps_exactly_where_the_cdf_does)
{
    const double largest_normal = 8.58, offset = 1e-9;
    static double step[MOST_COUNTS];
    sk_rng rng = create_rng(1);
    for (int round = 0; round < 3000; round++) {
        vreal u = sk_uniform(&rng);
        double p = round % 10 == 0 ? 0 : round % 10 == 1 ? 0.5 : u[0] / 2, first;
        double variance = SK_EXPANSION_FROM * pow(round % 100 < 2 ? 1e4 : round % 3 ? 2 : 30, u[1]);
        double trials = ceil(variance / (p * (1 - p)));
        sk_count_distribution l = {p > 0 ? trials * p : variance, p, trials};
        int count = find_steps(l, &first, step);
        for (int i = 0; i < count; i++) {
            if (fabs(step[i]) > largest_normal)
                continue;
            check_quantile(l, step[i] - offset, first + i);
            check_quantile(l, step[i] + offset, first + i + 1);
        }
        for (int tenth = -85, i = 0; tenth <= 85; tenth++) {
            while (step[i] < tenth / 10.0 + 0.01)
                i++;
            check_quantile(l, tenth / 10.0 + 0.01, first + i);
        }
    }
}

TEST(certain_outcomes_are_certain)
{
    static const double cases[][3] = {{0, 0.3, 0}, {0, 1, 0},       {7, 0, 0},
                                      {7, 1, 7},   {1e15, 1, 1e15}, {0, -1, 0}};
    sk_rng rng = create_rng(2);
    vreal size[VECTORS], p[VECTORS], out[VECTORS];
    for (int i = 0; i < COUNT(cases); i++) {
        fill(size, cases[i][0]);
        fill(p, cases[i][1]);
        size[0][0] = 50; /* so that the others are not skipped */
        p[0][0] = 0.1;
        draw((count_distribution){cases[i][0], cases[i][1]}, &rng, VECTORS, out, size, p);
        for (int j = 1; j < SK_BLOCK; j++)
            assert_near(((double *)out)[j], cases[i][2], 0);
    }
}

TEST(any_arguments_terminate_and_leave_other_lanes_valid)
{
    sk_rng rng = create_rng(3);
    vreal size[VECTORS], p[VECTORS], out[VECTORS];
    for (int i = 0; i < COUNT(extreme_values); i++)
        for (int j = 0; j < COUNT(extreme_values) * 20; j++) {
            fill(size, extreme_values[i]);
            fill(p, extreme_values[j % COUNT(extreme_values)]);
            size[0][1] = 1000;
            p[0][1] = 0.5;
            sk_draw_binomial(&rng, VECTORS, out, size, p);
            assert_near(out[0][1], 500, 100);
            sk_draw_poisson(&rng, VECTORS, out, size);
            assert_near(out[0][1], 1000, 200);
        }
}

int main(void)
{
    gsl_set_error_handler_off();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(poisson_matches_its_cdf),
        cmocka_unit_test(binomial_matches_its_cdf),
        cmocka_unit_test(a_huge_binomial_with_a_small_mean_is_poisson),
        cmocka_unit_test(a_slightly_wrong_distribution_is_detected),
        cmocka_unit_test(the_expansion_steps_exactly_where_the_cdf_does),
        cmocka_unit_test(certain_outcomes_are_certain),
        cmocka_unit_test(any_arguments_terminate_and_leave_other_lanes_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
