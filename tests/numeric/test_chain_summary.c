#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "numeric/chain_summary.h"

enum { FIGURES = 12, CASES = 17, MAX_CHAINS = 4, STRIDE = 3 };
enum { IDENTITY, HEAVY_TAILS, FLOOR };

static double read_number(FILE *in)
{
    char word[64];
    assert_int_equal(fscanf(in, "%63s", word), 1);
    return strtod(word, NULL);
}

/* Park and Miller's generator. With the rest of generate_chain, it mirrors posterior.R in
 * correctly rounded operations, so the reference file need not store the draws. */
static double draw_uniform(uint64_t *seed)
{
    *seed = *seed * 48271 % 2147483647;
    return *seed / 2147483647.0;
}

static void generate_chain(FILE *in, uint64_t *seed, size_t length, double *x)
{
    double autocorrelation = read_number(in), acceptance = read_number(in);
    double scale = read_number(in), offset = read_number(in), state = 0;
    int transform = read_number(in);
    for (size_t i = 0; i < length; i++) {
        double innovation = -6;
        for (int k = 0; k < 12; k++)
            innovation += draw_uniform(seed);
        double uniform = draw_uniform(seed);
        if (uniform < acceptance || i == 0)
            state = autocorrelation * state + innovation;
        double value = offset + scale * state, ratio = value / (uniform - 0.5);
        x[i * STRIDE] = transform == HEAVY_TAILS ? ratio * ratio * ratio
                        : transform == FLOOR     ? floor(value)
                                                 : value;
    }
}

static void check_case(FILE *in, uint64_t *seed, int index, stats_workspace *w)
{
    size_t chains = read_number(in), length = read_number(in);
    double expected[FIGURES], *x = calloc(chains * length * STRIDE, sizeof *x);
    const double *chain[MAX_CHAINS];
    for (int i = 0; i < FIGURES; i++)
        expected[i] = read_number(in);
    for (size_t c = 0; c < chains; c++) {
        chain[c] = x + c * length * STRIDE;
        generate_chain(in, seed, length, x + c * length * STRIDE);
    }

    chain_draws draws = {chain, chains, length, STRIDE};
    chain_summary s;
    double ess_mean;
    assert_true(chains_summarize(&draws, w, &s));
    assert_true(chains_estimate_ess_mean(&draws, w, &ess_mean));
    double actual[FIGURES] = {s.mean, s.sd,    s.mcse,     s.q2_5,     s.q25,  s.q50,
                              s.q75,  s.q97_5, s.ess_bulk, s.ess_tail, s.rhat, ess_mean};
    for (int i = 0; i < FIGURES; i++) {
        /* Where no chain moves, R-hat divides by a variance that is 0 but for rounding. */
        bool agree = isnan(expected[i]) ? isnan(actual[i])
                     : expected[i] > 1e12
                         ? actual[i] > 1e6
                         : fabs(actual[i] - expected[i]) <= 1e-8 * fabs(expected[i]);
        if (!agree)
            fail_msg("case %d, figure %d: %.12g, not %.12g", index, i, actual[i], expected[i]);
    }
    free(x);
}

TEST(agrees_with_the_r_package_posterior)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/tests/numeric/posterior.txt", getenv("SKUA_SOURCE"));
    FILE *in = fopen(path, "r");
    assert_non_null(in);
    stats_workspace w = {0};
    uint64_t seed = 1;
    for (int i = 0; i < CASES; i++)
        check_case(in, &seed, i + 1, &w);
    stats_workspace_free(&w);
    assert_int_equal(fscanf(in, " %*c"), EOF);
    assert_int_equal(fclose(in), 0);
}

TEST(too_few_or_infinite_draws_give_nan)
{
    double x[] = {1, 2, 3, 4, 5, 6, 7, INFINITY};
    const double *chain[] = {x};
    stats_workspace w = {0};
    chain_summary s;
    for (size_t length = 0; length <= 3; length++) {
        assert_true(chains_summarize(&(chain_draws){chain, 1, length, 1}, &w, &s));
        assert_true(isnan(s.rhat) && isnan(s.ess_bulk) && isnan(s.ess_tail));
        if (length)
            assert_near(s.q50, (1 + length) / 2.0, 0);
    }
    assert_true(chains_summarize(&(chain_draws){chain, 1, 8, 1}, &w, &s));
    assert_true(isnan(s.mean) && isnan(s.rhat) && isnan(s.ess_bulk));
    stats_workspace_free(&w);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_r_package_posterior),
        cmocka_unit_test(too_few_or_infinite_draws_give_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
