/* Tokenizes a CSV file into records of uninterpreted cells. */
#pragma once

#include <stdint.h>

#include "base/text.h"
#include "data/source.h"

#define RECORD_DELIMITERS ",;\t"

typedef struct {
    uint32_t line; /* where it begins, from 1 */
    uint32_t first_cell;
    uint32_t width;
    uint32_t filled_width; /* without the empty cells at its end */
    bool starts_quoted;
} record;

/* Empty records are omitted, and cells are trimmed. */
typedef struct {
    const char *file;
    char delimiter;
    const record *items;
    size_t count;
    text item_bytes, cell_offsets, chars;
} records;

/* Reads up to `max_count` records. On failure `result` contains those before the error. Free it in
 * both cases. */
MUST_CHECK bool records_read(const data_source *source, char delimiter, size_t max_count,
                             records *result, skua_error *err);
/* As records_read, for trying a delimiter: a syntax error only ends the sample. */
MUST_CHECK bool records_read_sample(const data_source *source, char delimiter, size_t max_count,
                                    records *result, skua_error *err);
void records_free(records *r);

/* "" beyond the record's end. */
const char *records_get_cell(const records *r, size_t index, size_t column);

/* One column of a run of records. */
typedef struct {
    const records *records;
    size_t first, rows; /* of the records */
    size_t column;
    const char *name;
} cell_column;

const char *column_get_cell(const cell_column *c, size_t row);
size_t column_get_line(const cell_column *c, size_t row);

/* Records "FILE, row LINE, column `NAME`: CAUSE". */
void column_record_error(const cell_column *c, size_t row, skua_error *err, const char *format, ...)
    PRINTF_LIKE(4, 5);
#define column_error(...) (column_record_error(__VA_ARGS__), error_failure())
