#include "plans.h"

#define STEPPED(rule) "initial { x = 0 }\nstep " rule " { x += dt }\nobserve { y ~ normal(x, 1) }\n"

TEST(each_step_rule)
{
    plan_input data = make_plan_input("time,y\n1,0\n2,0\n4,0");
    assert_timeline(WALK, data, "[1] 1 [2] 2 3 [4]");
    assert_timeline("start 0\n" STEPPED("(dt = gap)"), data, "0 [1] 1 [2] 2 [4]");
    assert_timeline(STEPPED("(dt = 0.6)"), data, "[1] 1 1.5 [2] 2 2.5 3 3.5 [4]");
    assert_fails(WALK, make_plan_input("time,y\n1,0\n2.5,0"),
                 "row 3: the time from 1 to 2.5 is 1.5");
}

TEST(rounding_adds_no_step)
{
    const plan *p = create_plan(STEPPED("(dt = 0.1)"), (plan_input){.times = "0:100:0.3"});
    for (size_t row = 1; row < p->row_count; row++)
        assert_int_equal(p->rows[row].end_step - p->rows[row].first_step, 3);
    p = create_plan(STEPPED("(dt = 0.1)"), make_plan_input("time,y\n0,0\n1,0"));
    assert_near(p->steps[3].time, 0.3, 0);
    assert_near(p->steps[7].time, 0.7, 0);
}

TEST(rows_up_to_the_start)
{
    assert_timeline("start 1\n" WALK, make_plan_input("time,y\n0,NA\n1,NA\n2,5"), "1 [2]");
    assert_timeline("start 1\n" WALK, make_plan_input("time,y\n1,3\n2,5"), "[1] 1 [2]");
    assert_fails("start 1\n" WALK, make_plan_input("time,y\n0,3\n2,5"),
                 "data.csv, row 2: the time 0 is before the model's start, 1");
}

TEST(descending_times_are_sorted)
{
    const plan *p = create_plan(WALK, make_plan_input("time,y\n3,30\n2,NA\n1,10"));
    assert_string_equal(format_timeline(p), "[1] 1 [2] 2 [3]");
    assert_near(p->observations[0], 10, 0);
    assert_int_equal(p->rows[0].line, 4);
    assert_false(p->rows[1].observes);
}

