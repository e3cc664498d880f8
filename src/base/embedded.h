/* Files built into the library by tools/embed.c. A table of them ends with a NULL name. */
#pragma once

#include <stddef.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *bytes; /* followed by a NUL, which `length` does not count */
    size_t length;
} embedded_file;

static inline const embedded_file *embedded_file_find(const embedded_file *table, const char *name)
{
    for (; table->name; table++)
        if (!strcmp(table->name, name))
            return table;
    return NULL;
}
