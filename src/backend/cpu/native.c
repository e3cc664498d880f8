/* Loads a kernel from the cache, or else builds it there or in TMPDIR. */
#include "backend/cpu/native.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "backend/cpu/cache.h"
#include "backend/cpu/toolchain.h"
#include "base/embedded.h"

extern const embedded_file runtime_headers[];

/* Any working compiler builds this, so it distinguishes a broken installation from a fault in our
 * C. */
static const char TRIAL_SOURCE[] = "#include <math.h>\n#include <stdint.h>\nint trial;\n";

typedef struct {
    arena memory;
    toolchain tools;
    const char *source;
    const char
        *directory_error; /* why the last directory was unusable; NULL if another would not help */
    skua_error *err;
} build_job;

static XXH128_hash_t extend_hash(XXH128_hash_t hash, const char *bytes, size_t length)
{
    XXH128_hash_t both[] = {hash, XXH3_128bits(bytes, length)};
    return XXH3_128bits(both, sizeof both);
}

static const char *compute_cache_key(build_job *job)
{
    XXH128_hash_t hash = XXH3_128bits(job->source, strlen(job->source));
    hash = extend_hash(hash, job->tools.identity, strlen(job->tools.identity));
    for (const embedded_file *header = runtime_headers; header->name; header++)
        hash = extend_hash(hash, header->bytes, header->length);
    return arena_printf(&job->memory, "%016llx%016llx", (unsigned long long)hash.high64,
                        (unsigned long long)hash.low64);
}

static bool set_directory_error(build_job *job, const char *reason)
{
    job->directory_error = arena_printf(&job->memory, "%s", reason);
    return false;
}

/* Returns the file's path, or NULL. Scratch files need none of file_replace's syncing. */
static const char *write_scratch(build_job *job, const char *workspace, const char *name,
                                 const char *contents)
{
    char *path = arena_printf(&job->memory, "%s/%s", workspace, name);
    make_parent_directories(path);
    FILE *file = fopen(path, "we");
    if (!file)
        return NULL;
    bool written = fputs(contents, file) >= 0;
    return !fclose(file) && written ? path : NULL;
}

static bool write_headers(build_job *job, const char *workspace)
{
    for (const embedded_file *header = runtime_headers; header->name; header++)
        if (!write_scratch(job, workspace, header->name, header->bytes))
            return false;
    return true;
}

static bool explain_failure(build_job *job, const char *workspace, const char *library,
                            const char *diagnostics)
{
    if (strstr(diagnostics, "No space left") || strstr(diagnostics, "quota exceeded"))
        return set_directory_error(job, strerror(ENOSPC));
    const char *trial = write_scratch(job, workspace, "trial.c", TRIAL_SOURCE), *trial_diagnostics;
    if (!trial)
        return set_directory_error(job, strerror(errno));
    if (toolchain_build(&job->memory, &job->tools, workspace, trial, library, &trial_diagnostics) ==
        BUILD_DONE)
        return error_set(job->err, SKUA_ERR_SYSTEM,
                         "skua wrote C that %s could not build. This is a bug in skua, not a "
                         "mistake in your model: please report it, with the model and this "
                         "text.\n%s",
                         job->tools.arguments[0], diagnostics);
    return error_set(job->err, SKUA_ERR_SYSTEM,
                     "the C compiler %s cannot build even a trivial library.\n"
                     "It needs the C library's headers and SLEEF (on Debian or Ubuntu: sudo apt "
                     "install libc6-dev libsleef-dev). Check SKUA_CC and SKUA_CFLAGS if you set "
                     "them.\n%s",
                     job->tools.arguments[0], trial_diagnostics);
}

static bool compile_library(build_job *job, const char *workspace, const char *library)
{
    const char *source = write_scratch(job, workspace, "kernel.c", job->source), *diagnostics;
    if (!source || !write_headers(job, workspace))
        return set_directory_error(job, strerror(errno));
    build_outcome outcome =
        toolchain_build(&job->memory, &job->tools, workspace, source, library, &diagnostics);
    if (outcome == BUILD_INTERRUPTED)
        return error_set(job->err, SKUA_ERR_INTERRUPTED, "interrupted");
    return outcome == BUILD_DONE || explain_failure(job, workspace, library, diagnostics);
}

static void *open_library(const char *library)
{
    return dlopen(library, RTLD_NOW | RTLD_LOCAL);
}

static void *open_new_library(build_job *job, const char *library)
{
    void *code = open_library(library);
    if (code)
        return code;
    const char *reason = dlerror();
    if (strstr(reason, "symbol"))
        error_record(job->err, SKUA_ERR_SYSTEM,
                     "cannot load the compiled model. Unless SKUA_CFLAGS is the cause, this is a "
                     "bug in skua: please report it, with the model and this text.\n%s",
                     reason);
    else
        set_directory_error(job, arena_printf(&job->memory, "cannot run code there: %s", reason));
    return NULL;
}

/* Builds in a workspace under `parent`, and keeps the result as `entry` unless that is NULL. */
static void *build_in_directory(build_job *job, const char *parent, const char *entry)
{
    job->directory_error = NULL;
    const char *workspace = workspace_new(&job->memory, parent);
    if (!workspace) {
        set_directory_error(job, strerror(errno));
        return NULL;
    }
    const char *library = arena_printf(&job->memory, "%s/kernel.so", workspace);
    void *code = NULL;
    if (compile_library(job, workspace, library))
        code = open_new_library(job, entry && cache_publish(library, entry) ? entry : library);
    workspace_remove(workspace);
    return code;
}

static void *load_or_build(build_job *job)
{
    if (!toolchain_find(&job->memory, &job->tools, job->err))
        return NULL;
    const char *cache = cache_open(&job->memory);
    const char *cache_error = "the cache: it cannot be made, or others can write to it";
    if (cache) {
        const char *entry = cache_get_entry_path(&job->memory, cache, compute_cache_key(job));
        void *code = open_library(entry);
        if (code)
            return code;
        cache_prune(&job->memory, cache);
        code = build_in_directory(job, cache, entry);
        if (!job->directory_error)
            return code;
        cache_error = arena_printf(&job->memory, "%s: %s", cache, job->directory_error);
    }
    /* Homes on clusters are often read-only, full or mounted noexec. */
    const char *temporary = getenv("TMPDIR");
    if (!temporary || !*temporary)
        temporary = "/tmp";
    void *code = build_in_directory(job, temporary, NULL);
    if (job->directory_error)
        error_record(job->err, SKUA_ERR_SYSTEM,
                     "there is nowhere to build the model.\n  %s\n  %s: %s\n"
                     "Set SKUA_CACHE to a directory where you can write files and run programs.",
                     cache_error, temporary, job->directory_error);
    return code;
}

static void *load_guarded(build_job *job)
{
    jmp_buf on_failure;
    job->memory.on_failure = &on_failure;
    void *volatile code = NULL;
    if (setjmp(on_failure))
        error_out_of_memory(job->err);
    else
        code = load_or_build(job);
    job->memory.on_failure = NULL;
    return code;
}

/* A native_code is the loader's own handle. */
native_code *native_load(const char *source, skua_error *err)
{
    build_job job = {.source = source, .err = err};
    void *code = load_guarded(&job);
    arena_free(&job.memory);
    return code;
}

const void *native_find_symbol(const native_code *code, const char *name)
{
    return dlsym((void *)code, name);
}

void native_free(native_code *code)
{
    if (code)
        dlclose(code);
}