TEST(the_time_column_is_found)
{
    const char *files[] = {"n,Time,y\n7,1,0\n9,2,0",   "week,y,n\n1,0,7\n2,0,9",
                           ",week,y\n7,1,0\n9,2,0",    "y,year\n7,1\n9,2",
                           "site,day,y\nA,1,0\nA,2,0", ",y\n1,7\n2,9"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        assert_timeline(WALK, make_plan_input(files[i]), "[1] 1 [2]");
    plan_input input = make_plan_input("time,n,y\n7,1,0\n9,2,0");
    input.time_column = "n";
    assert_timeline(WALK, input, "[1] 1 [2]");
    input.time_column = "week";
    assert_fails(WALK, input, "no column `week`, which " OPTION("time") " names");
    assert_fails(WALK, make_plan_input("y\n1\n2"), "first column, `y`, is observed by the model");
}

TEST(bad_times_and_columns_are_refused)
{
    const char *cases[][2] = {
        {"time,y\n1,0\n2,0\n2,0", "row 4, column `time`: the time `2` is repeated from row 3"},
        {"time,y\n1,0\n20,0\n3,0\n4,0", "row 4, column `time`: the time `3` is out of order"},
        {"time,y\n1,0\n,0", "row 3, column `time`: the time is missing"},
        {"time,y\n1,0\nTotal,0", "row 3, column `time`: `Total` is neither"},
        {"date,y\n2020-01-06,0", "such as `time days since 2020-01-06`"},
        {"date,y\n20200131,0\n20200201,0", "is a date"},
        {"time,y\n1,NA\n2,", "column `y`: every value is missing"},
        {"time,z\n1,0", "no column `y`, which the model observes"},
        {"time,y\n1,0\n1e9,0", "past the limit of 10000000"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(WALK, make_plan_input(cases[i][0]), cases[i][1]);
}

TEST(dates_become_times)
{
    assert_timeline("time weeks since 2020-01-06\n" WALK,
                    make_plan_input("date,y\n13/01/2020,0\n27/01/2020,0"), "[1] 1 2 [3]");
    assert_timeline("time months since 2019-12-31\n" WALK,
                    make_plan_input("date,y\n2020-01-31,0\n2020-02-29,0\n2020-03-31,0"),
                    "[1] 1 [2] 2 [3]");
    assert_timeline("time years since 2020-01-01\n" STEPPED("(dt = gap)"),
                    make_plan_input("date,y\n2019-01-01,0\n2020-07-02,0"), "[-1] -1 [0.5]");
    assert_fails("time days since 2020-01-06\n" WALK, make_plan_input("date,y\n43836,0\n43837,0"),
                 "serial number");
    assert_fails("time years since 1990-01-01\n" WALK, make_plan_input("year,y\n1990,0\n1991,0"),
                 "looks like a year");
}

TEST(times_become_dates)
{
    ir_model *model = compile_model("time months since 2019-12-31\n" WALK);
    assert_string_equal(plan_format_time(model, true, 2).chars, "2020-02-29");
    assert_string_equal(plan_format_time(model, true, 1.5).chars, "2020-02-14 12:00:00");
    assert_string_equal(plan_format_time(model, false, 1.5).chars, "1.5");
    assert_near(plan_time_to_days(model, -11), 17927, 0);
    ir_model_free(model);
}

TEST(times_to_simulate)
{
    assert_timeline("start 0\n" WALK, (plan_input){.times = "0:2, 4"}, "[0] 0 [1] 1 [2] 2 3 [4]");
    assert_timeline("time days since 2020-01-01\n" WALK,
                    (plan_input){.times = "2020-01-02:2020-01-04:2"}, "[1] 1 2 [3]");
    const char *invalid[] = {"", "1:", "5:1", "1:5:0", "1:2:3:4", "a", "2020-01-02"};
    for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++)
        assert_fails(WALK, (plan_input){.times = invalid[i]}, OPTION("times") ": cannot read");
    assert_fails(WALK, (plan_input){.times = "2,1"}, "must increase");
    assert_fails(WALK, (plan_input){.times = "1:1e12"}, "limit of 1000000 rows");
    plan_input like = make_plan_input("time\n1\n2");
    like.is_simulation = true;
    assert_timeline(WALK, like, "[1] 1 [2]");
}

TEST(a_forecast_continues_at_the_median_gap)
{
    plan_input input = make_plan_input("time,y\n0,0\n2,0\n4,0\n9,0");
    input.ahead = 2;
    assert_timeline(STEPPED("(dt = gap)"), input, "[0] 0 [2] 2 [4] 4 [9] 9 [11] 11 [13]");
}

TEST(the_description_lists_rows_steps_and_columns)
{
    const char *source = "covariate rain\nstart 0\ninitial { x = rain }\n"
                         "step (dt = 0.5) { x += 1 }\nobserve { y ~ normal(x, 1) }";
    ir_model *model = compile_model(source);
    text out = {0};
    plan_describe(model,
                  create_plan(source, make_plan_input("day,Y,rain,note\n0,,1,\n1,2,,a\n3,NA,,")),
                  &out);
    assert_string_equal(out.chars,
                        "rows        2, from 1 to 3, by the column `day`\n"
                        "steps       2 to 4 per row, of length 0.5; 6 in all\n"
                        "column      y, from the column `Y`, with 1 value and 1 missing\n"
                        "covariate   rain, from the column `rain` of data.csv\n"
                        "unused      `note`\n");
    text_free(&out);
    ir_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_step_rule),
        cmocka_unit_test(rounding_adds_no_step),
        cmocka_unit_test(rows_up_to_the_start),
        cmocka_unit_test(descending_times_are_sorted),
        cmocka_unit_test(the_time_column_is_found),
        cmocka_unit_test(bad_times_and_columns_are_refused),
        cmocka_unit_test(dates_become_times),
        cmocka_unit_test(times_become_dates),
        cmocka_unit_test(times_to_simulate),
        cmocka_unit_test(a_forecast_continues_at_the_median_gap),
        cmocka_unit_test(the_description_lists_rows_steps_and_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
