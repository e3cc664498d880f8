#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/core/key.h"
#include "store/decimal.h"
#include "unit.h"

static const char *format_decimal(double x)
{
    static char chars[DECIMAL_CAPACITY + 1];
    *decimal_write(chars, x) = '\0';
    return chars;
}

static void assert_like_printf(double x)
{
    char expected[64];
    snprintf(expected, sizeof expected, "%.12g", x);
    assert_string_equal(format_decimal(x), expected);
}

TEST(special_values)
{
    assert_string_equal(format_decimal(0), "0");
    assert_string_equal(format_decimal(-0.0), "0");
    assert_string_equal(format_decimal(NAN), "nan");
    assert_string_equal(format_decimal(-NAN), "nan");
    assert_string_equal(format_decimal(-INFINITY), "-inf");
    assert_string_equal(format_decimal(0x1p53 - 1), "9007199254740991");
    assert_like_printf(-DBL_MAX);
    assert_like_printf(DBL_TRUE_MIN);
}

TEST(each_side_of_every_power_of_ten)
{
    static const double near[] = {1, 1 - 1e-16, 1 - 4e-13, 1 - 6e-13, 1 + 1e-11, 1.5, -2, 9.75};
    for (int exponent = -14; exponent <= 11; exponent++)
        for (size_t i = 0; i < sizeof near / sizeof *near; i++)
            assert_like_printf(near[i] * pow(10, exponent));
}

/* Scaling rounds once, so a near tie in the thirteenth digit may go the other way. */
TEST(random_numbers_match_printf_but_for_near_ties)
{
    enum { COUNT = 400000 };
    int differing = 0;
    for (int i = 0; i < COUNT; i++) {
        uint64_t bits[4];
        sk_key_bits(sk_key_from_seed(1), i, bits);
        double x = ldexp((double)(int64_t)bits[0], (int)(bits[1] % 80) - 104);
        char expected[64];
        snprintf(expected, sizeof expected, "%.12g", x);
        differing += strcmp(format_decimal(x), expected) != 0;
        assert_near(strtod(format_decimal(x), NULL), x, 5.001e-12 * fabs(x));
    }
    assert_in_range(differing, 0, COUNT / 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(special_values),
        cmocka_unit_test(each_side_of_every_power_of_ten),
        cmocka_unit_test(random_numbers_match_printf_but_for_near_ties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
