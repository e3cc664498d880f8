#include "backend/cpu/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

enum { MAX_UNUSED_SECONDS = 30 * 24 * 3600, MAX_OPEN_DIRECTORIES = 4 };
#define PREFIX "skua-"

static const char *get_cache_root(arena *a)
{
    const char *configured = getenv("SKUA_CACHE"), *xdg = getenv("XDG_CACHE_HOME"),
               *home = getenv("HOME");
    if (configured && *configured)
        return configured;
    if (xdg && *xdg == '/')
        return arena_printf(a, "%s/skua", xdg);
    return home && *home ? arena_printf(a, "%s/.cache/skua", home) : NULL;
}

void make_parent_directories(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

const char *cache_open(arena *a)
{
    const char *root = get_cache_root(a);
    if (!root)
        return NULL;
    /* A directory for each user, so that SKUA_CACHE may name shared scratch space. */
    char *cache = arena_printf(a, "%s/user-%lu", root, (unsigned long)geteuid());
    make_parent_directories(cache);
    mkdir(cache, S_IRWXU);
    struct stat info;
    bool is_private = !lstat(cache, &info) && S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
                      !(info.st_mode & (S_IWGRP | S_IWOTH));
    return is_private ? cache : NULL;
}

const char *workspace_new(arena *a, const char *parent)
{
    return mkdtemp(arena_printf(a, "%s/" PREFIX "XXXXXX", parent));
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *position)
{
    (void)info, (void)type, (void)position;
    remove(path);
    return 0;
}

void workspace_remove(const char *workspace)
{
    nftw(workspace, remove_entry, MAX_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

const char *cache_get_entry_path(arena *a, const char *cache, const char *key)
{
    return arena_printf(a, "%s/" PREFIX "%s.so", cache, key);
}

bool cache_publish(const char *file, const char *entry)
{
    int descriptor = open(file, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    /* After a power cut, a library that was named before it was synced would crash its loader. */
    bool synced = file_sync(descriptor);
    close(descriptor);
    return synced && !rename(file, entry);
}

void cache_prune(arena *a, const char *cache)
{
    DIR *directory = opendir(cache);
    if (!directory)
        return;
    time_t cutoff = time(NULL) - MAX_UNUSED_SECONDS;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct stat info;
        if (!strncmp(entry->d_name, PREFIX, strlen(PREFIX)) &&
            !fstatat(dirfd(directory), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) &&
            info.st_atime < cutoff && info.st_mtime < cutoff)
            workspace_remove(arena_printf(a, "%s/%s", cache, entry->d_name));
    }
    closedir(directory);
}
