/* Reads the command line into a job. */
#pragma once

#include <popt.h>

#include "commands.h"

typedef struct {
    const command *command; /* NULL if there is nothing to run, as after --help */
    operands operands;
    bool json, quiet;
    poptContext context;
    struct poptOption *table;
    char *output;
} arguments;

/* Finds the command, or prints help or the version if asked to. It opens no file, so that any rank
 * can call it. Free the arguments even on failure. */
bool arguments_read_command(int argc, const char **argv, arguments *args, skua_error *err);

/* Given a command, reads its operands, and its options into the job. */
bool arguments_apply(arguments *args, skua_job *job, skua_error *err);

void arguments_free(arguments *args);

/* Records SKUA_ERR_ARGUMENT and returns false. */
__attribute__((format(printf, 2, 3))) bool arguments_fail(skua_error *err, const char *format, ...);
