/* Weights of 0 and invalid arguments, which must be counted and never clamped. */
#include "estimates.h"

typedef struct {
    likelihood_estimate estimate;
    skua_error fault, collapse; /* only their messages */
} test_outcome;

enum { PARTICLES = 20001 };

static test_outcome run_model(const char *model, const char *data)
{
    test_problem p = create_problem((problem_text){.model = model, .data = data});
    text fault = {0}, collapse = {0};
    filter_details details = {.fault = &fault, .collapse = &collapse};
    test_outcome o = {.estimate =
                          problem_run_filter(&p, make_bootstrap_settings(PARTICLES), 0, &details)};
    likelihood_estimate without_details =
        problem_run_filter(&p, make_bootstrap_settings(PARTICLES), 0, NULL);
    assert_near(without_details.loglik, o.estimate.loglik, 0);
    assert_near(without_details.lost_weight, o.estimate.lost_weight, 0);
    error_record(&o.fault, SKUA_OK, "%s", fault.length ? fault.chars : "");
    error_record(&o.collapse, SKUA_OK, "%s", collapse.length ? collapse.chars : "");
    text_free(&fault);
    text_free(&collapse);
    problem_close(&p);
    return o;
}

static double get_sampling_error(double fraction)
{
    return STANDARD_ERRORS * sqrt(fraction * (1 - fraction) / PARTICLES);
}

/* In each model a quarter of the particles have bad = 1, and the others observe with weight 1. */
static test_outcome run_with_invalid_quarter(const char *dynamics, const char *observation)
{
    text model = {0};
    text_printf(&model, "start 0\ninitial { bad ~ bernoulli(0.25); x = 0 }\n%s\nobserve { %s }",
                dynamics, observation);
    test_outcome o = run_model(model.chars, "time,y\n1,0");
    text_free(&model);
    return o;
}

#define SURE "y ~ poisson(0 * is_finite(x))"

