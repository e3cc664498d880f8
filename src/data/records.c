/* Feeds libcsv one line at a time, so that each record has its line number. */
#include "data/records.h"

#include <csv.h>
#include <stdio.h>
#include <string.h>

#include "data/cell.h"

enum { MAX_CELLS = 50000000, STRICT = CSV_STRICT | CSV_STRICT_FINI };

typedef struct {
    records *result;
    record current;
    bool too_wide;
} record_reader;

static size_t get_cell_count(const records *r)
{
    return r->cell_offsets.length / sizeof(uint32_t);
}

/* The byte length of the whitespace at `cursor`: a space, a tab or a no-break space. */
static size_t get_whitespace_size(const char *cursor, size_t length)
{
    if (length >= 2 && !memcmp(cursor, "\u00a0", 2))
        return 2;
    return length && (*cursor == ' ' || *cursor == '\t');
}

static void end_cell(void *bytes, size_t length, void *context)
{
    record_reader *r = context;
    if (r->current.width == DATA_MAX_COLUMNS) {
        r->too_wide |= length > 0;
        return;
    }
    const char *cell = bytes;
    for (size_t size; (size = get_whitespace_size(cell, length)); length -= size)
        cell += size;
    while (length) {
        size_t size = length >= 2 && get_whitespace_size(cell + length - 2, 2) == 2
                          ? 2
                          : get_whitespace_size(cell + length - 1, 1);
        if (!size)
            break;
        length -= size;
    }
    uint32_t offset = (uint32_t)r->result->chars.length;
    text_append(&r->result->cell_offsets, (const char *)&offset, sizeof offset);
    text_append(&r->result->chars, cell, length);
    text_append(&r->result->chars, "", 1);
    r->current.width++;
    if (length)
        r->current.filled_width = r->current.width;
}

static void end_record(int terminator, void *context)
{
    (void)terminator;
    record_reader *r = context;
    records *result = r->result;
    if (r->current.filled_width) {
        text_append(&result->item_bytes, (const char *)&r->current, sizeof r->current);
        result->count += !result->item_bytes.failed;
    }
    if (!result->cell_offsets.failed) {
        size_t retained_count = (size_t)r->current.first_cell + r->current.filled_width;
        result->cell_offsets.length = retained_count * sizeof(uint32_t);
    }
    r->current = (record){.first_cell = (uint32_t)get_cell_count(result)};
}

/* A quote inside an unquoted cell (5" pipe) is harmless. Text after a closing quote is not: the
 * opening one may be a stray that merged several rows into one cell. */
static bool parse_line(struct csv_parser *parser, const char *line, size_t length, record_reader *r)
{
    size_t parsed_length = csv_parse(parser, line, length, end_cell, end_record, r);
    while (parsed_length < length && csv_error(parser) == CSV_EPARSE && !parser->quoted) {
        csv_set_opts(parser, 0);
        parsed_length += csv_parse(parser, line + parsed_length, 1, end_cell, end_record, r);
        csv_set_opts(parser, STRICT);
        parsed_length += csv_parse(parser, line + parsed_length, length - parsed_length, end_cell,
                                   end_record, r);
    }
    return parsed_length == length;
}

static size_t get_line_length(const char *cursor, const char *end)
{
    const char *stop = cursor;
    while (stop < end && *stop != '\n' && *stop != '\r')
        stop++;
    if (stop + 1 < end && stop[0] == '\r' && stop[1] == '\n')
        stop++;
    return (size_t)(stop - cursor) + (stop < end);
}

static bool report_parse_error(struct csv_parser *parser, const record_reader *r, skua_error *err)
{
    if (csv_error(parser) == CSV_ENOMEM)
        return error_out_of_memory(err);
    return error_set(err, SKUA_ERR_DATA,
                     "%s, row %u, column %u: a quote opens here and does not close at the end of "
                     "the cell. Close it, and write a quote inside a quoted cell as \"\".",
                     r->result->file, r->current.line, r->current.width + 1);
}

