#include "unit.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/cpu/cache.h"
#include "backend/cpu/native.h"
#include "base/file.h"

#define ANSWER "#include \"runtime/core/key.h\"\nconst int answer = 42;\n"

static arena memory;
static const char *directory;

static const char *get_path(const char *name)
{
    return arena_printf(&memory, "%s/%s", directory, name);
}

static void write_file(const char *path, const char *contents)
{
    assert_true(file_replace(path, contents, strlen(contents), NULL));
}

static void use_compiler(const char *script)
{
    write_file(get_path("cc"), arena_printf(&memory, "#!/bin/sh\n%s\n", script));
    assert_int_equal(chmod(get_path("cc"), S_IRWXU), 0);
    setenv("SKUA_CC", get_path("cc"), 1);
}

/* The directory's name would break any command that went through a shell. */
static int set_up(__attribute__((unused)) void **fixture)
{
    directory = mkdtemp(arena_printf(&memory, "/tmp/skua test; $x 'y-XXXXXX"));
    setenv("SKUA_CACHE", get_path("cache"), 1);
    setenv("TMPDIR", directory, 1);
    unsetenv("SKUA_CFLAGS");
    use_compiler("echo >> \"$0.calls\"; exec cc \"$@\"");
    return 0;
}

static int tear_down(__attribute__((unused)) void **fixture)
{
    workspace_remove(directory);
    arena_free(&memory);
    return 0;
}

static long count_compilations(void)
{
    struct stat info;
    return stat(get_path("cc.calls"), &info) ? 0 : info.st_size;
}

static size_t count_matches(const char *pattern, const char **first)
{
    glob_t actual;
    size_t count = glob(get_path(pattern), 0, NULL, &actual) ? 0 : actual.gl_pathc;
    if (count && first)
        *first = arena_printf(&memory, "%s", actual.gl_pathv[0]);
    globfree(&actual);
    return count;
}

static int load_answer(const char *source)
{
    skua_error err;
    native_code *code = native_load(source, &err);
    if (!code)
        fail_msg("%s", err.message);
    int answer = *(const int *)native_find_symbol(code, "answer");
    assert_null(native_find_symbol(code, "question"));
    native_free(code);
    return answer;
}

static const char *get_load_error(const char *source, skua_status status)
{
    skua_error err;
    assert_null(native_load(source, &err));
    assert_int_equal(err.code, status);
    return arena_printf(&memory, "%s", err.message);
}

TEST(a_second_load_starts_no_compiler)
{
    assert_int_equal(load_answer(ANSWER), 42);
    assert_int_equal(load_answer(ANSWER), 42);
    assert_int_equal(count_compilations(), 1);
    assert_int_equal(count_matches("cache/*/*", NULL), 1);
}

TEST(headers_in_subdirectories_are_available)
{
    assert_int_equal(load_answer("#include \"runtime/distributions.h\"\n" ANSWER), 42);
}

TEST(the_key_covers_source_flags_and_compiler)
{
    const char *source = "#ifndef N\n#define N 1\n#endif\nconst int answer = N;";
    assert_int_equal(load_answer(ANSWER), 42);
    assert_int_equal(load_answer(source), 1);
    use_compiler("exec cc -DN=2 \"$@\"");
    assert_int_equal(load_answer(source), 2);
    setenv("SKUA_CFLAGS", " -UN  -DN=3", 1);
    assert_int_equal(load_answer(source), 3);
}

TEST(twenty_processes_may_build_at_once)
{
    enum { PROCESSES = 20 };
    for (int i = 0; i < PROCESSES; i++)
        if (fork() == 0) {
            native_code *code = native_load(ANSWER, NULL);
            _exit(code ? *(const int *)native_find_symbol(code, "answer") : 1);
        }
    for (int i = 0; i < PROCESSES; i++) {
        int status;
        assert_true(wait(&status) > 0 && WIFEXITED(status));
        assert_int_equal(WEXITSTATUS(status), 42);
    }
    assert_int_equal(count_matches("cache/*/*", NULL), 1);
}

