#include <locale.h>

#include "data/cell.h"
#include "data/write.h"
#include "fixture.h"

TEST(reads_numbers_in_either_convention)
{
    const struct {
        const char *cell;
        char mark;
        double value;
    } cases[] = {
        {"12", '.', 12},
        {"+.5", '.', 0.5},
        {"5.", '.', 5},
        {"-1.25E+02", '.', -125},
        {"1,5e-3", ',', 1.5e-3},
        {"\u22122.5", '.', -2.5},
        {"1,234.5", '.', 1234.5},
        {"1.234.567", ',', 1234567},
        {"1\u00a0234,5", ',', 1234.5},
        {"1'234", '.', 1234},
        {"007", '.', 7},
        {"3000000000", '.', 3e9},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double value;
        assert_true(cell_parse_number(cases[i].cell, cases[i].mark, &value));
        assert_near(value, cases[i].value, 0);
    }
}

TEST(refuses_what_is_not_a_finite_number)
{
    const char *cells[] = {"",    "-",     ".",   "1e",  "e5",   "1.2.3", "0x10",    "inf",
                           "nan", "1e999", "1 2", "5kg", "1,23", "0,123", "1234,567"};
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++) {
        double value;
        if (cell_parse_number(cells[i], '.', &value))
            fail_msg("read %s", cells[i]);
    }
}

static void assert_round_trips(void)
{
    sk_key key = sk_key_from_seed(3);
    for (uint64_t i = 0; i < 20000; i++) {
        double value, back;
        sk_key bits = sk_key_child(key, 0, i);
        memcpy(&value, bits.word, sizeof value);
        if (!isfinite(value))
            continue;
        assert_true(
            cell_parse_number(cell_format_number(value, ROUND_TRIP_DIGITS).chars, '.', &back));
        assert_near(back, value, 0);
    }
    assert_string_equal(cell_format_number(-0.1, ROUND_TRIP_DIGITS).chars, "-0.1");
}

TEST(written_numbers_round_trip)
{
    assert_round_trips();
}

TEST(a_decimal_comma_locale_changes_nothing)
{
    if (!setlocale(LC_ALL, "de_DE.UTF-8"))
        skip();
    assert_round_trips();
    assert_non_null(setlocale(LC_ALL, "C"));
}

TEST(excerpts_are_short_and_safe)
{
    assert_string_equal(cell_format_excerpt("d\xe9\x63\xc3\xa8s\x1b[0m").chars, "d?c\xc3\xa8s?[0m");
    char cell[500] = {0};
    memset(cell, 'x', sizeof cell - 1);
    assert_contains(cell_format_excerpt(cell).chars, "xxx...");
}

TEST(written_text_stays_text)
{
    const char *cases[][2] = {
        {"cases", "cases"},       {"C[1,2]", "\"C[1,2]\""},
        {"=cmd", "'=cmd"},        {"@a\"b", "\"'@a\"\"b\""},
        {" +1", "\"' +1\""},      {"a\nb", "\"a\nb\""},
        {"a;=cmd", "\"a;=cmd\""}, {"", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        text out = {0};
        csv_append_text(&out, cases[i][0]);
        assert_string_equal(out.chars, cases[i][1]);
        text_free(&out);
    }
    text out = {0};
    csv_append_number(&out, NAN);
    csv_append_number(&out, -0.25);
    assert_string_equal(out.chars, "NA-0.25");
    text_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_numbers_in_either_convention),
        cmocka_unit_test(refuses_what_is_not_a_finite_number),
        cmocka_unit_test(written_numbers_round_trip),
        cmocka_unit_test(a_decimal_comma_locale_changes_nothing),
        cmocka_unit_test(excerpts_are_short_and_safe),
        cmocka_unit_test(written_text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
