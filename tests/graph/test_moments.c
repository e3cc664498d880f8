/* Each distribution's mean and variance, against sums over GSL's densities. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

#include "graph/distribution.h"
#include "unit.h"

#define DENSITY(name, expression)                                                                  \
    static double name##_pdf(double x)                                                             \
    {                                                                                              \
        return expression;                                                                         \
    }

DENSITY(normal, gsl_ran_gaussian_pdf(x - 1, 2))
DENSITY(lognormal, gsl_ran_lognormal_pdf(x, 0.3, 0.4))
DENSITY(student_t, gsl_ran_tdist_pdf((x - 1) / 2, 9) / 2)
DENSITY(uniform, gsl_ran_flat_pdf(x, -1, 4))
DENSITY(beta, gsl_ran_beta_pdf(x, 3, 5))
DENSITY(exponential, gsl_ran_exponential_pdf(x, 1 / 0.4))
DENSITY(gamma, gsl_ran_gamma_pdf(x, 3, 2))
DENSITY(laplace, gsl_ran_laplace_pdf(x - 1, 3))
DENSITY(poisson, gsl_ran_poisson_pdf(x, 3.5))
DENSITY(bernoulli, gsl_ran_bernoulli_pdf(x, 0.3))
DENSITY(binomial, gsl_ran_binomial_pdf(x, 0.3, 10))
/* Bayes' rule at p = 1/2: likelihood times prior, over posterior. */
DENSITY(beta_binomial, x > 10 ? 0
                              : gsl_ran_binomial_pdf(x, 0.5, 10) * gsl_ran_beta_pdf(0.5, 2, 3) /
                                    gsl_ran_beta_pdf(0.5, 2 + x, 13 - x))
DENSITY(neg_binomial, gsl_ran_negative_binomial_pdf(x, 3.0 / (3 + 5), 3))
DENSITY(rounded_normal,
        gsl_cdf_gaussian_P(x + 0.5 - 20.3, 2) - gsl_cdf_gaussian_P(x - 0.5 - 20.3, 2))

typedef struct {
    double arg[3];
    double (*pdf)(double x); /* NULL if there are no moments */
} moment_case;

static const moment_case cases[DISTRIBUTION_COUNT] = {
    [DISTRIBUTION_NORMAL] = {{1, 2}, normal_pdf},
    [DISTRIBUTION_LOGNORMAL] = {{0.3, 0.4}, lognormal_pdf},
    [DISTRIBUTION_STUDENT_T] = {{9, 1, 2}, student_t_pdf},
    [DISTRIBUTION_CAUCHY] = {{1, 2}, NULL},
    [DISTRIBUTION_UNIFORM] = {{-1, 4}, uniform_pdf},
    [DISTRIBUTION_BETA] = {{3, 5}, beta_pdf},
    [DISTRIBUTION_EXPONENTIAL] = {{0.4}, exponential_pdf},
    [DISTRIBUTION_GAMMA] = {{3, 2}, gamma_pdf},
    [DISTRIBUTION_LAPLACE] = {{1, 3}, laplace_pdf},
    [DISTRIBUTION_POISSON] = {{3.5}, poisson_pdf},
    [DISTRIBUTION_BERNOULLI] = {{0.3}, bernoulli_pdf},
    [DISTRIBUTION_BINOMIAL] = {{10, 0.3}, binomial_pdf},
    [DISTRIBUTION_BETA_BINOMIAL] = {{10, 2, 3}, beta_binomial_pdf},
    [DISTRIBUTION_NEG_BINOMIAL] = {{5, 3}, neg_binomial_pdf},
    [DISTRIBUTION_ROUNDED_NORMAL] = {{20.3, 2}, rounded_normal_pdf},
};

typedef struct {
    double mean, variance;
} moments;

/* With constant arguments, the formulas fold to numbers. */
static moments fold_moments(ir_distribution_kind kind, const double *arg)
{
    arena memory = {0};
    graph *g = graph_new(&memory, 1000);
    distribution d = {.kind = kind};
    for (int i = 0; i < 3; i++)
        d.arg[i] = graph_number(g, arg[i]);
    const node *mean = distribution_build_mean(&d), *variance = distribution_build_variance(&d);
    assert_true(is_number(mean) && is_number(variance));
    moments result = {mean->number, variance->number};
    arena_free(&memory);
    return result;
}

/* A continuous density is integrated by the midpoint rule. */
static moments sum_moments(double (*pdf)(double x), bool is_discrete)
{
    enum { LIMIT = 200 };
    int points_per_unit = is_discrete ? 1 : 500;
    double first = 0, second = 0;
    for (int i = is_discrete ? 0 : -LIMIT * points_per_unit; i < LIMIT * points_per_unit; i++) {
        double x = is_discrete ? i : (i + 0.5) / points_per_unit, mass = pdf(x) / points_per_unit;
        first += x * mass;
        second += x * x * mass;
    }
    return (moments){first, second - first * first};
}

TEST(moments_match_the_densities)
{
    for (ir_distribution_kind kind = 0; kind < DISTRIBUTION_COUNT; kind++) {
        moments actual = fold_moments(kind, cases[kind].arg);
        if (!cases[kind].pdf) {
            assert_true(actual.variance == INFINITY);
            continue;
        }
        moments expected =
            sum_moments(cases[kind].pdf, ir_distribution_get_info(kind)->is_discrete);
        assert_near(actual.mean, expected.mean, 1e-5);
        assert_near(actual.variance, expected.variance, 1e-5);
    }
}

TEST(a_t_with_two_degrees_of_freedom_has_infinite_variance_unless_degenerate)
{
    assert_true(fold_moments(DISTRIBUTION_STUDENT_T, (double[]){2, 0, 1}).variance == INFINITY);
    assert_true(fold_moments(DISTRIBUTION_STUDENT_T, (double[]){2, 0, 0}).variance == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moments_match_the_densities),
        cmocka_unit_test(a_t_with_two_degrees_of_freedom_has_infinite_variance_unless_degenerate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
