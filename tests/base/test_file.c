#include "unit.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"

static char directory[] = "/tmp/skua-file-XXXXXX";
static char bytes[40000];

static int enter_directory(__attribute__((unused)) void **fixture)
{
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(i % 251);
    return !mkdtemp(directory) || chdir(directory);
}

static void assert_file_contents(size_t length)
{
    text contents = {0};
    assert_true(file_read("file", length, SKUA_ERR_DATA, &contents, NULL));
    assert_int_equal(contents.length, length);
    assert_memory_equal(contents.chars, bytes, length);
    text_free(&contents);
}

static void assert_unreadable(const char *path, size_t limit, const char *cause)
{
    text contents = {0};
    skua_error err;
    assert_false(file_read(path, limit, SKUA_ERR_DATA, &contents, &err));
    assert_int_equal(err.code, SKUA_ERR_DATA);
    assert_contains(err.message, path);
    assert_contains(err.message, cause);
    text_free(&contents);
}

TEST(written_bytes_round_trip)
{
    const size_t lengths[] = {sizeof bytes, 1 << 14, 1, 0};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        assert_true(file_replace("file", bytes, lengths[i], NULL));
        assert_file_contents(lengths[i]);
    }
}

TEST(a_failed_read_names_the_file_and_the_cause)
{
    assert_true(file_replace("file", bytes, 100, NULL));
    assert_unreadable("file", 99, "larger than");
    assert_unreadable("/dev/zero", 1 << 20, "1 MB");
    assert_unreadable("absent", 100, "No such file");
    assert_unreadable(directory, 100, "directory");
}

TEST(a_failed_write_leaves_the_old_file)
{
    assert_true(file_replace("file", bytes, 100, NULL));
    struct rlimit original;
    getrlimit(RLIMIT_FSIZE, &original);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, original.rlim_max});
    skua_error err;
    bool written = file_replace("file", bytes, sizeof bytes, &err);
    setrlimit(RLIMIT_FSIZE, &original);
    assert_false(written);
    assert_contains(err.message, "cannot write file: File too large");
    assert_file_contents(100);
}

TEST(no_temporary_file_remains)
{
    assert_int_equal(unlink("file"), 0);
    assert_int_equal(rmdir(directory), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(written_bytes_round_trip),
        cmocka_unit_test(a_failed_read_names_the_file_and_the_cause),
        cmocka_unit_test(a_failed_write_leaves_the_old_file),
        cmocka_unit_test(no_temporary_file_remains),
    };
    return cmocka_run_group_tests(tests, enter_directory, NULL);
}