static bool parse_lines(struct csv_parser *parser, const char *cursor, const char *end,
                        size_t max_count, records *result, skua_error *err)
{
    record_reader r = {.result = result};
    for (uint32_t line = 1; cursor < end && result->count < max_count; line++) {
        if (!parser->quoted) {
            r.current.line = line;
            r.current.starts_quoted = *cursor == '"';
        }
        size_t length = get_line_length(cursor, end);
        if (!parse_line(parser, cursor, length, &r))
            return report_parse_error(parser, &r, err);
        cursor += length;
        if (cursor == end && csv_fini(parser, end_cell, end_record, &r))
            return report_parse_error(parser, &r, err);
        if (r.too_wide)
            return error_set(err, SKUA_ERR_DATA, "%s, row %u: more than the limit of %d columns",
                             result->file, line, DATA_MAX_COLUMNS);
        if (get_cell_count(result) > MAX_CELLS)
            return error_set(err, SKUA_ERR_DATA, "%s has more than the limit of %d cells",
                             result->file, MAX_CELLS);
    }
    return true;
}

bool records_read(const data_source *source, char delimiter, size_t max_count, records *result,
                  skua_error *err)
{
    *result = (records){.file = source->file, .delimiter = delimiter};
    if (!source->length)
        return true;
    if (source->length > DATA_MAX_BYTES)
        return error_set(err, SKUA_ERR_DATA, "%s is larger than the limit of %d MB", source->file,
                         DATA_MAX_BYTES >> 20);
    if (memchr(source->bytes, '\0', source->length))
        return error_set(err, SKUA_ERR_DATA,
                         "%s is not UTF-8 text: it may be a workbook, compressed, or in the UTF-16 "
                         "encoding. Save it as \"CSV UTF-8\".",
                         source->file);
    const char *cursor = source->bytes, *end = cursor + source->length;
    while (end - cursor >= 3 && !memcmp(cursor, "\ufeff", 3))
        cursor += 3;

    struct csv_parser parser;
    csv_init(&parser, STRICT);
    csv_set_delim(&parser, (unsigned char)delimiter);
    /* libcsv grows its buffer a block at a time, which would be quadratic in a long cell. */
    csv_set_blk_size(&parser, source->length / 8 + 128);
    bool ok = parse_lines(&parser, cursor, end, max_count, result, err);
    csv_free(&parser);
    result->items = (const record *)(const void *)result->item_bytes.chars;
    if (result->item_bytes.failed || result->cell_offsets.failed || result->chars.failed) {
        result->count = 0;
        return error_out_of_memory(err);
    }
    return ok;
}

bool records_read_sample(const data_source *source, char delimiter, size_t max_count,
                         records *result, skua_error *err)
{
    skua_error cause;
    return records_read(source, delimiter, max_count, result, &cause) ||
           cause.code != SKUA_ERR_MEMORY || error_out_of_memory(err);
}

void records_free(records *r)
{
    text_free(&r->item_bytes);
    text_free(&r->cell_offsets);
    text_free(&r->chars);
    *r = (records){0};
}

const char *records_get_cell(const records *r, size_t index, size_t column)
{
    const record *item = &r->items[index];
    if (column >= item->filled_width)
        return "";
    const uint32_t *offsets = (const uint32_t *)(const void *)r->cell_offsets.chars;
    return r->chars.chars + offsets[item->first_cell + column];
}

const char *column_get_cell(const cell_column *c, size_t row)
{
    return records_get_cell(c->records, c->first + row, c->column);
}

size_t column_get_line(const cell_column *c, size_t row)
{
    return c->records->items[c->first + row].line;
}

void column_record_error(const cell_column *c, size_t row, skua_error *err, const char *format, ...)
{
    char cause[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    if (*c->name)
        error_record(err, SKUA_ERR_DATA, "%s, row %zu, column `%s`: %s", c->records->file,
                     column_get_line(c, row), cell_format_excerpt(c->name).chars, cause);
    else
        error_record(err, SKUA_ERR_DATA, "%s, row %zu, column %zu: %s", c->records->file,
                     column_get_line(c, row), c->column + 1, cause);
}
