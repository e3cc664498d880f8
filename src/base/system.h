/* The resources that this process may use, and other calls that differ between operating systems.
 * Those on files are in file.h, and those on locales in c_locale.h. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* The machine's online CPUs; at least 1. */
size_t system_get_online_cpu_count(void);

/* The CPUs within the process's affinity mask and its control group's quota; at least 1. */
size_t system_get_available_cpu_count(void);

/* In bytes: the minimum of the machine's, the control group's and the process's limits. */
double system_get_memory_limit(void);

/* Fills `size` bytes, at most 256, from the system's entropy source. Sets errno on failure. */
MUST_CHECK bool system_read_entropy(void *bytes, size_t size);

/* Identifies the CPU's model and instruction set, for cache keys. */
typedef struct {
    char chars[64];
} cpu_identity;

cpu_identity system_get_cpu_identity(void);

/* lgamma without its write to the global `signgam`. */
double system_compute_lgamma(double x);
