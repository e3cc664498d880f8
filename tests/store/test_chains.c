#include "scratch.h"
#include "store/chains.h"

static skua_error err;
static const chain_column columns[] = {{"lp__", COLUMN_LP, 0},
                                       {"loglik__", COLUMN_LOGLIK, 0},
                                       {"C.1.2", COLUMN_VALUE, 1},
                                       {"zero__", COLUMN_ZERO, 0}};
static const chain_layout layout = {"a model\n", 7, false, 2, columns, 4};

/* Chain c moves to 1000 c + i at each even iteration i. */
static void append_rows(chain_writer *w, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++) {
        double at = (double)(i - i % 2), values[2][2] = {{0, at}, {0, 1000 + at}};
        sampler_draw draws[2] = {{values[0], {{0}}, -1.5, -2.5, i % 2 == 0},
                                 {values[1], {{0}}, -1.5, -2.5, i % 2 == 0}};
        assert_true(chains_append(w, &(sampler_slice){.count = 1, .draws = draws}, &err));
    }
}

static chain_file_offsets write_rows(const store *s, chain_file_offsets offsets, size_t synced,
                                     size_t lost)
{
    chain_writer *w = chains_open(s, &layout, &offsets, &err);
    assert_non_null(w);
    append_rows(w, offsets.rows, synced);
    assert_true(chains_sync(w, &offsets, &err));
    append_rows(w, offsets.rows, lost);
    chains_close(w);
    return offsets;
}

TEST(writes_cmdstan_files)
{
    store *s = store_create("fit", false, &err);
    write_rows(s, (chain_file_offsets){0}, 3, 0);
    char *file = read_file_text("fit/chain-2.csv");
    assert_contains(file, "num_samples = 3 ");
    assert_contains(file, "# id = 2\n");
    assert_contains(file, "# model = a_model_\n");
    assert_string_equal(strstr(file, "lp__"),
                        "lp__,loglik__,C.1.2,zero__\n"
                        "-2.5,-1.5,1000,0\n-2.5,-1.5,1000,0\n-2.5,-1.5,1002,0\n");
    free(file);
    store_close(s);
}

TEST(continues_from_the_last_sync)
{
    enum { ROWS = 30000 };
    store *uninterrupted = store_create("whole", false, &err),
          *pieces = store_create("pieces", false, &err);
    write_rows(uninterrupted, (chain_file_offsets){0}, ROWS, 0);
    write_rows(pieces, write_rows(pieces, (chain_file_offsets){0}, 11, ROWS), ROWS - 11, 5);
    char *expected = read_file_text("whole/chain-1.csv");
    assert_file("pieces/chain-1.csv", expected);
    free(expected);

    static double values[2 * (ROWS + 1)];
    double *outputs[] = {NULL, NULL, values, NULL};
    assert_true(chains_read(pieces, 1, ROWS, 4, outputs, &err));
    assert_near(values[2 * ROWS - 1], 1000 + ROWS - 2, 0);
    assert_false(chains_read(pieces, 1, ROWS + 1, 4, outputs, &err));
    store_close(uninterrupted);
    store_close(pieces);
}

TEST(changes_no_file_if_one_was_edited)
{
    store *s = store_create("fit", false, &err);
    chain_file_offsets early = write_rows(s, (chain_file_offsets){0}, 10, 0);
    write_rows(s, early, 10, 0);
    char *first = read_file_text("fit/chain-1.csv"), *second = read_file_text("fit/chain-2.csv");
    write_file_text("fit/chain-2.csv", second + 1);
    assert_null(chains_open(s, &layout, &early, &err));
    assert_contains(err.message, "chain-2.csv has been cut short or changed");
    assert_file("fit/chain-1.csv", first);
    assert_file("fit/chain-2.csv", second + 1);
    free(first);
    free(second);
    store_close(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(writes_cmdstan_files),
        scratch_test(continues_from_the_last_sync),
        scratch_test(changes_no_file_if_one_was_edited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
