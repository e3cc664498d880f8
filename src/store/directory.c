/* Creates, locks and clears a fit directory. Only files that match a fit's own names are removed.
 */
#include "store/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/file.h"

/* It is made first, so it also marks a directory as a fit's before the manifest exists. */
#define LOCK_FILE ".skua-lock"

#define CHOOSE_ANOTHER "choose another directory with " OPTION("output")

static const size_t MAX_FILE_BYTES = (size_t)2 << 30;

enum { LOCK_ATTEMPTS = 5, LOCK_RETRY_MICROSECONDS = 20000 };

/* In patterns, # stands for a number. */
static const char *const RESULT_FILES[] = {"summary.json",  "states.csv",  "paths.csv",
                                           "analysis.json", "report.html", NULL};
static const char *const RUN_FILES[] = {"model.skua",   "data.csv",     "covariates.csv",
                                        "proposal.csv", "read-#.csv",   "chain-#.csv",
                                        "checkpoint",   STORE_MANIFEST, NULL};

struct store {
    char *path;
    int descriptor, lock;
    bool is_created;
};

static store *store_new(const char *path, skua_error *err)
{
    store *s = malloc(sizeof *s);
    if (s)
        *s = (store){.path = strdup(path), .descriptor = -1, .lock = -1};
    if (s && s->path)
        return s;
    free(s);
    error_out_of_memory(err);
    return NULL;
}

void store_close(store *s)
{
    if (!s)
        return;
    if (s->lock >= 0)
        close(s->lock);
    if (s->descriptor >= 0)
        close(s->descriptor);
    free(s->path);
    free(s);
}

const char *store_get_path(const store *s)
{
    return s->path;
}

int store_open_file(const store *s, const char *name, int flags)
{
    return openat(s->descriptor, name, flags | O_CLOEXEC | O_NOFOLLOW, 0666);
}

bool store_has_file(const store *s, const char *name)
{
    return !faccessat(s->descriptor, name, F_OK, 0);
}

static DIR *list_files(const store *s)
{
    return fdopendir(store_open_file(s, ".", O_RDONLY | O_DIRECTORY));
}

static bool is_empty(const store *s)
{
    DIR *listing = list_files(s);
    if (!listing)
        return false;
    /* Some file systems do not list `.` and `..`. A listing that fails proves nothing. */
    const struct dirent *entry;
    do {
        errno = 0;
        entry = readdir(listing);
    } while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
    bool empty = !entry && !errno;
    closedir(listing);
    return empty;
}

/* The system releases the lock when its process terminates, for any reason. */
static bool acquire_lock(store *s, skua_error *err)
{
    s->lock = store_open_file(s, LOCK_FILE, O_RDWR | O_CREAT);
    if (s->lock < 0)
        return error_set(err, SKUA_ERR_SYSTEM, "cannot write in %s: %s", s->path, strerror(errno));
    /* store_is_locked holds the lock for an instant. */
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (file_try_lock(s->lock, FILE_LOCK_EXCLUSIVE))
            return true;
        if (errno != EWOULDBLOCK)
            return error_set(err, SKUA_ERR_SYSTEM,
                             "cannot lock %s: %s; use a file system that has locks", s->path,
                             strerror(errno));
        usleep(LOCK_RETRY_MICROSECONDS);
    }
    return error_set(err, SKUA_ERR_SYSTEM,
                     "another skua is writing %s; wait for it, or " CHOOSE_ANOTHER, s->path);
}

bool store_is_locked(const store *s)
{
    int descriptor = s->lock < 0 ? store_open_file(s, LOCK_FILE, O_RDONLY) : -1;
    if (descriptor < 0)
        return false;
    bool is_locked = !file_try_lock(descriptor, FILE_LOCK_SHARED) && errno == EWOULDBLOCK;
    close(descriptor);
    return is_locked;
}

