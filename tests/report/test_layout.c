#include "report/layout.h"
#include "unit.h"

TEST(numbers_are_rounded_to_their_error)
{
    assert_string_equal(layout_format_rounded(0.72651, 0.0031).chars, "0.727");
    assert_string_equal(layout_format_rounded(-0.0001, 0.003).chars, "0.000");
    assert_string_equal(layout_format_rounded(123456, 270).chars, "123500");
    assert_string_equal(layout_format_rounded(1.23456e-9, 4e-12).chars, "1.235e-09");
    assert_string_equal(layout_format_rounded(9.9996e12, 2e9 * 5).chars, "1.000e+13");
    assert_string_equal(layout_format_rounded(1.23456, NAN).chars, "1.235");
    assert_string_equal(layout_format_rounded(NAN, 1).chars, "-");
    assert_string_equal(layout_format_count(1234567.9).chars, "1,234,567");
}

TEST(columns_are_aligned_by_characters)
{
    text cells = {0}, out = {0};
    text_printf(&cells, "\tmean\t\nβ\t1\t<\nrho\t-12.25\t\n");
    layout_append_table(&out, &cells);
    assert_string_equal(out.chars, "       mean\nβ         1  <\nrho  -12.25\n");
    text_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_rounded_to_their_error),
        cmocka_unit_test(columns_are_aligned_by_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
