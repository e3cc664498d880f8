/* For LD_PRELOAD: simulates a crash, or a file system that omits `.` and `..` from listings.
 *
 *     KILL_AT_CALL=N      SIGKILL in place of the Nth call that changes or syncs a file
 *     OMIT_DOT_ENTRIES=1  readdir skips `.` and `..` */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

static void count_call(void)
{
    static long call_count;
    const char *limit = getenv("KILL_AT_CALL");
    if (limit && ++call_count == strtol(limit, NULL, 10))
        raise(SIGKILL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */
EXPORT int fsync(int descriptor)
{
    (void)descriptor; /* a killed process's writes survive without it */
    count_call();
    return 0;
}

EXPORT int rename(const char *source, const char *destination)
{
    count_call();
    return renameat(AT_FDCWD, source, AT_FDCWD, destination);
}

EXPORT int unlinkat(int directory, const char *name, int flags)
{
    count_call();
    return (int)syscall(SYS_unlinkat, directory, name, flags);
}

EXPORT int ftruncate(int descriptor, off_t length)
{
    count_call();
    return (int)syscall(SYS_ftruncate, descriptor, length);
}

EXPORT ssize_t pwrite(int descriptor, const void *bytes, size_t length, off_t offset)
{
    count_call();
    return syscall(SYS_pwrite64, descriptor, bytes, length, offset);
}

EXPORT struct dirent *readdir(DIR *listing)
{
    struct dirent *(*read_entry)(DIR *), *entry;
    *(void **)&read_entry = dlsym(RTLD_NEXT, "readdir64");
    do
        entry = read_entry(listing);
    while (entry && getenv("OMIT_DOT_ENTRIES") &&
           (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
    return entry;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
