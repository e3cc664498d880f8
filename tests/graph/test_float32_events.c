/* Events in 32-bit lanes have the distribution of those in doubles, and fall back to them when
 * necessary. */
#include <gsl/gsl_statistics_double.h>

#include "backend/cpu/emit.h"
#include "filter/simulate.h"
#include "fixture.h"

enum { RUNS = 50001, STATES = 3 };

/* The caller frees it. */
static text format_model(const char *initial, const char *reactions)
{
    text model = {0};
    text_printf(&model,
                "start 0\ninitial { %s }\nreactions (dt = 0.5) { %s }\n"
                "observe { y ~ poisson(X + Y + Z) }",
                initial, reactions);
    return model;
}

static bool uses_float32(const char *reactions)
{
    skua_error err;
    text source = format_model("X = 1; Y = 1; Z = 1", reactions), c = {0};
    ir_model *model = compile_model(source.chars);
    program *p = program_build(model, VARIANT_STOCHASTIC, &err);
    assert_succeeds(p && emit_kernel(p, &c, &err), err);
    bool uses = strstr(c.chars, "float32_events");
    text_free(&c);
    program_free(p);
    ir_model_free(model);
    text_free(&source);
    return uses;
}

typedef struct {
    double mean[STATES], variance[STATES];
} state_moments;

/* Of X, Y and Z at time 1. */
static state_moments simulate(const char *initial, const char *reactions, uint64_t seed)
{
    static double states[RUNS * STATES];
    skua_error err;
    text source = format_model(initial, reactions);
    test_problem p = create_problem((problem_text){.model = source.chars, .times = "1:1"});
    simulator *sim = simulator_new(p.ssm, &err);
    simulation job = {
        .values = p.values, .key = sk_key_from_seed(seed), .runs = RUNS, .states = states};
    assert_succeeds(simulator_run(sim, &job, &err), err);
    state_moments actual;
    for (size_t i = 0; i < STATES; i++) {
        actual.mean[i] = gsl_stats_mean(states + i, STATES, RUNS);
        actual.variance[i] = gsl_stats_variance(states + i, STATES, RUNS);
    }
    simulator_free(sim);
    problem_close(&p);
    text_free(&source);
    return actual;
}

/* For a state that is `base` plus a Poisson count. */
static void assert_poisson(state_moments actual, size_t i, double base, double mean)
{
    assert_near(actual.mean[i] - base, mean, 4 * sqrt(mean / RUNS));
    assert_near(actual.variance[i], mean, 4 * sqrt((mean + 2 * mean * mean) / RUNS));
}

TEST(only_rates_that_keep_their_precision_qualify)
{
    assert_true(uses_float32("X -> Y at X * Y / (X + Y + 0.5); Y -> at exp(Z) * Y"));
    assert_true(uses_float32("-> X at 0.1 * X * (100 - X - Y); if t > 3 { Y -> at Y }"));
    assert_false(uses_float32("-> X at X * (1 - X / 100)"));
    assert_false(uses_float32("-> X at sqrt(X)"));
    assert_false(uses_float32("if X < 9 { -> X at 1 }"));
    assert_false(uses_float32("2 X -> at X * (X - 1)"));
    assert_false(uses_float32("-> 1000 X at 1"));
}

TEST(float32_events_agree_with_doubles)
{
    const char *start = "X = 200; Y = 8; Z = 0";
    const char *single = "X -> Y at 3 * X * Y / (X + Y + Z); Y -> Z at Y; if t > 0 { Z -> X at Z }";
    const char *twin = "X -> Y at 3 * X * Y / (X + Y + Z); Y -> Z at Y; if t > 0 { Z -> X at Z }\n"
                       "-> X at 0 * sqrt(X)";
    assert_true(uses_float32(single) && !uses_float32(twin));
    state_moments a = simulate(start, single, 1), b = simulate(start, twin, 2);
    for (size_t i = 0; i < STATES; i++) {
        assert_near(a.mean[i], b.mean[i], 4 * sqrt(2 * b.variance[i] / RUNS));
        assert_near(a.variance[i] / b.variance[i], 1, 4 * sqrt(2 * 3.0 / RUNS));
    }
}

/* Z's reaction becomes too rare for them once X passes 10, which is within the first step. */
TEST(the_doubles_take_over_in_the_middle_of_a_step)
{
    const char *reactions = "-> X at 40; X -> Y at X; -> Z at 4e-4";
    assert_true(uses_float32(reactions));
    state_moments actual = simulate("X = 0; Y = 0; Z = 0", reactions, 3);
    assert_poisson(actual, 0, 0, 40 * -expm1(-1));
    assert_poisson(actual, 1, 0, 40 * exp(-1));
    assert_poisson(actual, 2, 0, 4e-4);
}

TEST(large_and_fractional_states_lose_nothing)
{
    state_moments actual = simulate("X = 2^40 + 1; Y = 0.25; Z = 0", "-> X + Y at 3; -> Z at 1", 4);
    assert_poisson(actual, 0, 0x1p40 + 1, 3);
    assert_poisson(actual, 1, 0.25, 3);
    actual = simulate("X = 2^30 + 1; Y = 0; Z = 0", "-> X + Y at 2 * X / 2^30; -> Z at 1", 5);
    assert_poisson(actual, 0, 0x1p30 + 1, 2);
    actual = simulate("X = 0.5; Y = 0; Z = 0", "-> X at X / 100", 6);
    assert_near(actual.mean[0], 0.5 * exp(0.01), 4 * sqrt(actual.variance[0] / RUNS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_rates_that_keep_their_precision_qualify),
        cmocka_unit_test(float32_events_agree_with_doubles),
        cmocka_unit_test(the_doubles_take_over_in_the_middle_of_a_step),
        cmocka_unit_test(large_and_fractional_states_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