TEST(an_invalid_particle_gets_no_weight_and_is_counted)
{
    const char *cases[][3] = {
        {"step { x ~ normal(0, 1 - 2 * bad) }", SURE, "model.skua:3"},
        {"step { x ~ poisson(log(1 - 2 * bad)) }", SURE, "model.skua:3"},
        {"step { x ~ binomial(3, 0.5 + bad) }", SURE, "1.5"},
        {"step { x ~ binomial(3 + bad / 2, 0.5) }", SURE, "3.5"},
        {"step { if log(1 - 2 * bad) > 0 { x = 1 } }", SURE, "model.skua:3"},
        {"step { x = 1 }", "y ~ poisson(-bad)", "model.skua:4"},
        {"step { x = 1 }", "y ~ poisson(max(0, log(1 - 2 * bad)))", "model.skua:4"},
        {"step { x = 1 }", "logdensity y = -log(1 - bad)", "model.skua:4"},
        {"step { x = 1 }", "logdensity y = log(1 - 2 * bad)", "model.skua:4"},
        {"reactions { -> x at 1 - 2 * bad }", SURE, "model.skua:3"},
        {"reactions { x -> at 50 * bad }", SURE, "model.skua:3"},
        {"reactions (dt = 1, method = leap) { -> x at 1 - 2 * bad }", SURE, "model.skua:3"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        test_outcome o = run_with_invalid_quarter(cases[i][0], cases[i][1]);
        if (!(fabs(o.estimate.lost_weight - 0.25) <= get_sampling_error(0.25)))
            fail_msg("%s with %s lost %g", cases[i][0], cases[i][1], o.estimate.lost_weight);
        assert_near(exp(o.estimate.loglik), 1 - o.estimate.lost_weight, 1e-9);
        assert_contains(o.fault.message, cases[i][2]);
    }
}

TEST(a_weight_of_zero_or_a_branch_not_taken_is_no_fault)
{
    test_outcome o = run_with_invalid_quarter(
        "step { if bad < 1 { x ~ normal(0, 1 - 2 * bad) }; x = if bad then 0 else sqrt(-bad) }",
        "y ~ bernoulli(bad + x)");
    assert_near(exp(o.estimate.loglik), 0.75, get_sampling_error(0.25));
    assert_near(o.estimate.lost_weight, 0, 0);
    assert_string_equal(o.fault.message, "");
}

TEST(lost_weight_is_summed_over_the_rows_observed_or_not)
{
    test_outcome o =
        run_model("start 0\ninitial { x = 0 }\n"
                  "step { let bad ~ bernoulli(0.1); x ~ poisson(-bad) }\nobserve { " SURE " }",
                  "time,y\n1,0\n2,NA\n3,0\n4,NA");
    assert_near(o.estimate.lost_weight, 0.4, 2 * get_sampling_error(0.1));
    assert_near(o.estimate.loglik, 4 * log(0.9), 2.5 * get_sampling_error(0.1));
}

TEST(an_exploding_jump_process_is_stopped)
{
    test_problem p = create_problem((problem_text){
        .model = "start 0\ninitial { x = 1 }\nreactions { -> x at 50 * x^2 }\nobserve { " SURE " }",
        .data = "time,y\n1,0"});
    text fault = {0};
    likelihood_estimate e =
        problem_run_filter(&p, make_bootstrap_settings(3), 0, &(filter_details){.fault = &fault});
    assert_near(e.loglik, -INFINITY, 0);
    assert_near(e.unknown_weight, 1, 1e-9);
    assert_near(e.lost_weight, 0, 0);
    assert_contains(fault.chars, "events");
    text_free(&fault);
    problem_close(&p);
}

TEST(extinction_and_then_a_count_is_a_collapse)
{
    test_outcome o = run_model("initial { x = 5 }\nstep { x ~ binomial(x, 0) }\n"
                               "observe { seen ~ poisson(x) }",
                               "time,seen\n1,4\n2,0\n3,17\n4,0");
    assert_near(o.estimate.loglik, -INFINITY, 0);
    assert_near(o.estimate.lost_weight, 0, 0);
    assert_contains(o.collapse.message, "time 3");
    assert_contains(o.collapse.message, "seen");
    assert_contains(o.collapse.message, "17");
}

TEST(a_value_outside_the_support_has_no_weight)
{
    const char *model = "initial { x ~ bernoulli(0) }\nstep { x = x }\nobserve {\n"
                        "a ~ binomial(5 + x, 1); b ~ binomial(x, 0.5); c ~ binomial(5, x)\n"
                        "d ~ neg_binomial(mean = x, size = 2); e ~ lognormal(x, 1)\n"
                        "f ~ normal(x, 1) in (0, 1); g ~ beta_binomial(3 + x, 1, 1) }";
    const char *rows[] = {"4,0,0,0,1,1,0", "6,0,0,0,1,1,0",  "5,1,0,0,1,1,0", "5,0,1,0,1,1,0",
                          "5,0,0,1,1,1,0", "5,0,0,0,-1,1,0", "5,0,0,0,0,1,0", "5,0,0,0,1,2,0",
                          "5,0,0,0,1,1,4", "5,0,0,0,1,0.5,0"};
    enum { POSSIBLE = 9 };
    for (size_t i = 0; i <= POSSIBLE; i++) {
        text csv = {0};
        text_printf(&csv, "time,a,b,c,d,e,f,g\n1,%s", rows[i]);
        test_outcome o = run_model(model, csv.chars);
        text_free(&csv);
        assert_int_equal(o.estimate.loglik == -INFINITY, i != POSSIBLE);
        assert_near(o.estimate.lost_weight, 0, 0);
    }
}

TEST(an_enormous_outlier_does_not_underflow)
{
    test_outcome o =
        run_model("initial { x ~ bernoulli(0.5) }\nstep { x = x }\nobserve { y ~ normal(x, 1) }",
                  "time,y\n1,1e5\n2,1");
    assert_near(o.estimate.loglik, log(0.5) - log(2 * M_PI) - 99999.0 * 99999 / 2,
                2 * get_sampling_error(0.5));
}

TEST(a_missing_cell_contributes_nothing_whatever_its_arguments)
{
    test_outcome o =
        run_model("covariate n\ninitial { x ~ bernoulli(1) }\nstep { x = x }\n"
                  "observe { y ~ binomial(n, x / 2); z ~ poisson(x); logdensity w = w * x }",
                  "time,y,z,w,n\n1,1,NA,NA,2\n2,NA,0,NA,NA\n3,NA,NA,-3,-1");
    assert_near(o.estimate.loglik, log(0.5) - 1 - 3, 1e-12);
    assert_near(o.estimate.lost_weight, 0, 0);
}

TEST(a_windowed_counter_holds_its_window)
{
    test_outcome o = run_model("start 0\ncounter day\ncounter week (window = 2.5)\n"
                               "initial { x ~ bernoulli(1) }\n"
                               "step (dt = 0.4) { day += x * dt; week += x * dt }\n"
                               "observe { logdensity y = y * day; logdensity z = z * week }",
                               "time,y,z\n1,1,\n2,,\n3,1,100\n4,1,\n5,1,\n6,1,\n7,1,100");
    assert_near(o.estimate.loglik, 6 + 500, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_invalid_particle_gets_no_weight_and_is_counted),
        cmocka_unit_test(a_weight_of_zero_or_a_branch_not_taken_is_no_fault),
        cmocka_unit_test(lost_weight_is_summed_over_the_rows_observed_or_not),
        cmocka_unit_test(an_exploding_jump_process_is_stopped),
        cmocka_unit_test(extinction_and_then_a_count_is_a_collapse),
        cmocka_unit_test(a_value_outside_the_support_has_no_weight),
        cmocka_unit_test(an_enormous_outlier_does_not_underflow),
        cmocka_unit_test(a_missing_cell_contributes_nothing_whatever_its_arguments),
        cmocka_unit_test(a_windowed_counter_holds_its_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
