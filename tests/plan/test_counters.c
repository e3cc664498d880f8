#include "plans.h"

#define COUNTS(window)                                                                             \
    "counter n " window "\ninitial { x = 0 }\nstep { n += 1 }\nobserve { y ~ poisson(n) }\n"

#define TWO_STREAMS(window)                                                                        \
    "counter n\ncounter m " window "\ninitial { x = 0 }\nstep { n += 1; m += 1 }\n"                \
    "observe { y ~ poisson(n); z ~ poisson(m) }\n"

TEST(a_counter_restarts_at_every_row_missing_or_not)
{
    assert_timeline(COUNTS(""), make_plan_input("time,y\n2,1\n4,NA\n6,1\n8,1"),
                    "0 1 [2]a 2 3 [4]a 4 5 [6]a 6 7 [8]a");
}

TEST(a_dropped_row_is_rejected_with_both_window_options)
{
    plan_input data = make_plan_input("time,y\n7,1\n14,1\n28,1\n35,1");
    assert_fails(COUNTS(""), data,
                 "data.csv, row 4: the gap from 14 to 28 is 14, but others are 7");
    assert_fails(COUNTS(""), data, "counter n (window = 7)");
    assert_fails(COUNTS(""), data, "counter n (window = gap)");
    data = make_plan_input("time,y\n1,1\n2,1\n4,1");
    assert_timeline(COUNTS("(window = gap)"), data, "0 [1]a 1 [2]a 2 3 [4]a");
    assert_timeline(COUNTS("(window = 1)"), data, "0 [1]a 1 [2]a 2 a3 [4]a");
}

TEST(months_of_unequal_length_are_not_dropped_rows)
{
    assert_int_equal(
        create_plan(COUNTS(""), make_plan_input("time,y\n31,1\n59,1\n90,1\n120,1"))->row_count, 4);
}

TEST(the_first_gap_counts_if_it_is_observed)
{
    assert_fails("start 0\n" COUNTS(""), make_plan_input("time,y\n3,1\n4,1"),
                 "from the model's start");
    assert_timeline("start 0\n" COUNTS(""), make_plan_input("time,y\n2,NA\n3,1\n4,1"),
                    "0 1 [2]a 2 [3]a 3 [4]a");
    assert_fails("start 0\n" COUNTS("(window = gap)"), make_plan_input("time,y\n0,1\n1,1"),
                 "has counted nothing");
    assert_timeline("start 0\n" COUNTS(""), (plan_input){.times = "0:1"}, "0 [1]a");
}

TEST(a_column_filled_every_few_rows_needs_a_window)
{
    plan_input data = make_plan_input("time,y,z\n1,1,\n2,1,\n3,1,5\n4,1,\n5,1,\n6,1,5");
    assert_fails(TWO_STREAMS(""), data, "row 7: the column `z` is filled only every 3 rows");
    assert_fails(TWO_STREAMS(""), data, "counter m (window = 3)");
    const plan *p = create_plan("start 0\n" TWO_STREAMS("(window = 3)"), data);
    assert_string_equal(format_timeline(p), "0 [1]a 1 [2]a 2 [3]ab 3 [4]a 4 [5]a 5 [6]ab");
    for (size_t row = 0; row < 6; row++) {
        assert_false(p->mid_window[2 * row]);
        assert_int_equal(p->mid_window[2 * row + 1], row % 3 != 2);
    }
}

TEST(a_change_from_daily_to_weekly_reports_is_noticed)
{
    text csv = {0};
    text_printf(&csv, "time,y\n");
    for (int day = 1; day <= 70; day++)
        text_printf(&csv, "%d,%s\n", day, day <= 42 || day % 7 == 0 ? "1" : "NA");
    assert_fails(COUNTS(""), make_plan_input(csv.chars),
                 "row 50: the column `y` is filled only every 7");
    text_free(&csv);
}

TEST(a_window_that_moves_the_start_leaves_other_counters_their_gap)
{
    assert_timeline(TWO_STREAMS("(window = 3)"), make_plan_input("time,y,z\n1,1,5\n2,1,"),
                    "-2 -1 a0 [1]ab 1 [2]a");
}

TEST(steps_are_cut_at_a_window)
{
    const char *model = "start 0\ncounter n (window = 0.5)\ninitial { x = 0 }\n"
                        "step (dt = 1) { n += dt }\nobserve { y ~ poisson(n) }";
    assert_timeline(model, make_plan_input("time,y\n2,1\n3,NA\n4,1"),
                    "0 0.75 a1.5 [2]a 2 [3] 3 a3.5 [4]a");
    assert_fails(COUNTS("(window = 1.5)"), make_plan_input("time,y\n2,1\n4,1"),
                 "integer time units");
}

TEST(windows_may_not_overlap_or_reach_before_the_start)
{
    plan_input data = make_plan_input("time,y\n3,1\n5,1");
    assert_fails(COUNTS("(window = 3)"), data, "overlaps the one that ends at 3 in row 2");
    assert_fails("start 2\n" COUNTS("(window = 2)"), data, "begins at 1, before the model's start");
}

TEST(rounded_times_match_their_windows)
{
    const char *model = "counter n (window = 1 / 12)\ninitial { x = 0 }\n"
                        "step (dt = gap) { n += dt }\nobserve { y ~ poisson(n) }";
    plan_input data = make_plan_input("time,y\n1891.0833,1\n1891.1667,1\n1891.25,1");
    assert_int_equal(create_plan(model, data)->step_count, 3);
}

TEST(windows_continue_through_simulations_and_forecasts)
{
    assert_timeline("start 0\n" COUNTS("(window = 2)"), (plan_input){.times = "1:4"},
                    "0 [1] 1 [2]a 2 [3] 3 [4]a");
    plan_input data = make_plan_input("time,y\n1,\n2,1\n3,");
    data.ahead = 3;
    assert_timeline("start 0\n" COUNTS("(window = 2)"), data,
                    "0 [1] 1 [2]a 2 [3] 3 [4]a 4 [5] 5 [6]a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_counter_restarts_at_every_row_missing_or_not),
        cmocka_unit_test(a_dropped_row_is_rejected_with_both_window_options),
        cmocka_unit_test(months_of_unequal_length_are_not_dropped_rows),
        cmocka_unit_test(the_first_gap_counts_if_it_is_observed),
        cmocka_unit_test(a_column_filled_every_few_rows_needs_a_window),
        cmocka_unit_test(a_change_from_daily_to_weekly_reports_is_noticed),
        cmocka_unit_test(a_window_that_moves_the_start_leaves_other_counters_their_gap),
        cmocka_unit_test(steps_are_cut_at_a_window),
        cmocka_unit_test(windows_may_not_overlap_or_reach_before_the_start),
        cmocka_unit_test(rounded_times_match_their_windows),
        cmocka_unit_test(windows_continue_through_simulations_and_forecasts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
