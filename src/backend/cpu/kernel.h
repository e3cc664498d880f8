/* A program, compiled and loaded. */
#pragma once

#include "backend/cpu/native.h"
#include "base/text.h"
#include "graph/program.h"

typedef struct {
    program *program;
    native_code *code;
    const sk_kernel *run;
} kernel;

/* Takes the program, even on failure. */
MUST_CHECK bool kernel_load(kernel *k, program *p, skua_error *err);
void kernel_free(kernel *k); /* accepts a zeroed kernel */

/* Appends the fault's line, time and values. */
void kernel_describe_fault(const kernel *k, const sk_fault *fault, text *out);
