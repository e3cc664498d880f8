#include "unit.h"

#include "base/arena.h"

TEST(blocks_are_zeroed_aligned_and_apart)
{
    enum { BLOCKS = 60 };
    arena a = {0};
    unsigned char *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++) {
        size_t size = i * i * i + 1; /* from one byte to several chunks */
        blocks[i] = arena_alloc(&a, size, 1);
        assert_int_equal((uintptr_t)blocks[i] % _Alignof(max_align_t), 0);
        assert_true(blocks[i][0] == 0 && blocks[i][size - 1] == 0);
        memset(blocks[i], (int)i + 1, size);
    }
    for (size_t i = 0; i < BLOCKS; i++)
        assert_true(blocks[i][0] == i + 1 && blocks[i][i * i * i] == i + 1);
    arena_free(&a);
    assert_null(a.chunks);
}

TEST(a_list_keeps_its_items_as_it_grows)
{
    arena a = {0};
    size_t *squares = NULL, count = 0;
    for (size_t i = 0; i < 5000; i++) {
        ARENA_PUSH(&a, squares, count) = i * i;
        arena_printf(&a, "between");
    }
    assert_int_equal(count, 5000);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(squares[i], i * i);
    arena_free(&a);
}

TEST(printing_has_no_length_limit)
{
    arena a = {0};
    assert_string_equal(arena_printf(&a, "%s-%d", "a", 1), "a-1");
    assert_int_equal(strlen(arena_printf(&a, "%100000d", 1)), 100000);
    arena_free(&a);
}

TEST(an_overflowing_size_fails_by_null_or_by_jump)
{
    static arena a;
    assert_null(arena_alloc(&a, SIZE_MAX / 8 + 2, 8));
    static jmp_buf on_failure;
    a.on_failure = &on_failure;
    if (setjmp(on_failure))
        return;
    arena_alloc(&a, SIZE_MAX / 8 + 2, 8);
    fail_msg("no jump");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_zeroed_aligned_and_apart),
        cmocka_unit_test(a_list_keeps_its_items_as_it_grows),
        cmocka_unit_test(printing_has_no_length_limit),
        cmocka_unit_test(an_overflowing_size_fails_by_null_or_by_jump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
