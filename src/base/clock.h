/* The monotonic clock. It paces progress and checkpoints, and never decides a draw. */
#pragma once

#include <time.h>

/* Seconds from an arbitrary origin. */
static inline double clock_get_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
