/* How a table's text is to be read: everything that is otherwise detected from its contents. */
#pragma once

#include <stdbool.h>

#include "data/source.h"

/* How to read three numbers that do not begin with a four-digit year. */
typedef enum { DAY_FIRST, MONTH_FIRST, YEAR_FIRST, DATE_ORDER_COUNT } date_order;

/* The readers detect what is unset and record it here, so a fit that stores its dialect
 * reads the same values whatever a later version would detect. A zeroed one has nothing set. */
typedef struct {
    char delimiter;       /* 0 if this and header_index are unset */
    size_t header_index;  /* among the records */
    bool has_time_column; /* false if the next three are unset */
    size_t time_column;
    bool has_dates;
    date_order date_order;
    char decimal_marks[DATA_MAX_COLUMNS + 1]; /* by column: '.', ',' or 0 if unset */
} table_dialect;
