#include "goodness_of_fit.h"

#include <gsl/gsl_sf_erf.h>
#include <gsl/gsl_sf_gamma.h>

typedef enum { UNIFORM, EXPONENTIAL, CAUCHY, NORMAL, STUDENT_T, GAMMA, BETA } family;

typedef struct {
    family family;
    double a, b;
    double lower, upper; /* equal if there is no truncation */
} continuous_distribution;

static double tail(continuous_distribution l, double x, bool upper)
{
    if (isinf(x))
        return upper == (x < 0);
    switch (l.family) {
    case UNIFORM:
        return upper ? 1 - x : x;
    case EXPONENTIAL:
        return upper ? gsl_cdf_exponential_Q(x, 1) : gsl_cdf_exponential_P(x, 1);
    case CAUCHY:
        return upper ? gsl_cdf_cauchy_Q(x, 1) : gsl_cdf_cauchy_P(x, 1);
    case NORMAL:
        return upper ? gsl_cdf_ugaussian_Q(x) : gsl_cdf_ugaussian_P(x);
    case STUDENT_T:
        return upper ? gsl_cdf_tdist_Q(x, l.a) : gsl_cdf_tdist_P(x, l.a);
    case GAMMA:
        if (l.a > 1e5) /* beyond GSL's reach, where Wilson and Hilferty's cube root is as good */
            return gsl_cdf_ugaussian_P((upper ? -3 : 3) * sqrt(l.a) *
                                       (cbrt(x / l.a) - 1 + 1 / (9 * l.a)));
        return upper ? gsl_cdf_gamma_Q(x, l.a, 1) : gsl_cdf_gamma_P(x, l.a, 1);
    default:
        return upper ? gsl_cdf_beta_Q(x, l.a, l.b) : gsl_cdf_beta_P(x, l.a, l.b);
    }
}

/* The probability between the lower bound and x, from whichever tail keeps its digits. */
static double mass_up_to(continuous_distribution l, double x)
{
    bool upper = tail(l, l.lower, false) > 0.5;
    return fabs(tail(l, x, upper) - tail(l, l.lower, upper));
}

/* `arg` is the two shapes, then the bounds. */
static void draw(family f, bool truncated, sk_rng *rng, int vectors, vreal *out,
                 vreal arg[][VECTORS])
{
    if (f == UNIFORM)
        sk_draw_uniform(rng, vectors, out);
    else if (f == EXPONENTIAL)
        sk_draw_exponential(rng, vectors, out);
    else if (f == CAUCHY)
        sk_draw_cauchy(rng, vectors, out);
    else if (f == NORMAL && truncated)
        sk_draw_normal_between(rng, vectors, out, arg[2], arg[3]);
    else if (f == NORMAL)
        sk_draw_normal(rng, vectors, out);
    else if (f == STUDENT_T && truncated)
        sk_draw_student_t_between(rng, vectors, out, arg[0], arg[2], arg[3]);
    else if (f == STUDENT_T)
        sk_draw_student_t(rng, vectors, out, arg[0]);
    else if (f == GAMMA && truncated)
        sk_draw_gamma_between(rng, vectors, out, arg[0], arg[2], arg[3]);
    else if (f == GAMMA)
        sk_draw_gamma(rng, vectors, out, arg[0]);
    else if (truncated)
        sk_draw_beta_between(rng, vectors, out, arg[0], arg[1], arg[2], arg[3]);
    else
        sk_draw_beta(rng, vectors, out, arg[0], arg[1]);
}

static double log_mass(continuous_distribution l)
{
    vreal a = sk_splat(l.a), lower = sk_splat(l.lower), upper = sk_splat(l.upper);
    return (l.family == NORMAL      ? sk_normal_log_mass(lower, upper)
            : l.family == STUDENT_T ? sk_student_t_log_mass(a, lower, upper)
            : l.family == GAMMA     ? sk_gamma_log_mass(a, lower, upper)
                                    : sk_beta_log_mass(a, sk_splat(l.b), lower, upper))[0];
}

/* Draws from two distributions of one family, mixed across the lanes, and tests the first's draws
 * against `reference`. */
