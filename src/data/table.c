/* Finds the delimiter and the header by scoring the first records under each delimiter. */
#include "data/table.h"

#include <stdlib.h>
#include <string.h>

#include "data/cell.h"
#include "data/date.h"
#include "data/numbers.h"

enum { MAX_HEADER_SEARCH_RECORDS = 200 };

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool contains_name(const char *name, const char **sorted, size_t count)
{
    return bsearch((const void *)&name, (const void *)sorted, count, sizeof *sorted, compare_names);
}

static bool is_name(const char *cell)
{
    return !cell_is_missing(cell) && !strchr("0123456789+-.", *cell);
}

static bool is_value(const char *cell)
{
    return cell_is_number(cell) || date_is_plausible(cell);
}

/* Each requested name outweighs any number of other names. */
static size_t score_header(const table *t, size_t index, const char **requested_keys)
{
    if (is_value(records_get_cell(&t->records, index, 0)))
        return 0;
    size_t score = 0;
    for (size_t j = 0; j < t->records.items[index].filled_width; j++) {
        const char *cell = records_get_cell(&t->records, index, j);
        if (!*cell || cell_is_number(cell))
            continue;
        cell_key_buffer buffer;
        if (contains_name(cell_normalize_name(cell, &buffer), requested_keys, t->requested_count))
            score += DATA_MAX_COLUMNS;
        score += is_name(cell);
    }
    return score;
}

/* Sets the dialect's delimiter and header_index to the best-scoring pair. */
static bool find_header(table *t, const data_source *source, const char **requested_keys,
                        skua_error *err)
{
    char best = ',';
    size_t best_score = 0;
    for (const char *delimiter = RECORD_DELIMITERS; *delimiter; delimiter++) {
        if (!records_read_sample(source, *delimiter, MAX_HEADER_SEARCH_RECORDS, &t->records, err))
            return false;
        for (size_t i = 0; i < t->records.count; i++) {
            /* Ties go to the row directly above the data. */
            size_t score = 2 * score_header(t, i, requested_keys);
            if (score && i + 1 < t->records.count &&
                !is_name(records_get_cell(&t->records, i + 1, 0)))
                score++;
            if (score > best_score) {
                best_score = score;
                best = *delimiter;
                t->dialect->header_index = i;
            }
        }
        records_free(&t->records);
    }
    t->dialect->delimiter = best;
    return true;
}

/* R's write.table gives the row names no cell in the header. Between commas, an extra cell could
 * also come from a decimal comma, unless it is quoted as R does. */
static bool has_headerless_row_names(const table *t, const record *header)
{
    bool last_filled = false;
    for (size_t i = t->first; i < t->first + t->rows; i++) {
        const record *row = &t->records.items[i];
        if (row->width != header->width + 1 || (t->records.delimiter == ',' && !row->starts_quoted))
            return false;
        last_filled |= row->filled_width == row->width;
    }
    return last_filled;
}

/* Returns NULL if memory runs out. */
static const char *copy_key(arena *memory, const char *name)
{
    cell_key_buffer buffer;
    return arena_printf(memory, "%s", cell_normalize_name(name, &buffer));
}

static bool read_column_names(table *t, skua_error *err)
{
    const record *header = &t->records.items[t->first - 1];
    size_t shift = has_headerless_row_names(t, header);
    t->columns = header->width + shift;
    t->names = ARENA_NEW(t->memory, const char *, t->columns);
    t->keys = ARENA_NEW(t->memory, const char *, t->columns);
    if (!t->names || !t->keys)
        return error_out_of_memory(err);
    for (size_t j = 0; j < t->columns; j++) {
        t->names[j] = j < shift ? "" : records_get_cell(&t->records, t->first - 1, j - shift);
        t->keys[j] = copy_key(t->memory, t->names[j]);
        if (!t->keys[j])
            return error_out_of_memory(err);
    }
    return true;
}

/* A row may omit trailing text columns, but not numeric ones: the omitted cell could be any of
 * them. */
static size_t get_min_width(const table *t)
{
    size_t width = 0;
    for (size_t i = t->first; i < t->first + t->rows; i++)
        for (size_t j = t->records.items[i].filled_width; j > width; j--)
            if (j <= t->columns && cell_is_number(records_get_cell(&t->records, i, j - 1)))
                width = j;
    return width;
}

