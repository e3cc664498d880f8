/* Finds and spawns the C compiler, without a shell. */
#include "backend/cpu/toolchain.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system.h"

extern char **environ;

enum { MAX_OUTPUT_BYTES = 1500 };

#define DEFAULT_FLAGS                                                                              \
    "-std=c11 -O2 -ffp-contract=off -fno-math-errno -Werror=psabi -fPIC -shared -pipe"

#if defined(__x86_64__)
#define NATIVE_FLAG "-march=native"
#else
/* On ARM, Clang before version 15 accepts only this flag. */
#define NATIVE_FLAG "-mcpu=native"
#endif

static const char *get_environment_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

static bool is_program(const char *path, struct stat *info)
{
    return !stat(path, info) && S_ISREG(info->st_mode) && !access(path, X_OK);
}

static char *find_program(arena *a, const char *name, struct stat *info)
{
    if (strchr(name, '/'))
        return is_program(name, info) ? arena_printf(a, "%s", name) : NULL;
    char *directories = arena_printf(a, "%s", get_environment_or("PATH", "/usr/bin:/bin"));
    for (const char *directory; (directory = strsep(&directories, ":"));) {
        char *path = arena_printf(a, "%s/%s", directory, name);
        if (*directory && is_program(path, info))
            return path;
    }
    return NULL;
}

bool toolchain_find(arena *a, toolchain *tools, skua_error *err)
{
    const char *name = get_environment_or("SKUA_CC", "cc"),
               *extra = get_environment_or("SKUA_CFLAGS", "");
    struct stat info;
    char *program = find_program(a, name, &info);
    if (!program)
        return error_set(err, SKUA_ERR_SYSTEM,
                         "cannot find the C compiler '%s', which skua needs to build models.\n"
                         "Install one (on Debian or Ubuntu: sudo apt install gcc), or set SKUA_CC "
                         "to the path of GCC or Clang.",
                         name);
    bool names_cpu = strstr(extra, "-march=") || strstr(extra, "-mcpu=");
    char *flags = arena_printf(a, DEFAULT_FLAGS " %s %s", names_cpu ? "" : NATIVE_FLAG, extra);
    *tools = (toolchain){.identity = arena_printf(a, "%s\n%lld %lld\n%s\n%s", program,
                                                  (long long)info.st_size, (long long)info.st_mtime,
                                                  flags, system_get_cpu_identity().chars)};
    ARENA_PUSH(a, tools->arguments, tools->count) = program;
    for (char *flag; (flag = strsep(&flags, " \t\n"));)
        if (*flag)
            ARENA_PUSH(a, tools->arguments, tools->count) = flag;
    return true;
}

static char **build_command_line(arena *a, const toolchain *tools, const char *workspace,
                                 const char *source, const char *library)
{
    const char *trailing[] = {"-I", workspace, source, "-o", library, "-lsleef", "-lm", NULL};
    char **arguments = ARENA_NEW(a, char *, tools->count + sizeof trailing / sizeof *trailing);
    memcpy(arguments, tools->arguments, tools->count * sizeof *arguments);
    memcpy(arguments + tools->count, trailing, sizeof trailing);
    return arguments;
}

static char **build_environment(arena *a, const char *workspace)
{
    char **variables = NULL;
    size_t count = 0;
    ARENA_PUSH(a, variables, count) = arena_printf(a, "LC_ALL=C");
    ARENA_PUSH(a, variables, count) = arena_printf(a, "TMPDIR=%s", workspace);
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "LC_ALL=", 7) != 0 && strncmp(*variable, "TMPDIR=", 7) != 0)
            ARENA_PUSH(a, variables, count) = *variable;
    ARENA_PUSH(a, variables, count) = NULL;
    return variables;
}

/* Starts the command with both its outputs on `output_descriptor`. Returns 0 or an errno. */
static int spawn_process(pid_t *child, char **arguments, char **variables, int output_descriptor)
{
    posix_spawn_file_actions_t actions;
    int error_number = posix_spawn_file_actions_init(&actions);
    if (error_number)
        return error_number;
    error_number = posix_spawn_file_actions_adddup2(&actions, output_descriptor, STDOUT_FILENO);
    if (!error_number)
        error_number = posix_spawn_file_actions_adddup2(&actions, output_descriptor, STDERR_FILENO);
    if (!error_number)
        error_number = posix_spawn(child, arguments[0], &actions, NULL, arguments, variables);
    posix_spawn_file_actions_destroy(&actions);
    return error_number;
}

/* Reads to the end, keeping the first MOST_SAID bytes. */
static void read_output(int source, char *output)
{
    char ignored[4096];
    size_t length = 0;
    for (;;) {
        bool keep = length < MAX_OUTPUT_BYTES;
        ssize_t byte_count = read(source, keep ? output + length : ignored,
                                  keep ? MAX_OUTPUT_BYTES - length : sizeof ignored);
        if (byte_count == 0 || (byte_count < 0 && errno != EINTR))
            return;
        length += byte_count > 0 ? (size_t)byte_count : 0;
    }
}

static build_outcome wait_for_build(pid_t child, const char *library)
{
    /* A host program that reaps its children leaves us no status, so the output file is checked
     * too. */
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status) && (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM))
        return BUILD_INTERRUPTED;
    return status == 0 && !access(library, F_OK) ? BUILD_DONE : BUILD_FAILED;
}

build_outcome toolchain_build(arena *a, const toolchain *tools, const char *workspace,
                              const char *source, const char *library, const char **diagnostics)
{
    char **arguments = build_command_line(a, tools, workspace, source, library);
    char **variables = build_environment(a, workspace);
    char *output = ARENA_NEW(a, char, MAX_OUTPUT_BYTES + 1);
    *diagnostics = output;
    int pipe_descriptors[2];
    pid_t child = 0;
    int error_number = pipe(pipe_descriptors) ? errno : 0;
    if (!error_number) {
        fcntl(pipe_descriptors[0], F_SETFD, FD_CLOEXEC);
        fcntl(pipe_descriptors[1], F_SETFD, FD_CLOEXEC);
        error_number = spawn_process(&child, arguments, variables, pipe_descriptors[1]);
        close(pipe_descriptors[1]);
        read_output(pipe_descriptors[0], output);
        close(pipe_descriptors[0]);
    }
    if (!error_number)
        return wait_for_build(child, library);
    snprintf(output, MAX_OUTPUT_BYTES, "cannot start it: %s\n", strerror(error_number));
    return BUILD_FAILED;
}
