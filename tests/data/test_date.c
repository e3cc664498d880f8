#include <time.h>

#include "data/date.h"
#include "fixture.h"

enum { JANUARY_6_2020 = 18267 };

TEST(the_calendar_agrees_with_the_c_library)
{
    for (int days = -700000; days < 2900000; days += 37) {
        time_t seconds = (time_t)days * 86400;
        struct tm expected;
        gmtime_r(&seconds, &expected);
        calendar_date date = calendar_days_to_date(days + 0.5);
        assert_int_equal(date.year, expected.tm_year + 1900);
        assert_int_equal(date.month, expected.tm_mon + 1);
        assert_int_equal(date.day, expected.tm_mday);
        assert_near(calendar_date_to_days(date), days, 0);
    }
}

TEST(unambiguous_formats)
{
    const struct {
        const char *cell;
        double offset;
    } cases[] = {
        {"2020-01-06", 0},
        {"2020/1/6", 0},
        {"20200106", 0},
        {"6 Jan 2020", 0},
        {"06-JAN-20", 0},
        {"06jan2020", 0},
        {"January 6th, 2020", 0},
        {"Mon, 6 Jan 2020", 0},
        {"2020-W02", 0},
        {"2020-01", -5},
        {"Jan 2020", -5},
        {"01/2020", -5},
        {"2020 Q2", 86},
        {"2020-01-06T12:00:00Z", 0.5},
        {"2020-01-06 6:00 PM", 0.75},
        {"2020-01-06 12:00 AM", 0},
        {"2020-01-06 12:00:00.000+06:00", 0.25},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (date_order order = 0; order < DATE_ORDER_COUNT; order++) {
            double days = NAN;
            if (!date_parse(cases[i].cell, order, 2020, &days))
                fail_msg("cannot read %s", cases[i].cell);
            assert_near(days, JANUARY_6_2020 + cases[i].offset, 0);
        }
}

TEST(invalid_dates)
{
    const char *cells[] = {"2021-02-29", "2020-13-01", "13/13/2020",       "Total",   "2020",
                           "6/1",        "2021-W53",   "2020-01-06 25:00", "2020-Q5", "1.5"};
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++)
        if (date_is_plausible(cells[i]))
            fail_msg("read %s", cells[i]);
}

/* The days after 2020-01-06, or the error. */
static skua_error read_dates(const char *lines)
{
    data_source source = make_data_source("a.csv", lines);
    records r;
    skua_error result;
    assert_succeeds(records_read(&source, ';', 10, &r, &result), result);
    cell_column c = {&r, 0, r.count, 0, "date"};
    double days[10];
    date_order order;
    if (dates_detect_order(&c, (calendar_date){2020, 1, 6}, &order, days, &result) &&
        dates_read(&c, order, 2020, days, &result)) {
        error_record(&result, SKUA_OK, "days");
        for (size_t i = 0; i < r.count; i++)
            error_record(&result, SKUA_OK, "%s %g", result.message, days[i] - JANUARY_6_2020);
    }
    records_free(&r);
    return result;
}

TEST(the_column_determines_the_field_order)
{
    const char *cases[][2] = {
        {"06/01/2020\n13/01/2020", "days 0 7"},
        {"1/6/2020\n1/13/2020", "days 0 7"},
        {"06.01.20\n13.01.20", "days 0 7"},
        {"20-01-06\n20-01-13", "days 0 7"},
        {"06/01/2020\n07/01/2020\n01/02/2020", "days 0 1 26"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(read_dates(cases[i][0]).message, cases[i][1]);
}

TEST(ambiguous_or_mixed_dates_are_refused)
{
    const char *cases[][2] = {
        {"03/04/21\n04/04/21", "row 1, column `date`: the date `03/04/21` is ambiguous"},
        {"01/01/2020\n01/02/2020\n01/03/2020", "it could be 2020-02-01 or 2020-01-02"},
        {"13/01/2020\n01/20/2020", "row 2, column `date`: `01/20/2020` is not a date with the day"},
        {"2020-01-06\nTotal", "row 2, column `date`: `Total` is not a date"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(read_dates(cases[i][0]).message, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_calendar_agrees_with_the_c_library),
        cmocka_unit_test(unambiguous_formats),
        cmocka_unit_test(invalid_dates),
        cmocka_unit_test(the_column_determines_the_field_order),
        cmocka_unit_test(ambiguous_or_mixed_dates_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
