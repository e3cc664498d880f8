/* Reads a matrix, skipping any title, header and column of labels. */
#include "data/matrix.h"

#include <math.h>
#include <string.h>

#include "data/cell.h"
#include "data/matrix_labels.h"
#include "data/numbers.h"

enum { SAMPLE_RECORD_COUNT = 20 };

/* A comma may be a decimal mark, so it is the delimiter only if nothing else splits a row. */
static bool find_delimiter(const data_source *source, char *found, skua_error *err)
{
    *found = ',';
    for (const char *delimiter = ";\t"; *delimiter; delimiter++) {
        records sample;
        if (!records_read_sample(source, *delimiter, SAMPLE_RECORD_COUNT, &sample, err)) {
            records_free(&sample);
            return false;
        }
        bool splits = sample.count && sample.items[sample.count - 1].width > 1;
        if (splits) {
            const char *cell = records_get_cell(&sample, sample.count - 1, 0);
            splits = !*cell || cell[strlen(cell) - 1] != ',';
        }
        records_free(&sample);
        if (splits) {
            *found = *delimiter;
            break;
        }
    }
    return true;
}

static bool is_label(const records *r, size_t index, size_t column)
{
    const char *cell = records_get_cell(r, index, column);
    return !cell_is_missing(cell) && !cell_is_number(cell);
}

/* A title or a header has words and no numbers. */
static bool is_value_row(const records *r, size_t index)
{
    bool has_words = false;
    for (size_t j = 0; j < r->items[index].filled_width; j++) {
        if (cell_is_number(records_get_cell(r, index, j)))
            return true;
        has_words |= is_label(r, index, j);
    }
    return !has_words;
}

/* Names may be numbers, such as ages. Then the labels of the rows repeat them. */
static bool is_header_of_numbers(const records *r, size_t index)
{
    if (index + 1 == r->count || r->items[index].filled_width < 2)
        return false;
    const char *name = records_get_cell(r, index, 1), *label = records_get_cell(r, index + 1, 0);
    return !cell_is_number(records_get_cell(r, index, 0)) && !strcmp(name, label);
}

/* pandas numbers the columns of a square matrix in this way. */
static bool starts_with_indices(const matrix *m)
{
    for (size_t j = 0; j < m->columns; j++)
        if (m->values[j] != (double)j)
            return false;
    return !m->names && m->columns > 1 && m->rows == m->columns + 1;
}

static bool read_values(const records *r, size_t first, size_t label_count, arena *memory,
                        matrix *m, skua_error *err)
{
    m->values = ARENA_NEW(memory, double, m->rows * m->columns);
    double *values = ARENA_NEW(memory, double, m->rows);
    if (!m->values || !values)
        return error_out_of_memory(err);
    unsigned decimal_marks = numbers_find_decimal_marks(r, first, (string_list){0});
    for (size_t j = 0; j < m->columns; j++) {
        cell_column c = {r, first, m->rows, label_count + j, m->names ? m->names[j] : ""};
        if (!numbers_read(&c, &(number_format){.decimal_marks_seen = decimal_marks}, values, err))
            return false;
        for (size_t i = 0; i < m->rows; i++) {
            if (isnan(values[i]))
                return column_error(&c, i, err, "a matrix cannot have a missing value");
            m->values[i * m->columns + j] = values[i];
        }
    }
    if (starts_with_indices(m))
        return error_set(err, SKUA_ERR_DATA,
                         "%s, row %u: 0, 1, ... could be the columns' names or a row of values. "
                         "Remove it, or put a header of words above it.",
                         r->file, r->items[first].line);
    return true;
}

static bool read_names(const records *r, size_t header, size_t skipped, arena *memory, matrix *m)
{
    m->names = ARENA_NEW(memory, const char *, m->columns);
    for (size_t j = 0; m->names && j < m->columns; j++) {
        m->names[j] = arena_printf(memory, "%s", records_get_cell(r, header, skipped + j));
        if (!m->names[j])
            return false;
    }
    return m->names;
}

/* Values are taken by position, so rows and columns that share their names must share the order. */
static bool check_labels(const records *r, size_t first, const matrix *m, skua_error *err)
{
    for (size_t i = 0; m->names && m->rows == m->columns && i < m->rows; i++) {
        const char *label = records_get_cell(r, first + i, 0);
        bool is_out_of_order = is_label(r, first + i, 0) && strcmp(label, m->names[i]) != 0;
        for (size_t j = 0; is_out_of_order && j < m->columns; j++)
            if (!strcmp(label, m->names[j]))
                return error_set(err, SKUA_ERR_DATA,
                                 "%s, row %u: `%s` is number %zu among the rows but %zu among the "
                                 "columns. Put both in one order.",
                                 r->file, r->items[first + i].line,
                                 cell_format_excerpt(label).chars, i + 1, j + 1);
    }
    return true;
}

static bool read_matrix(const records *r, arena *memory, matrix *m, skua_error *err)
{
    if (r->count > DATA_MAX_ROWS)
        return error_set(err, SKUA_ERR_DATA, "%s has more than the limit of %d rows", r->file,
                         DATA_MAX_ROWS);
    size_t first = 0;
    while (first < r->count && !is_value_row(r, first))
        first++;
    if (first == r->count)
        return error_set(err, SKUA_ERR_DATA,
                         "%s contains no numbers separated by commas, semicolons or tabs", r->file);
    bool has_numeric_header = is_header_of_numbers(r, first);
    first += has_numeric_header;
    size_t width = r->items[first].filled_width;
    for (size_t i = first; i < r->count; i++)
        if (r->items[i].filled_width != width)
            return error_set(
                err, SKUA_ERR_DATA, "%s, row %u: this row has %u cell(s), but row %u has %zu",
                r->file, r->items[i].line, r->items[i].filled_width, r->items[first].line, width);

    size_t header_width = first ? r->items[first - 1].filled_width : 0;
    bool has_headerless_row_names =
        header_width + 1 == width && r->items[first].starts_quoted && first;
    bool all_labelled = true;
    for (size_t i = first; i < r->count; i++)
        all_labelled &= is_label(r, i, 0);
    size_t label_count =
        width > 1 && (has_numeric_header || all_labelled || has_headerless_row_names ||
                      (header_width == width && !*records_get_cell(r, first - 1, 0)));
    *m = (matrix){.rows = r->count - first, .columns = width - label_count};
    if (header_width > width || (header_width > 1 && header_width < m->columns))
        return error_set(err, SKUA_ERR_DATA,
                         "%s, row %u: this row has %zu cells, but the header has %zu", r->file,
                         r->items[first].line, width, header_width);
    if (header_width >= m->columns &&
        !read_names(r, first - 1, header_width - m->columns, memory, m))
        return error_out_of_memory(err);
    if (!check_labels(r, first, m, err) || !read_values(r, first, label_count, memory, m, err))
        return false;
    matrix_flag_numeric_labels(m, r, first, label_count);
    return true;
}

bool matrix_parse(const data_source *source, arena *memory, matrix *result, skua_error *err)
{
    char delimiter;
    records r = {0};
    bool ok = find_delimiter(source, &delimiter, err) &&
              records_read(source, delimiter, DATA_MAX_ROWS + 1, &r, err) &&
              read_matrix(&r, memory, result, err);
    records_free(&r);

    return ok;
}