static double test_fit(continuous_distribution tested, continuous_distribution neighbour,
                       continuous_distribution reference, int draws)
{
    static uint64_t seed;
    sk_rng rng = create_rng(++seed);
    bool truncated = tested.lower < tested.upper;
    vreal arg[4][VECTORS], out[VECTORS];
    for (int i = 0; i < SK_BLOCK; i++) {
        continuous_distribution l = i % 7 == 3 ? neighbour : tested;
        double values[] = {l.a, l.b, l.lower, l.upper};
        for (int j = 0; j < 4; j++)
            arg[j][i / SK_LANES][i % SK_LANES] = values[j];
    }
    double mass = truncated ? mass_up_to(reference, reference.upper) : 1;
    histogram h = {0};
    for (int round = 0; h.total < draws; round++) {
        draw(tested.family, truncated, &rng, vectors_in_round(round), out, arg);
        for (int i = 0; i < vectors_in_round(round) * SK_LANES; i++) {
            double x = out[i / SK_LANES][i % SK_LANES];
            if (i % 7 == 3)
                continue;
            assert_true(!truncated || (x >= tested.lower && x <= tested.upper));
            histogram_add(&h,
                          truncated ? mass_up_to(reference, x) / mass : tail(reference, x, false));
        }
    }
    return histogram_p_value(&h);
}

static void check_distributions(const continuous_distribution *distributions, int count, int draws)
{
    for (int i = 0; i < count; i++) {
        continuous_distribution l = distributions[i], next = distributions[(i + 1) % count];
        double p = test_fit(l, next.family == l.family ? next : l, l, draws);
        if (!(p > significance))
            fail_msg("family %d (%g, %g) in (%g, %g): p = %g", l.family, l.a, l.b, l.lower, l.upper,
                     p);
    }
}

#define WHOLE(f, first, second)                                                                    \
    {                                                                                              \
        .family = f, .a = first, .b = second                                                       \
    }
TEST(samplers_match_their_cdfs)
{
    static const continuous_distribution plain[] = {WHOLE(UNIFORM, 0, 0), WHOLE(EXPONENTIAL, 0, 0),
                                                    WHOLE(CAUCHY, 0, 0), WHOLE(NORMAL, 0, 0),
                                                    WHOLE(GAMMA, 1, 0)};
    check_distributions(plain, COUNT(plain), 1000000);
    static const continuous_distribution shaped[] = {
        WHOLE(STUDENT_T, 0.1, 0),  WHOLE(STUDENT_T, 1, 0),    WHOLE(STUDENT_T, 2.5, 0),
        WHOLE(STUDENT_T, 25, 0),   WHOLE(STUDENT_T, 1e12, 0), WHOLE(GAMMA, 0.02, 0),
        WHOLE(GAMMA, 1e12, 0),     WHOLE(GAMMA, 0.35, 0),     WHOLE(GAMMA, 1.000001, 0),
        WHOLE(GAMMA, 0.999999, 0), WHOLE(GAMMA, 2.5, 0),      WHOLE(GAMMA, 40, 0),
        WHOLE(GAMMA, 2000, 0),     WHOLE(BETA, 0.02, 0.3),    WHOLE(BETA, 2, 2),
        WHOLE(BETA, 0.5, 0.5),     WHOLE(BETA, 1, 1),         WHOLE(BETA, 0.999, 3),
        WHOLE(BETA, 5, 0.4),       WHOLE(BETA, 300, 700),     WHOLE(BETA, 1.5, 1e5),
    };
    check_distributions(shaped, COUNT(shaped), 100000);
}

TEST(a_slightly_wrong_distribution_is_detected)
{
    continuous_distribution drawn = WHOLE(GAMMA, 2.5, 0), claimed = WHOLE(GAMMA, 2.57, 0);
    assert_true(test_fit(drawn, drawn, claimed, 100000) < significance);
}

static const continuous_distribution truncated_distributions[] = {
    {NORMAL, 0, 0, 0, INFINITY},
    {NORMAL, 0, 0, -INFINITY, -30},
    {NORMAL, 0, 0, -0.3, 2},
    {NORMAL, 0, 0, -0.9, 0.8},
    {NORMAL, 0, 0, -2, 40},
    {NORMAL, 0, 0, 5, 5.001},
    {NORMAL, 0, 0, -1e-4, 2e-4},
    {NORMAL, 0, 0, 3, 4.5},
    {NORMAL, 0, 0, -INFINITY, 1},
    {NORMAL, 0, 0, 35.5, 36},
    {STUDENT_T, 1, 0, 0, INFINITY},
    {STUDENT_T, 0.2, 0, 1e6, INFINITY},
    {STUDENT_T, 3, 0, -1e9, -1e8},
    {STUDENT_T, 3, 0, -0.5, 0.1},
    {STUDENT_T, 25, 0, 40, INFINITY},
    {STUDENT_T, 1e9, 0, 2, 6},
    {GAMMA, 1, 0, 300, INFINITY},
    {GAMMA, 0.001, 0, 1e-50, INFINITY},
    {GAMMA, 0.3, 0, 0, 1e-20},
    {GAMMA, 2, 0, 2.9, 3.1},
    {GAMMA, 50, 0, 0, 2},
    {GAMMA, 50, 0, 300, 301},
    {GAMMA, 1e-6, 0, 0.1, 30},
    {GAMMA, 900, 0, 890, 1000},
    {BETA, 2, 2, 0.25, 0.5},
    {BETA, 0.05, 0.05, 0.01, 0.999},
    {BETA, 40, 3, 0, 0.01},
    {BETA, 3, 40, 0.3, 1},
    {BETA, 1, 1, 0.1, 0.100001},
    {BETA, 500, 700, 0.42, 0.47},
};

