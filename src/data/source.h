/* The input of the table readers, and their limits. */
#pragma once

#include <stddef.h>

/* The bytes of a CSV file, borrowed. A zeroed one means no file. */
typedef struct {
    const char *file; /* for messages */
    const char *bytes;
    size_t length;
} data_source;

enum { DATA_MAX_BYTES = 256 << 20, DATA_MAX_ROWS = 1000000, DATA_MAX_COLUMNS = 10000 };