TEST(a_corrupt_entry_is_rebuilt)
{
    const char *entry = NULL;
    load_answer(ANSWER);
    count_matches("cache/*/*", &entry);
    write_file(entry, "not a library");
    assert_int_equal(load_answer(ANSWER), 42);
    assert_int_equal(load_answer(ANSWER), 42);
    assert_int_equal(count_compilations(), 2);
}

TEST(a_cache_that_others_can_write_is_not_trusted)
{
    load_answer(ANSWER);
    assert_int_equal(chmod(cache_open(&memory), 0777), 0);
    assert_int_equal(load_answer(ANSWER), 42);
    assert_int_equal(count_compilations(), 2);
}

TEST(pruning_removes_only_old_entries)
{
    const char *entry = NULL, *other = arena_printf(&memory, "%s/notes", cache_open(&memory));
    load_answer(ANSWER);
    count_matches("cache/*/*", &entry);
    write_file(other, "mine");
    const struct timeval long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
    assert_int_equal(utimes(entry, long_ago) | utimes(other, long_ago), 0);
    load_answer("const int answer = 1;");
    assert_int_equal(access(entry, F_OK), -1);
    assert_int_equal(access(other, F_OK), 0);
}

TEST(an_unusable_cache_is_skipped)
{
    write_file(get_path("cache"), "a file in the way");
    assert_int_equal(load_answer(ANSWER), 42);
    assert_int_equal(count_matches("skua-*", NULL), 0);
    setenv("TMPDIR", get_path("missing"), 1);
    assert_contains(get_load_error(ANSWER, SKUA_ERR_SYSTEM), "Set SKUA_CACHE");
}

TEST(a_full_cache_is_skipped)
{
    use_compiler("case $TMPDIR in */cache/*) echo 'ld: No space left on device'; exit 1;; esac\n"
                 "exec cc \"$@\"");
    assert_int_equal(load_answer(ANSWER), 42);
}

TEST(a_missing_compiler_is_named)
{
    setenv("SKUA_CC", "no-such-compiler", 1);
    const char *message = get_load_error(ANSWER, SKUA_ERR_SYSTEM);
    assert_contains(message, "'no-such-compiler'");
    assert_contains(message, "SKUA_CC");
}

TEST(bad_flags_are_distinguished_from_bad_code)
{
    assert_contains(get_load_error("nonsense", SKUA_ERR_SYSTEM), "a bug in skua");
    assert_contains(
        get_load_error("int absent(void); int f(void) { return absent(); }", SKUA_ERR_SYSTEM),
        "bug in skua");
    setenv("SKUA_CFLAGS", "--no-such-flag", 1);
    assert_contains(get_load_error(ANSWER, SKUA_ERR_SYSTEM), "cannot build even a trivial library");
}

TEST(an_interrupted_compiler_is_an_interruption)
{
    use_compiler("kill -TERM $$");
    get_load_error(ANSWER, SKUA_ERR_INTERRUPTED);
    assert_int_equal(count_matches("cache/*/*", NULL), 0);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_second_load_starts_no_compiler),
        IN_FOLDER(headers_in_subdirectories_are_available),
        IN_FOLDER(the_key_covers_source_flags_and_compiler),
        IN_FOLDER(twenty_processes_may_build_at_once),
        IN_FOLDER(a_corrupt_entry_is_rebuilt),
        IN_FOLDER(a_cache_that_others_can_write_is_not_trusted),
        IN_FOLDER(pruning_removes_only_old_entries),
        IN_FOLDER(an_unusable_cache_is_skipped),
        IN_FOLDER(a_full_cache_is_skipped),
        IN_FOLDER(a_missing_compiler_is_named),
        IN_FOLDER(bad_flags_are_distinguished_from_bad_code),
        IN_FOLDER(an_interrupted_compiler_is_an_interruption),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