static bool check_widths(const table *t, skua_error *err)
{
    size_t min_width = get_min_width(t);
    for (size_t i = t->first; i < t->first + t->rows; i++) {
        const record *row = &t->records.items[i];
        bool is_too_wide = row->filled_width > t->columns;
        if (!is_too_wide && row->width >= min_width)
            continue;
        const char *advice = !is_too_wide
                                 ? "Give it a cell for each column, with NA where one is missing."
                             : t->records.delimiter == ','
                                 ? "A cell that contains a comma, even a decimal one, needs quotes."
                                 : "Name every column in the header.";
        return error_set(err, SKUA_ERR_DATA,
                         "%s, row %u: this row has %u cell%s, but the header in row %u has %zu. %s",
                         t->records.file, row->line, row->width, row->width == 1 ? "" : "s",
                         t->records.items[t->first - 1].line, t->columns, advice);
    }
    return true;
}

/* What is above the header is skipped, so it must not be data. */
static bool check_preamble(const table *t, skua_error *err)
{
    for (size_t i = 0; i + 1 < t->first; i++) {
        size_t values = 0;
        for (size_t j = 0; j < t->records.items[i].filled_width; j++)
            values += is_value(records_get_cell(&t->records, i, j));
        if (values > 1 && is_value(records_get_cell(&t->records, i, 0)))
            return error_set(err, SKUA_ERR_DATA,
                             "%s, row %u: this looks like data, but the header is below it, in row "
                             "%u. Keep one table in the file, with its header on top.",
                             t->records.file, t->records.items[i].line,
                             t->records.items[t->first - 1].line);
    }
    return true;
}

/* Such as "Source: ..." under the table. */
static bool is_footnote(const table *t, size_t index)
{
    const char *cell = records_get_cell(&t->records, index, 0);
    bool could_be_date = strpbrk(cell, "0123456789") &&
                         strlen(cell) <= sizeof "September 30, 2020" && !strchr(cell, ':');
    return *cell == '#'
               ? !cell_is_missing(cell) && !strpbrk(cell, "!?")
               : t->records.items[index].filled_width == 1 && is_name(cell) && !could_be_date;
}

bool table_parse(table *t, const data_source *source, table_dialect *dialect, string_list missing,
                 const char *const *requested_names, size_t requested_count, arena *memory,
                 skua_error *err)
{
    *t = (table){.memory = memory, .dialect = dialect, .requested_count = requested_count};
    t->requested_names = ARENA_NEW(memory, const char *, requested_count);
    const char **requested_keys = ARENA_NEW(memory, const char *, requested_count);
    if (!t->requested_names || !requested_keys)
        return error_out_of_memory(err);
    for (size_t i = 0; i < requested_count; i++) {
        t->requested_names[i] = requested_names[i];
        requested_keys[i] = copy_key(memory, requested_names[i]);
        if (!requested_keys[i])
            return error_out_of_memory(err);
    }
    qsort((void *)t->requested_names, requested_count, sizeof *t->requested_names, compare_names);
    qsort((void *)requested_keys, requested_count, sizeof *requested_keys, compare_names);

    if (!dialect->delimiter && !find_header(t, source, requested_keys, err))
        return false;
    t->first = dialect->header_index + 1;
    if (!records_read(source, dialect->delimiter, t->first + DATA_MAX_ROWS + 1, &t->records, err))
        return false;
    if (!t->records.count)
        return error_set(err, SKUA_ERR_DATA, "%s is empty", source->file);
    if (t->first > t->records.count || !score_header(t, t->first - 1, requested_keys))
        return error_set(err, SKUA_ERR_DATA,
                         "%s has no header. Add a first row that names the columns.", source->file);
    t->rows = t->records.count - t->first;
    if (t->rows > DATA_MAX_ROWS)
        return error_set(err, SKUA_ERR_DATA, "%s has more than the limit of %d rows", source->file,
                         DATA_MAX_ROWS);
    while (t->rows && is_footnote(t, t->first + t->rows - 1))
        t->rows--;
    if (!t->rows)
        return error_set(err, SKUA_ERR_DATA, "%s has no rows of data under its header in row %u",
                         source->file, t->records.items[t->first - 1].line);
    t->decimal_marks_seen = numbers_find_decimal_marks(&t->records, t->first, missing);
    return read_column_names(t, err) && check_preamble(t, err) && check_widths(t, err);
}

bool table_is_column_requested(const table *t, size_t column)
{
    return contains_name(t->names[column], t->requested_names, t->requested_count);
}

void table_free(table *t)
{
    records_free(&t->records);
}

cell_column table_get_column(const table *t, size_t column)
{
    return (cell_column){&t->records, t->first, t->rows, column, t->names[column]};
}

bool table_read_numbers(const table *t, size_t column, bool is_count, string_list missing,
                        double *values, skua_error *err)
{
    cell_column c = table_get_column(t, column);
    number_format format = {t->decimal_marks_seen, t->dialect->decimal_marks[column], is_count,
                            missing};
    if (!numbers_read(&c, &format, values, err))
        return false;
    t->dialect->decimal_marks[column] = format.decimal_mark;
    return true;
}
