/* The options that control how a table's columns are read. */
#pragma once

#include <stddef.h>

typedef struct {
    const char **items;
    size_t count;
} string_list;

/* The values of --missing, --difference and --accept-column. */
typedef struct {
    string_list missing, differenced, accepted;
} column_rules;
