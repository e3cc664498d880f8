/* Heuristics for numeric row and column labels, such as ages, in a matrix file. */
#include "data/matrix_labels.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* A row or a column. */
typedef struct {
    const double *values;
    size_t count, stride;
} matrix_line;

static matrix_line get_line(const matrix *m, bool is_row, size_t index, size_t skipped)
{
    if (is_row)
        return (matrix_line){m->values + index * m->columns + skipped, m->columns - skipped, 1};
    return (matrix_line){m->values + skipped * m->columns + index, m->rows - skipped, m->columns};
}

static bool is_increasing(matrix_line line)
{
    for (size_t i = 1; i < line.count; i++)
        if (line.values[i * line.stride] <= line.values[(i - 1) * line.stride])
            return false;
    return line.count > 1;
}

static bool has_no_repeats(matrix_line line)
{
    if (is_increasing(line))
        return true;
    for (size_t i = 1; i < line.count; i++)
        for (size_t k = 0; k < i; k++)
            if (line.values[i * line.stride] == line.values[k * line.stride])
                return false;
    return true;
}

/* Integers, or midpoints such as 2.5 if `step` is 0.5. */
static bool has_only_multiples(matrix_line line, double step)
{
    for (size_t i = 0; i < line.count; i++)
        if (line.values[i * line.stride] < 0 || fmod(line.values[i * line.stride], step) != 0)
            return false;
    return true;
}

/* Whether the first row or column is increasing integers, unlike the others. */
static bool is_label_sequence(const matrix *m, bool is_row)
{
    matrix_line first = get_line(m, is_row, 0, 0);
    if (!is_increasing(first) || !has_only_multiples(first, 1))
        return false;
    bool all_increasing = true, all_integers = true;
    for (size_t i = 1; i < (is_row ? m->rows : m->columns); i++) {
        all_increasing &= is_increasing(get_line(m, is_row, i, 0));
        all_integers &= has_only_multiples(get_line(m, is_row, i, 0), 1);
    }
    bool counts_from_one = first.values[0] == 1 && first.values[first.stride] == 2;
    return first.values[0] == 0 || !all_integers ||
           (!all_increasing && (first.count > 2 || counts_from_one));
}

static bool is_label_name(const char *name)
{
    static const char *const words[] = {"age",   "group", "class", "label",     "name",   "id",
                                        "index", "row",   "from",  "site",      "region", "stage",
                                        "patch", "year",  "...1",  "Unnamed: 0"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        size_t length = strlen(words[i]);
        if (!strncasecmp(name, words[i], length) &&
            (!name[length] || strchr(" _.-/\\", name[length]) ||
             !strcasecmp(name + length, "group")))
            return true;
    }
    return false;
}

/* a, b, c or V1, V2, V3: the first column is then a value column like the rest. */
static bool are_serial_names(const matrix *m)
{
    const char *first = m->names[0];
    size_t prefix_length = strcspn(first, "0123456789");
    for (size_t j = 1; j < m->columns; j++) {
        const char *name = m->names[j];
        bool next_letter =
            strlen(name) == 1 && strlen(first) == 1 && *name == m->names[j - 1][0] + 1;
        if (!next_letter && !(first[prefix_length] && !strncmp(name, first, prefix_length)))
            return false;
    }
    return true;
}

/* Whether the first row repeats the first column, in a matrix that is otherwise not symmetric. */
static bool has_matching_margins(const matrix *m)
{
    if (m->rows != m->columns || !is_increasing(get_line(m, true, 0, 1)))
        return false;
    bool symmetric = true;
    for (size_t i = 1; i < m->rows; i++)
        for (size_t j = 0; j < i; j++) {
            bool equal = m->values[i * m->columns + j] == m->values[j * m->columns + i];
            if (!j && !equal)
                return false;
            symmetric &= equal;
        }
    return !symmetric;
}

static bool is_only_first_row_quoted(const matrix *m, const records *r, size_t first)
{
    for (size_t i = 1; i < m->rows; i++)
        if (r->items[first + i].starts_quoted)
            return false;
    return m->rows > 1 && r->items[first].starts_quoted;
}

static bool may_have_header(const matrix *m, const records *r, size_t first, size_t label_count)
{
    if (m->names || m->rows < 2)
        return false;
    /* A decimal comma needs its quotes. */
    if (is_only_first_row_quoted(m, r, first) && !strchr(records_get_cell(r, first, 0), ','))
        return true;
    if (label_count && is_label_name(records_get_cell(r, first, 0)))
        return true;
    return m->rows == m->columns + 1 && is_label_sequence(m, true);
}

static bool may_have_labels(const matrix *m, size_t label_count)
{
    if (label_count || m->rows < 2 || m->columns < 3)
        return false;
    bool remainder_is_square = m->columns == m->rows + 1;
    if (!m->names)
        return remainder_is_square && is_label_sequence(m, false);
    if (are_serial_names(m))
        return false;
    matrix_line first = get_line(m, false, 0, 0);
    if (is_label_name(m->names[0]))
        return has_no_repeats(first);
    for (size_t j = 1; j < m->columns; j++)
        if (is_label_name(m->names[j]))
            return false;
    return remainder_is_square && is_increasing(first) && has_only_multiples(first, 0.5);
}

void matrix_flag_numeric_labels(matrix *m, const records *r, size_t first, size_t label_count)
{
    bool both = !m->names && !label_count && has_matching_margins(m);
    m->has_ambiguous_header = both || may_have_header(m, r, first, label_count);
    m->has_ambiguous_labels = both || may_have_labels(m, label_count);
}

bool matrix_drop_labels(matrix *m, size_t rows, size_t columns)
{
    bool header = m->rows == rows + 1, labels = m->columns == columns + 1;
    if (m->rows != rows + header || m->columns != columns + labels ||
        (header && !m->has_ambiguous_header) || (labels && !m->has_ambiguous_labels))
        return false;
    for (size_t i = 0; i < rows; i++)
        memmove(m->values + i * columns, m->values + (i + header) * m->columns + labels,
                columns * sizeof *m->values);
    *m = (matrix){.rows = rows, .columns = columns, .values = m->values};
    return true;
}
