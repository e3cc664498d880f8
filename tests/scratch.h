/* A temporary directory that is the working directory for one test, and files in it. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "unit.h"

#define scratch_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

static inline int scratch_enter(void **fixture)
{
    const char *parent = getenv("TMPDIR");
    text path = {0};
    text_printf(&path, "%s/skua-test-XXXXXX", parent ? parent : "/tmp");
    *fixture = path.chars;
    return !mkdtemp(path.chars) || chdir(path.chars);
}

static inline int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *at)
{
    (void)about, (void)kind, (void)at;
    return remove(path);
}

static inline int remove_tree(const char *path)
{
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline int scratch_leave(void **fixture)
{
    int failed = chdir("/") || remove_tree(*fixture);
    free(*fixture);
    return failed;
}

static inline void write_file_text(const char *path, const char *chars)
{
    assert_true(file_replace(path, chars, strlen(chars), NULL));
}

/* The caller frees it. */
static inline char *read_file_text(const char *path)
{
    text contents = {0};
    skua_error err;
    if (!file_read(path, 1 << 28, SKUA_ERR_DATA, &contents, &err))
        fail_msg("%s", err.message);
    return contents.chars;
}

static inline void assert_file(const char *path, const char *expected)
{
    char *found = read_file_text(path);
    assert_string_equal(found, expected);
    free(found);
}

static inline bool file_exists(const char *path)
{
    return !access(path, F_OK);
}
