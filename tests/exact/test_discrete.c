/* Jump processes and leaps, against the forward algorithm on their enumerated states. */
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_randist.h>

#include "estimates.h"

enum { SIDE = 7, STATES = SIDE * SIDE };

typedef double transitions[STATES][STATES]; /* from, to */

static void exponentiate_generator(transitions generator, transitions result)
{
    gsl_matrix_view in = gsl_matrix_view_array(generator[0], STATES, STATES);
    gsl_matrix_view out = gsl_matrix_view_array(result[0], STATES, STATES);
    gsl_linalg_exponential_ss(&in.matrix, &out.matrix, GSL_PREC_DOUBLE);
}

static void add_rate(transitions generator, int from, int to, double rate)
{
    if (rate > 0 && to < STATES) {
        generator[from][to] += rate;
        generator[from][from] -= rate;
    }
}

/* `density` sees the states at both ends of a gap, which is enough to know a counter. */
static double run_forward_algorithm(transitions gap, int start,
                                    double (*density)(double y, int from, int to), const double *y,
                                    size_t rows)
{
    double mass[STATES] = {0}, total = 0;
    mass[start] = 1;
    for (size_t row = 0; row < rows; row++) {
        double next[STATES] = {0};
        for (int from = 0; from < STATES; from++)
            for (int to = 0; to < STATES; to++)
                if (gap[from][to] > 0)
                    next[to] += mass[from] * gap[from][to] *
                                (isnan(y[row]) ? 1 : density(y[row], from, to));
        memcpy(mass, next, sizeof mass);
    }
    for (int state = 0; state < STATES; state++)
        total += mass[state];
    return log(total);
}

/* An epidemic among six, in the state S * SIDE + I. A counter sees those who leave S. */
#define EPIDEMIC(reactions)                                                                        \
    "start 0\ncounter left\ninitial { S = 5; I = 1 }\n" reactions " {\n"                           \
    "    S -> I + left at 0.4 * S * I\n"                                                           \
    "    S -> left at 0.1 * S\n"                                                                   \
    "    I -> at 0.6 * I\n"                                                                        \
    "}\nobserve { y ~ poisson(0.8 * left + 0.3) }"

static const char CASES[] = "time,y\n1,2\n2,NA\n3,1\n4,0";
static const double CASE_COUNTS[] = {2, NAN, 1, 0};

static double get_report_density(double y, int from, int to)
{
    int left = from / SIDE - to / SIDE;
    return gsl_ran_poisson_pdf((unsigned)y, 0.8 * left + 0.3);
}

TEST(a_jump_process_is_unbiased)
{
    static transitions generator, gap;
    for (int s = 0; s < SIDE; s++)
        for (int i = 0; s + i < SIDE; i++) {
            int from = s * SIDE + i;
            add_rate(generator, from, from - SIDE + 1, 0.4 * s * i);
            add_rate(generator, from, from - SIDE, 0.1 * s);
            add_rate(generator, from, from - 1, 0.6 * i);
        }
    exponentiate_generator(generator, gap);
    test_problem p = create_problem((problem_text){.model = EPIDEMIC("reactions"), .data = CASES});
    assert_always_unbiased(
        &p, SKUA_FILTER_BOOTSTRAP, 60000,
        run_forward_algorithm(gap, 5 * SIDE + 1, get_report_density, CASE_COUNTS, 4), 0.01);
    problem_close(&p);
}

static void add_leaps(transitions leap, int s, int i, double dt)
{
    double hazard = 0.4 * i + 0.1, leaves = -expm1(-hazard * dt), recovers = -expm1(-0.6 * dt);
    for (int left = 0; left <= s; left++)
        for (int infected = 0; infected <= left; infected++)
            for (int recovered = 0; recovered <= i; recovered++)
                leap[s * SIDE + i][(s - left) * SIDE + i + infected - recovered] +=
                    gsl_ran_binomial_pdf(left, leaves, s) *
                    gsl_ran_binomial_pdf(infected, 0.4 * i / hazard, left) *
                    gsl_ran_binomial_pdf(recovered, recovers, i);
}

TEST(a_leap_model_is_unbiased)
{
    static transitions leap, gap;
    for (int s = 0; s < SIDE; s++)
        for (int i = 0; s + i < SIDE; i++)
            add_leaps(leap, s, i, 0.5);
    for (int from = 0; from < STATES; from++)
        for (int via = 0; via < STATES; via++)
            for (int to = 0; to < STATES; to++)
                gap[from][to] += leap[from][via] * leap[via][to];
    test_problem p = create_problem(
        (problem_text){.model = EPIDEMIC("reactions (dt = 0.5, method = leap)"), .data = CASES});
    assert_always_unbiased(
        &p, SKUA_FILTER_BOOTSTRAP, 60000,
        run_forward_algorithm(gap, 5 * SIDE + 1, get_report_density, CASE_COUNTS, 4), 0.01);
    problem_close(&p);
}

static double get_thinned_density(double y, int from, int to)
{
    (void)from;
    return gsl_ran_binomial_pdf((unsigned)y, 0.6, to);
}

/* It has no conserved total, a `let` that follows the state, steps within a gap, and weights of 0.
 * It all but never reaches the last enumerated state. */
TEST(an_open_jump_process_is_unbiased)
{
    static transitions generator, gap;
    for (int x = 0; x < STATES; x++) {
        add_rate(generator, x, x + 1, 3);
        add_rate(generator, x, x - 2, 0.1 * x * (x - 1));
    }
    exponentiate_generator(generator, gap);
    test_problem p = create_problem((problem_text){
        .model = "start 0\ninitial { X = 2 }\nreactions (dt = 0.4) {\n"
                 "    let pairs = X * (X - 1) / 2\n    -> X at 3\n    2 X -> at 0.2 * pairs\n}\n"
                 "observe { y ~ binomial(X, 0.6) }",
        .data = "time,y\n1,3\n2,2\n3,4"});
    assert_always_unbiased(
        &p, SKUA_FILTER_BOOTSTRAP, 60000,
        run_forward_algorithm(gap, 2, get_thinned_density, (double[]){3, 2, 4}, 3), 0.02);
    problem_close(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jump_process_is_unbiased),
        cmocka_unit_test(a_leap_model_is_unbiased),
        cmocka_unit_test(an_open_jump_process_is_unbiased),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