TEST(truncated_samplers_match_their_cdfs)
{
    check_distributions(truncated_distributions, COUNT(truncated_distributions), 30000);
}

TEST(log_masses_match_the_cdfs)
{
    for (int i = 0; i < COUNT(truncated_distributions); i++) {
        continuous_distribution l = truncated_distributions[i];
        assert_near(log_mass(l), log(mass_up_to(l, l.upper)), l.a > 1e6 ? 1e-6 : 1e-8);
    }
    for (family f = NORMAL; f <= BETA; f++)
        assert_near(log_mass((continuous_distribution){f, 2.5, 3, -INFINITY, INFINITY}), 0, 0);
}

TEST(tails_are_right_where_their_probabilities_underflow)
{
    assert_near(log_mass((continuous_distribution){NORMAL, 0, 0, 100, INFINITY}),
                gsl_sf_log_erfc(100 / sqrt(2)) - M_LN2, 1e-10);
    assert_near(log_mass((continuous_distribution){GAMMA, 2, 0, 1e4, INFINITY}), log(10001) - 1e4,
                1e-10);
    assert_near(log_mass((continuous_distribution){BETA, 500, 1, 0, 1e-3}), 500 * log(1e-3), 1e-10);
    assert_near(log_mass((continuous_distribution){BETA, 1, 500, 0.875, 1}), 500 * log(0.125),
                1e-10);

    /* So far out, the excess over the bound is exponential. */
    sk_rng rng = create_rng(1);
    vreal bound[VECTORS], endless[VECTORS], shape[VECTORS], normal[VECTORS], gamma[VECTORS];
    fill(bound, 1e4);
    fill(endless, INFINITY);
    fill(shape, 1);
    histogram of_normal = {0}, of_gamma = {0};
    for (int round = 0; round < 200; round++) {
        sk_draw_normal_between(&rng, VECTORS, normal, bound, endless);
        sk_draw_gamma_between(&rng, VECTORS, gamma, shape, bound, endless);
        for (int i = 0; i < SK_BLOCK; i++) {
            histogram_add(&of_normal, exp(-1e4 * (((double *)normal)[i] - 1e4)));
            histogram_add(&of_gamma, exp(1e4 - ((double *)gamma)[i]));
        }
    }
    assert_true(histogram_p_value(&of_normal) > significance);
    assert_true(histogram_p_value(&of_gamma) > significance);
}

TEST(a_beta_with_tiny_shapes_is_bernoulli)
{
    sk_rng rng = create_rng(2);
    vreal a[VECTORS], b[VECTORS], out[VECTORS], sum = sk_splat(0);
    fill(a, 1e-9);
    fill(b, 3e-9);
    for (int round = 0; round < 400; round++) {
        sk_draw_beta(&rng, VECTORS, out, a, b);
        for (int v = 0; v < VECTORS; v++)
            sum += out[v];
    }
    assert_near(sk_sum_lanes(sum) / (400 * SK_BLOCK), 0.25, 5 * sqrt(0.1875 / (400 * SK_BLOCK)));
}

TEST(any_arguments_terminate_and_leave_other_lanes_valid)
{
    sk_rng rng = create_rng(3);
    vreal arg[4][VECTORS], out[1];
    for (int round = 0; round < 4000; round++) {
        for (int j = 0; j < 4; j++) {
            arg[j][0] = sk_splat(j == 2 ? 0.75 : 1);
            arg[j][0][0] = extreme_values[(int)(sk_uniform(&rng)[0] * COUNT(extreme_values))];
        }
        draw(NORMAL + round % 4, true, &rng, 1, out, arg);
        assert_true(out[0][1] >= 0.75 && out[0][1] <= 1);
        if (round < 400)
            assert_false(log_mass((continuous_distribution){NORMAL + round % 4, 2, 3, arg[2][0][0],
                                                            arg[3][0][0]}) > 0);
    }
}

int main(void)
{
    gsl_set_error_handler_off();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samplers_match_their_cdfs),
        cmocka_unit_test(a_slightly_wrong_distribution_is_detected),
        cmocka_unit_test(truncated_samplers_match_their_cdfs),
        cmocka_unit_test(log_masses_match_the_cdfs),
        cmocka_unit_test(tails_are_right_where_their_probabilities_underflow),
        cmocka_unit_test(a_beta_with_tiny_shapes_is_bernoulli),
        cmocka_unit_test(any_arguments_terminate_and_leave_other_lanes_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
