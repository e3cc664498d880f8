/* The system's C compiler: $SKUA_CC or cc, with $SKUA_CFLAGS after the default flags. */
#pragma once

#include "base/arena.h"

typedef struct {
    char **arguments; /* the compiler's path, then its flags */
    size_t count;
    /* Changes with anything but the source that could change the machine code: the compiler, its
     * flags and the CPU. Found without starting a process. */
    const char *identity;
} toolchain;

MUST_CHECK bool toolchain_find(arena *a, toolchain *tools, skua_error *err);

typedef enum { BUILD_DONE, BUILD_FAILED, BUILD_INTERRUPTED } build_outcome;

/* Builds a shared library, with `workspace` for headers and temporary files. `diagnostics` gets the
 * start of what the compiler printed, in English. */
MUST_CHECK build_outcome toolchain_build(arena *a, const toolchain *tools, const char *workspace,
                                         const char *source, const char *library,
                                         const char **diagnostics);