static bool create_directory(store *s, skua_error *err)
{
    /* A parent that cannot be made shows below, as the directory's own failure. */
    for (char *slash = s->path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (slash[1])
            mkdir(s->path, 0777);
        *slash = '/';
    }
    s->is_created = !mkdir(s->path, 0777);
    if (s->is_created || errno == EEXIST)
        s->descriptor = open(s->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return s->descriptor >= 0 ||
           error_set(err, errno == ENOTDIR ? SKUA_ERR_ARGUMENT : SKUA_ERR_SYSTEM,
                     "cannot create the directory %s: %s; " CHOOSE_ANOTHER, s->path,
                     strerror(errno));
}

static bool claim_directory(store *s, bool force, skua_error *err)
{
    /* A copy of a fit may have lost its hidden file. */
    bool is_fit_directory = is_empty(s) || store_has_file(s, LOCK_FILE) ||
                            (store_has_file(s, STORE_MANIFEST) && store_has_file(s, "model.skua"));
    if (!is_fit_directory)
        return error_set(err, SKUA_ERR_ARGUMENT,
                         "%s holds files that are not a fit; "
                         "choose a new or empty directory with " OPTION("output"),
                         s->path);
    if (!acquire_lock(s, err))
        return false;
    return force || !store_has_file(s, STORE_MANIFEST) ||
           error_set(err, SKUA_ERR_ARGUMENT,
                     "%s already holds a fit. "
                     "Continue it with " COMMAND("resume") ", "
                                                           "replace it with " OPTION(
                                                               "force") ", or " CHOOSE_ANOTHER,
                     s->path);
}

store *store_create(const char *path, bool force, skua_error *err)
{
    store *s = store_new(path, err);
    if (s && create_directory(s, err) && claim_directory(s, force, err))
        return s;
    store_close(s);
    return NULL;
}

static bool find_fit(store *s, skua_error *err)
{
    s->descriptor = open(s->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (s->descriptor < 0)
        return error_set(
            err, SKUA_ERR_ARGUMENT,
            "cannot open the fit %s: %s; give the directory that " COMMAND("fit") " wrote", s->path,
            strerror(errno));
    if (store_has_file(s, STORE_MANIFEST))
        return true;
    if (store_has_file(s, LOCK_FILE))
        return error_set(
            err, SKUA_ERR_ARGUMENT,
            "the fit in %s has not begun; if it was stopped, run " COMMAND("fit") " again",
            s->path);
    return error_set(err, SKUA_ERR_ARGUMENT, "%s is not a fit: it has no " STORE_MANIFEST, s->path);
}

/* Returns what follows the pattern in the name, or NULL. */
static const char *match_pattern(const char *pattern, const char *name)
{
    for (; *pattern; pattern++) {
        size_t length = *pattern == '#' ? strspn(name, "0123456789") : *pattern == *name;
        if (!length)
            return NULL;
        name += length;
    }
    return name;
}

/* A killed file_replace leaves a temporary file. */
static bool remove_files(const store *s, const char *const *patterns, bool only_temporary,
                         skua_error *err)
{
    DIR *listing = list_files(s);
    bool ok = listing;
    for (const struct dirent *entry; ok && (entry = readdir(listing));)
        for (const char *const *pattern = patterns; ok && *pattern; pattern++) {
            const char *rest = match_pattern(*pattern, entry->d_name);
            if (rest && (*rest ? !fnmatch(".[0-9]*.part", rest, 0) : !only_temporary))
                ok = !unlinkat(s->descriptor, entry->d_name, 0) || errno == ENOENT;
        }
    if (!ok)
        error_record(err, SKUA_ERR_SYSTEM, "cannot clear %s: %s", s->path, strerror(errno));
    if (listing)
        closedir(listing);
    return ok;
}

store *store_open(const char *path, bool lock, skua_error *err)
{
    store *s = store_new(path, err);
    if (s && find_fit(s, err) &&
        (!lock || (acquire_lock(s, err) && remove_files(s, RUN_FILES, true, err) &&
                   remove_files(s, RESULT_FILES, true, err))))
        return s;
    store_close(s);
    return NULL;
}

bool store_clear_results(const store *s, skua_error *err)
{
    return remove_files(s, RESULT_FILES, false, err);
}

bool store_clear(const store *s, skua_error *err)
{
    /* The manifest goes first, so that a partly removed fit is never opened. */
    static const char *const manifest[] = {STORE_MANIFEST, NULL};
    return remove_files(s, manifest, false, err) && remove_files(s, RUN_FILES, false, err) &&
           store_clear_results(s, err);
}

void store_roll_back(const store *s)
{
    if (!store_clear(s, NULL))
        return;
    unlinkat(s->descriptor, LOCK_FILE, 0);
    if (s->is_created)
        rmdir(s->path);
}

static char *join_path(const store *s, const char *name, skua_error *err)
{
    text path = {0};
    text_printf(&path, "%s/%s", s->path, name);
    if (path.failed)
        error_out_of_memory(err);
    return path.chars;
}

bool store_read(const store *s, const char *name, text *contents, skua_error *err)
{
    char *path = join_path(s, name, err);
    bool ok = path && file_read(path, MAX_FILE_BYTES, SKUA_ERR_DATA, contents, err);
    free(path);
    return ok;
}

bool store_write(const store *s, const char *name, const char *bytes, size_t length,
                 skua_error *err)
{
    char *path = join_path(s, name, err);
    bool ok = path && file_replace(path, bytes, length, err);
    free(path);
    return ok;
}
