#include "plans.h"

#define DRIVEN(between)                                                                            \
    "covariate c " between "\ninitial { x = c }\nstep (dt = 0.5) { x += c }\n"                     \
    "observe { y ~ normal(x, 1) }\n"

static plan_input make_covariate_input(const char *csv)
{
    plan_input input = make_plan_input("time,y\n0,1\n2,1");
    input.covariates = make_data_source("c.csv", csv);
    return input;
}

static void assert_values(const double *actual, const double *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_near(actual[i], expected[i], 1e-12);
}

TEST(linear_or_constant_between_rows)
{
    plan_input input = make_covariate_input("time;C\n3;0\n1;20,0\n-1;0");
    const plan *p = create_plan(DRIVEN(""), input);
    assert_near(p->initial_covariates[0], 10, 0);
    assert_values(p->step_covariates, (double[]){10, 15, 20, 15}, 4);
    p = create_plan(DRIVEN("(between = constant)"), input);
    assert_values(p->step_covariates, (double[]){0, 0, 20, 20}, 4);
}

TEST(a_step_on_a_row_takes_that_row_despite_rounding)
{
    plan_input input = make_plan_input("time,y\n0.7,1\n1,1");
    input.covariates = make_data_source("c.csv", "time,c\n0.7,7\n0.8,8\n0.9,9");
    const plan *p = create_plan("covariate c (between = constant)\ninitial { x = 0 }\n"
                                "step (dt = 0.1) { x += c }\nobserve { y ~ normal(x, 1) }",
                                input);
    assert_values(p->step_covariates, (double[]){7, 8, 9}, 3);
}

TEST(rows_before_the_start_supply_covariates)
{
    const plan *p = create_plan("start 0\n" DRIVEN(""), make_plan_input("time,y,c\n-1,,0\n1,5,4"));
    assert_int_equal(p->row_count, 1);
    assert_values(p->step_covariates, (double[]){2, 3}, 2);
}

TEST(a_required_value_is_never_imputed)
{
    assert_fails(DRIVEN(""), make_covariate_input("time,c\n0,1\n1,1"),
                 "c.csv: a step needs the covariate `c` at time 1.5, outside this table");
    assert_fails(DRIVEN("(between = constant)"), make_covariate_input("time,c\n0,1\n1,1"),
                 "outside");
    assert_fails(DRIVEN(""), make_covariate_input("time,c\n0.5,1\n2,1"), "`initial` needs");
    assert_fails(DRIVEN(""), make_covariate_input("time,c\n0,1\n1,NA\n2,1"),
                 "c.csv, row 3, column `c`: the value is missing");
    assert_fails(DRIVEN(""), make_covariate_input("time,d\n0,1"), "c.csv has no column `c`");
    assert_fails(DRIVEN(""), make_covariate_input(NULL), "give that with " OPTION("covariates"));
    assert_fails(DRIVEN(""), (plan_input){.times = "1:3"},
                 "Give its table with " OPTION("covariates"));
}

TEST(a_value_that_nothing_needs_may_be_missing)
{
    assert_non_null(
        create_plan(DRIVEN("(between = constant)"), make_covariate_input("time,c\n0,1\n2,NA")));
    const char *model = "covariate tests\ninitial { x = 0.5 }\nstep { x = x }\n"
                        "observe { let n = tests; y ~ binomial(n, x); z ~ poisson(x) }";
    assert_non_null(create_plan(model, make_plan_input("time,y,z,tests\n1,1,1,5\n2,NA,1,NA")));
    assert_fails(model, make_plan_input("time,y,z,tests\n1,1,1,5\n2,1,NA,NA"),
                 "row 3, column `tests`: the value is missing, but `observe` needs");
}

TEST(future_values_apply_only_to_the_forecast)
{
    plan_input input = make_covariate_input("time,c\n0,0\n2,2");
    input.ahead = 1;
    assert_fails(DRIVEN(""), input, "Give its future values with " OPTION("covariates"));
    input.future_covariates = make_data_source("f.csv", "time,c\n3,10\n4,10");
    assert_values(create_plan(DRIVEN(""), input)->step_covariates,
                  (double[]){0, 0.5, 1, 1.5, 2, 6, 10, 10}, 8);
    input.future_covariates = make_data_source("f.csv", "time,c\n0,9\n4,9");
    assert_values(create_plan(DRIVEN(""), input)->step_covariates,
                  (double[]){0, 0.5, 1, 1.5, 9, 9, 9, 9}, 8);
}

TEST(a_file_is_never_ignored)
{
    assert_fails(WALK, make_covariate_input("time,c\n0,1"), "the model declares none");
    plan_input input = make_covariate_input("time,c\n0,0\n9,2");
    input.ahead = 1;
    input.future_covariates = make_data_source("f.csv", "time,d\n3,10");
    assert_fails(DRIVEN(""), input, "f.csv has no column `c`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_or_constant_between_rows),
        cmocka_unit_test(a_step_on_a_row_takes_that_row_despite_rounding),
        cmocka_unit_test(rows_before_the_start_supply_covariates),
        cmocka_unit_test(a_required_value_is_never_imputed),
        cmocka_unit_test(a_value_that_nothing_needs_may_be_missing),
        cmocka_unit_test(future_values_apply_only_to_the_forecast),
        cmocka_unit_test(a_file_is_never_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
