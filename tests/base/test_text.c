#include "unit.h"

#include "base/text.h"

TEST(appending_nothing_gives_an_empty_string)
{
    text t = {0};
    text_append(&t, NULL, 0);
    assert_string_equal(t.chars, "");
    text_free(&t);
    assert_null(t.chars);
}

TEST(it_ends_in_nul_at_every_length)
{
    text t = {0};
    for (size_t length = 1; length <= 1000; length++) {
        if (length % 3)
            text_printf(&t, "%c", 'x');
        else
            text_append(&t, "xy", 1);
        assert_int_equal(t.length, length);
        assert_int_equal(strspn(t.chars, "x"), length);
        assert_int_equal(t.chars[length], '\0');
    }
    text_free(&t);
}

TEST(it_stores_arbitrary_bytes_and_long_output)
{
    text t = {0};
    text_append(&t, "a\0b", 3);
    text_printf(&t, "%-50000d|", 7);
    assert_memory_equal(t.chars, "a\0b7 ", 5);
    assert_int_equal(t.length, 50004);
    assert_string_equal(t.chars + 50002, " |");
    text_free(&t);
}

TEST(after_a_failure_nothing_is_added)
{
    text t = {0};
    text_printf(&t, "kept");
    t.failed = true;
    text_printf(&t, "lost");
    text_append(&t, "lost", 4);
    assert_string_equal(t.chars, "kept");
    text_free(&t);
}

TEST(an_error_may_quote_the_one_before)
{
    skua_error err;
    assert_false(error_set(&err, SKUA_ERR_DATA, "row %d", 3));
    assert_false(error_set(&err, SKUA_ERR_MODEL, "in a.csv: %s", err.message));
    assert_string_equal(err.message, "in a.csv: row 3");
    assert_int_equal(err.code, SKUA_ERR_MODEL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(appending_nothing_gives_an_empty_string),
        cmocka_unit_test(it_ends_in_nul_at_every_length),
        cmocka_unit_test(it_stores_arbitrary_bytes_and_long_output),
        cmocka_unit_test(after_a_failure_nothing_is_added),
        cmocka_unit_test(an_error_may_quote_the_one_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
