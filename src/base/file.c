#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

bool file_read(const char *path, size_t max_bytes, skua_status error_code, text *contents,
               skua_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(err, error_code, "cannot open %s: %s", path, strerror(errno));
    char buffer[1 << 14];
    size_t total = 0, length;
    do {
        length = fread(buffer, 1, sizeof buffer, file);
        text_append(contents, buffer, length);
        total += length;
    } while (length == sizeof buffer && total <= max_bytes);
    int error_number = ferror(file) ? errno : 0;
    fclose(file);
    if (error_number)
        return error_set(err, error_code, "cannot read %s: %s", path, strerror(error_number));
    if (total > max_bytes)
        return error_set(err, error_code, "%s is larger than the limit of %zu MB", path,
                         max_bytes >> 20);
    return !contents->failed || error_out_of_memory(err);
}

bool file_sync(int descriptor)
{
    return !fsync(descriptor);
}

bool file_try_lock(int descriptor, file_lock_mode mode)
{
    return !flock(descriptor, (mode == FILE_LOCK_EXCLUSIVE ? LOCK_EX : LOCK_SH) | LOCK_NB);
}

static bool write_synced(const char *path, const char *bytes, size_t length)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        return false;
    bool ok = fwrite(bytes, 1, length, file) == length && !fflush(file) && file_sync(fileno(file));
    return !fclose(file) && ok;
}

static bool sync_directory(const char *path)
{
    int directory = open(path, O_RDONLY | O_CLOEXEC);
    if (directory < 0)
        return false;
    bool ok =
        file_sync(directory) || errno == EINVAL; /* some file systems cannot sync a directory */
    close(directory);
    return ok;
}

bool file_replace(const char *path, const char *bytes, size_t length, skua_error *err)
{
    text temporary_path = {0};
    text_printf(&temporary_path, "%s.%ld.part", path, (long)getpid());
    if (temporary_path.failed)
        return error_out_of_memory(err);
    bool renamed =
        write_synced(temporary_path.chars, bytes, length) && !rename(temporary_path.chars, path);
    bool ok = renamed && sync_directory(dirname(temporary_path.chars));
    if (!ok)
        error_record(err, SKUA_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    if (!renamed)
        unlink(temporary_path.chars);
    text_free(&temporary_path);
    return ok;
}
