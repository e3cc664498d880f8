/* The processes that mpirun or srun started together. */
#pragma once

#include <skua.h>

typedef struct {
    size_t rank;
    skua_cluster cluster; /* its size is 0 for a program that was started alone */
} ranks;

/* Starts MPI if a launcher started several processes and SKUA_MPI is not 0. Fails on every rank if
 * MPI's size is not the launcher's, or if their NULL-terminated `words`, or the files
 * that those name, differ. Call ranks_leave even then. */
bool ranks_join(ranks *r, const char *const *words, skua_error *err);

/* With `abruptly`, ends the others too, with that status, without waiting for their filters. */
void ranks_leave(const ranks *r, bool abruptly, int status);
