/* The commands, and what each takes besides options. */
#pragma once

#include <skua.h>

typedef struct {
    const char *const *words;
    size_t count;
    const char *output; /* -o, or NULL */
} operands;

typedef struct {
    const char *name, *usage, *help;
    size_t min_operands, max_operands; /* operands */
    const char *output;                /* what -o takes, or NULL */
    skua_result *(*run)(skua_job *job, const operands *given, skua_error *err);
    bool uses_mpi; /* it evaluates batches of likelihoods, which ranks can share */
} command;

extern const command commands[]; /* ends with a NULL name */
