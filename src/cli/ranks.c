/* The MPI transport, and the check that all ranks run one command. */
#include "ranks.h"

#include <stdlib.h>
#include <string.h>

#include "arguments.h"

#define INDEPENDENT_RUNS_ADVICE "set SKUA_MPI=0 to run each process independently"

typedef struct {
    const char *variable;
    long size;
} launcher;

/* Starting MPI takes a good part of a second, so it is left alone unless a launcher is seen. */
static launcher find_launcher(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                            "SLURM_STEP_NUM_TASKS"};
    const char *setting = getenv("SKUA_MPI");
    bool is_enabled = !setting || strcmp(setting, "0") != 0;
    for (size_t i = 0; is_enabled && i < sizeof variables / sizeof *variables; i++) {
        const char *size = getenv(variables[i]);
        if (size)
            return (launcher){variables[i], strtol(size, NULL, 10)};
    }
    return (launcher){NULL, 1};
}

#ifdef SKUA_WITH_MPI

#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

static bool send_message(void *unused, size_t to, const void *bytes, size_t length)
{
    (void)unused;
    return length <= INT_MAX && !MPI_Send(bytes, (int)length, MPI_BYTE, (int)to, 0, MPI_COMM_WORLD);
}

/* After an error it claims a message, so that receiving it fails. */
static size_t probe_message(void *unused, size_t from)
{
    (void)unused;
    int found = 0, length = 0;
    MPI_Status status;
    if (MPI_Iprobe((int)from, 0, MPI_COMM_WORLD, &found, &status) ||
        (found && MPI_Get_count(&status, MPI_BYTE, &length)))
        return 1;
    return (size_t)length;
}

static bool receive_message(void *unused, size_t from, void *bytes, size_t length)
{
    (void)unused;
    return !MPI_Recv(bytes, (int)length, MPI_BYTE, (int)from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static uint64_t hash_words(const char *const *words)
{
    uint64_t hash = 1;
    for (; *words; words++)
        hash = XXH3_64bits_withSeed(*words, strlen(*words) + 1, hash);
    return hash;
}

/* 0 unless the path is a regular file that this rank can read. */
static uint64_t hash_file(const char *path)
{
    struct stat status;
    FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return 0;
    char buffer[1 << 14];
    uint64_t hash = 1;
    for (size_t length; (length = fread(buffer, 1, sizeof buffer, file)) > 0;)
        hash = XXH3_64bits_withSeed(buffer, length, hash);
    fclose(file);
    return hash;
}

/* Collective. Returns the lowest rank whose hash differs from rank 0's, or 0 if none does. A hash
 * of 0 matches any. */
static int find_differing_rank(uint64_t hash, int rank)
{
    uint64_t expected = hash;
    MPI_Bcast(&expected, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    int candidate = hash && expected && hash != expected ? rank : INT_MAX, lowest;
    MPI_Allreduce(&candidate, &lowest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return lowest == INT_MAX ? 0 : lowest;
}

/* Only rank 0's arguments and files are used, so any others would be ignored without notice. */
static bool check_same_command(const char *const *words, int rank, skua_error *err)
{
    int differing_rank = find_differing_rank(hash_words(words), rank);
    if (differing_rank)
        return arguments_fail(
            err,
            "MPI rank %d has a different command line from rank 0, but all ranks share "
            "one command. Give them the same arguments, or " INDEPENDENT_RUNS_ADVICE,
            differing_rank);
    for (words++; *words; words++) {
        if (!strcmp(words[-1], "-o") || !strcmp(words[-1], "--output"))
            continue;
        const char *equals = **words == '-' ? strchr(*words, '=') : NULL;
        const char *path = equals ? equals + 1 : *words;
        if ((differing_rank = find_differing_rank(hash_file(path), rank)))
            return arguments_fail(
                err,
                "%s differs between MPI ranks 0 and %d, but all ranks share one "
                "command. Remove or update rank %d's copy, or " INDEPENDENT_RUNS_ADVICE,
                path, differing_rank, differing_rank);
    }
    return true;
}

bool ranks_join(ranks *r, const char *const *words, skua_error *err)
{
    *r = (ranks){0};
    launcher detected = find_launcher();
    if (detected.size < 2)
        return true;
    int provided, rank, size, neighbours;
    MPI_Comm machine;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);
    MPI_Comm_free(&machine);
    bool is_same_command = check_same_command(words, rank, err);
    /* From here on a failure leaves time to write a checkpoint. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    *r = (ranks){
        (size_t)rank,
        {NULL, (size_t)size, (size_t)neighbours, send_message, probe_message, receive_message}};
    if (size != detected.size)
        return arguments_fail(
            err,
            "%s is %ld, but MPI connected %d process%s. Start skua with a launcher "
            "that suits its MPI library (mpirun, or srun --mpi=pmix), or " INDEPENDENT_RUNS_ADVICE,
            detected.variable, detected.size, size, size == 1 ? "" : "es");
    return is_same_command;
}

void ranks_leave(const ranks *r, bool abruptly, int status)
{
    if (r->cluster.size && abruptly)
        MPI_Abort(MPI_COMM_WORLD, status);
    else if (r->cluster.size)
        MPI_Finalize();
}

#else

bool ranks_join(ranks *r, const char *const *words, skua_error *err)
{
    (void)words;
    *r = (ranks){0};
    launcher detected = find_launcher();
    return detected.size < 2 ||
           arguments_fail(
               err,
               "%s is %ld, but this skua was built without MPI. Start one process, build "
               "it again with MPI installed, or " INDEPENDENT_RUNS_ADVICE,
               detected.variable, detected.size);
}

void ranks_leave(const ranks *r, bool abruptly, int status)
{
    (void)r;
    (void)abruptly;
    (void)status;
}

#endif
