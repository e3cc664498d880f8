#include <fcntl.h>
#include <sys/stat.h>

#include "base/advice.h"
#include "scratch.h"
#include "store/directory.h"

static skua_error err;

static void make_fit(const char *path)
{
    store *s = store_create(path, false, &err);
    assert_non_null(s);
    assert_true(store_write(s, "model.skua", "m", 1, &err));
    assert_true(store_write(s, STORE_MANIFEST, "{}", 2, &err));
    store_close(s);
}

TEST(makes_missing_parents)
{
    make_fit("a/b/fit");
    assert_file("a/b/fit/model.skua", "m");
}

TEST(refuses_a_directory_of_other_files_even_with_force)
{
    mkdir("work", 0777);
    write_file_text("work/data.csv", "mine");
    assert_null(store_create("work", true, &err));
    assert_contains(err.message, "not a fit");
    assert_null(store_create("work/data.csv", true, &err));
    assert_file("work/data.csv", "mine");
    assert_false(file_exists("work/.skua-lock"));
}

TEST(force_clears_only_what_a_fit_writes)
{
    make_fit("fit");
    assert_null(store_create("fit", false, &err));
    assert_contains(err.message, OPTION("force"));

    static const char *const ours[] = {"fit/chain-12.csv", "fit/checkpoint.77.part",
                                       "fit/report.html", "fit/fit.json"};
    static const char *const users[] = {"fit/notes.txt", "fit/chain-1-thinned.csv",
                                        "fit/chain-1.csv.bak", "fit/chain-.csv"};
    for (int i = 0; i < 4; i++) {
        write_file_text(ours[i], "x");
        write_file_text(users[i], "x");
    }
    store *s = store_create("fit", true, &err);
    assert_true(file_exists(ours[0]));
    assert_true(store_clear(s, &err));
    for (int i = 0; i < 4; i++) {
        assert_false(file_exists(ours[i]));
        assert_true(file_exists(users[i]));
    }
    store_close(s);
}

TEST(a_writer_removes_temporary_files)
{
    make_fit("fit");
    write_file_text("fit/summary.json", "{}");
    write_file_text("fit/summary.json.77.part", "{");
    write_file_text("fit/checkpoint.77.part", "x");
    store_close(store_open("fit", true, &err));
    assert_true(file_exists("fit/summary.json"));
    assert_false(file_exists("fit/summary.json.77.part") || file_exists("fit/checkpoint.77.part"));
}

TEST(admits_one_writer_and_any_readers)
{
    make_fit("fit");
    store *writer = store_open("fit", true, &err), *reader = store_open("fit", false, &err);
    assert_true(store_is_locked(reader));
    assert_null(store_open("fit", true, &err));
    assert_contains(err.message, "another skua");
    assert_null(store_create("fit", true, &err));
    store_close(writer);
    assert_false(store_is_locked(reader));
    store_close(reader);
}

TEST(a_fit_that_never_started_is_replaced)
{
    store_close(store_create("fit", false, &err));
    write_file_text("fit/model.skua", "half");
    assert_null(store_open("fit", true, &err));
    assert_contains(err.message, "has not begun");
    make_fit("fit");
}

TEST(writes_through_no_link)
{
    make_fit("fit");
    write_file_text("precious", "mine");
    assert_false(symlink("../precious", "fit/chain-1.csv"));
    assert_false(symlink("../precious", "fit/summary.json"));
    store *s = store_open("fit", true, &err);
    assert_int_equal(store_open_file(s, "chain-1.csv", O_RDWR | O_CREAT), -1);
    assert_true(store_write(s, "summary.json", "{}", 2, &err));
    assert_file("precious", "mine");
    store_close(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(makes_missing_parents),
        scratch_test(refuses_a_directory_of_other_files_even_with_force),
        scratch_test(force_clears_only_what_a_fit_writes),
        scratch_test(a_writer_removes_temporary_files),
        scratch_test(admits_one_writer_and_any_readers),
        scratch_test(a_fit_that_never_started_is_replaced),
        scratch_test(writes_through_no_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
