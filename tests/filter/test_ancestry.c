#include "filter/particle/ancestry.h"

#include <stdlib.h>

#include "unit.h"

enum { ROWS = 3000, COUNT = 200, STATES = 2 };

static int32_t get_parent(size_t row, size_t particle)
{
    uint64_t mixed = (row * COUNT + particle) * 0x9E3779B97F4A7C15U;
    return row % 5 == 0 ? (int32_t)particle : (int32_t)((mixed ^ mixed >> 29) * 31 % COUNT);
}

/* Each entry holds its own row and particle. */
static ancestry build_tree(void)
{
    ancestry tree = {0};
    assert_true(ancestry_start(&tree, ROWS, STATES));
    for (size_t row = 0; row < ROWS; row++) {
        double state[STATES * COUNT];
        int32_t parents[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            state[i] = row;
            state[COUNT + i] = i;
            parents[i] = get_parent(row, i);
        }
        assert_true(ancestry_add_row(&tree, state, COUNT, COUNT, row % 5 ? parents : NULL));
    }
    return tree;
}

TEST(pruning_keeps_every_surviving_lineage)
{
    ancestry tree = build_tree();
    static double path[ROWS * STATES];
    for (size_t last = 0; last < COUNT; last++) {
        ancestry_trace(&tree, last, path);
        for (size_t row = ROWS, particle = last; row-- > 0; particle = get_parent(row, particle))
            assert_true(path[row * STATES] == row && path[row * STATES + 1] == particle);
    }
    ancestry_free(&tree);
}

TEST(a_long_series_needs_a_fraction_of_rows_times_particles)
{
    ancestry tree = build_tree();
    assert_true(tree.capacity < ROWS * COUNT / 4);
    ancestry_free(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pruning_keeps_every_surviving_lineage),
        cmocka_unit_test(a_long_series_needs_a_fraction_of_rows_times_particles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
