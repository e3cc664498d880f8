/* Every distribution's log density, as a filter computes it, against R's in densities.txt. */
#include <float.h>

#include "estimates.h"

/* In the order of densities.R. A, B and C stand for the arguments. */
static const char *const DISTRIBUTIONS[] = {
    "normal(A, B)",
    "lognormal(A, B)",
    "student_t(A, B, C)",
    "cauchy(A, B)",
    "uniform(A, B)",
    "beta(A, B)",
    "exponential(A)",
    "gamma(shape = A, rate = B)",
    "gamma(shape = A, scale = B)",
    "poisson(A)",
    "bernoulli(A)",
    "binomial(A, B)",
    "beta_binomial(A, B, C)",
    "neg_binomial(mean = A, size = B)",
    "rounded_normal(A, B)",
    "normal(A, 1) in (B, C)",
    "lognormal(A, 1) in (B, C)",
    "student_t(A, 0, 2) in (B, C)",
    "cauchy(A, 1) in (B, C)",
    "uniform(0, A) in (B, C)",
    "beta(A, 2) in (B, C)",
    "exponential(A) in (B, C)",
    "gamma(shape = A, scale = 2) in (B, C)",
};
enum { TESTED_DISTRIBUTION_COUNT = sizeof DISTRIBUTIONS / sizeof *DISTRIBUTIONS, MAX_CASES = 400 };

typedef struct {
    size_t distribution;
    double y, argument[3], expected;
} density_case;

static size_t read_cases(density_case *cases)
{
    text reference = read_source_file("tests/exact/densities.txt");
    size_t count = 0;
    for (char *cursor = reference.chars; *cursor; cursor += strspn(cursor, " \n"), count++) {
        assert_true(count < MAX_CASES);
        cases[count].distribution = strtoul(cursor, &cursor, 10) - 1;
        cases[count].y = strtod(cursor, &cursor);
        for (int i = 0; i < 3; i++)
            cases[count].argument[i] = strtod(cursor, &cursor);
        cases[count].expected = strtod(cursor, &cursor);
    }
    text_free(&reference);
    assert_int_equal(cases[count - 1].distribution, TESTED_DISTRIBUTION_COUNT - 1);
    return count;
}

/* A density with a count or shape n is a difference of terms near n log n, each rounded. */
static double get_tolerance(const density_case *c)
{
    const char *distribution = DISTRIBUTIONS[c->distribution];
    double n = strstr(distribution, "poisson") || strstr(distribution, "binomial") ? c->y
               : strstr(distribution, "shape")                                     ? c->argument[0]
                                                                                   : 0;
    return 1e-8 * fmax(1, fabs(c->expected)) + 2 * DBL_EPSILON * n * log1p(n);
}

/* A row for each case, observing only the column of its distribution. */
static text format_data(const density_case *cases, size_t count)
{
    text csv = {0};
    text_printf(&csv, "time,a,b,c");
    for (size_t distribution = 0; distribution < TESTED_DISTRIBUTION_COUNT; distribution++)
        text_printf(&csv, ",y%zu", distribution);
    for (size_t i = 0; i < count; i++) {
        const double *argument = cases[i].argument;
        text_printf(&csv, "\n%zu,%.17g,%.17g,%.17g", i, argument[0], argument[1], argument[2]);
        for (size_t distribution = 0; distribution < TESTED_DISTRIBUTION_COUNT; distribution++)
            text_printf(&csv, ",%.17g", distribution == cases[i].distribution ? cases[i].y : NAN);
    }
    return csv;
}

/* The compiler moves whatever no particle changes out of the particles' loop, so each density is
 * computed in other ways according to which arguments vary with the state x, which is always 0. */
static void check_densities(const char *arguments)
{
    static density_case cases[MAX_CASES];
    static size_t count;
    count = count ? count : read_cases(cases);
    text model = {0}, csv = format_data(cases, count);
    text_printf(&model, "covariate a, b, c\ninitial { x ~ bernoulli(0) }\nstep { x = x }\n");
    text_printf(&model, "observe {\n%s\n", arguments);
    for (size_t distribution = 0; distribution < TESTED_DISTRIBUTION_COUNT; distribution++)
        text_printf(&model, "y%zu ~ %s\n", distribution, DISTRIBUTIONS[distribution]);
    text_printf(&model, "}");
    /* The extreme values of y would be refused as codes for missing values. */
    test_problem p = create_problem(
        (problem_text){.model = model.chars, .data = csv.chars, .skip_guards = true});
    double actual[MAX_CASES];
    problem_run_filter(&p, make_bootstrap_settings(3), 0, &(filter_details){.row_loglik = actual});
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        const density_case *c = &cases[i];
        if (fabs(actual[i] - c->expected) <= get_tolerance(c))
            continue;
        print_error("%s at %g with %g, %g, %g: %.12g, not %.12g\n", DISTRIBUTIONS[c->distribution],
                    c->y, c->argument[0], c->argument[1], c->argument[2], actual[i], c->expected);
        wrong++;
    }
    problem_close(&p);
    text_free(&model);
    text_free(&csv);
    assert_int_equal(wrong, 0);
}

TEST(no_argument_varies)
{
    check_densities("let A = a; let B = b; let C = c");
}

TEST(the_first_argument_varies)
{
    check_densities("let A = a + x; let B = b; let C = c");
}

TEST(every_argument_varies)
{
    check_densities("let A = a + x; let B = b + x; let C = c + x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_argument_varies),
        cmocka_unit_test(the_first_argument_varies),
        cmocka_unit_test(every_argument_varies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
