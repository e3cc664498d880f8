/* Finds a column by name, and suggests a similar name if there is none. */
#include <stdio.h>
#include <string.h>

#include "data/cell.h"
#include "data/table.h"

enum { MAX_NAMES_LISTED = 20 };

/* Writes `s1` for `s[1]`, or "" where the digits would run together. */
static void join_index(const char *name, char *joined, size_t size)
{
    const char *bracket = strrchr(name, '[');
    *joined = '\0';
    if (bracket && bracket != name && !strchr(bracket, ',') && !strchr("0123456789", bracket[-1]) &&
        strlen(name) < size)
        snprintf(joined, size, "%.*s%s", (int)(bracket - name), name, bracket + 1);
}

bool table_find_column(const table *t, const char *name, size_t *column, skua_error *err)
{
    char joined[CELL_MAX_KEY_CODE_POINTS];
    join_index(name, joined, sizeof joined);
    cell_key_buffer key, joined_key;
    const char *candidates[] = {name, cell_normalize_name(name, &key),
                                cell_normalize_name(joined, &joined_key)};
    *column = TABLE_ABSENT;
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates && *column == TABLE_ABSENT; i++)
        for (size_t j = 0; j < t->columns && *candidates[i]; j++) {
            /* The model may have both `I` and `i`: neither takes the other's column. */
            if (strcmp(i ? t->keys[j] : t->names[j], candidates[i]) != 0 ||
                (i && table_is_column_requested(t, j)))
                continue;
            if (*column != TABLE_ABSENT)
                return error_set(err, SKUA_ERR_DATA,
                                 "%s, row %u: columns %zu (`%s`) and %zu (`%s`) could both be "
                                 "`%s`. Rename or remove one.",
                                 t->records.file, t->records.items[t->first - 1].line, *column + 1,
                                 cell_format_excerpt(t->names[*column]).chars, j + 1,
                                 cell_format_excerpt(t->names[j]).chars,
                                 cell_format_excerpt(name).chars);
            *column = j;
        }
    return true;
}

/* Whether one contains the other, or they differ in at most two consecutive characters. */
static bool are_names_similar(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b);
    size_t min_length = a_length < b_length ? a_length : b_length, common_length = 0;
    if (min_length < 3)
        return false;
    while (common_length < min_length && a[common_length] == b[common_length])
        common_length++;
    for (size_t suffix_length = 1;
         common_length < min_length && a[a_length - suffix_length] == b[b_length - suffix_length];
         suffix_length++)
        common_length++;
    return a_length + b_length - min_length - common_length <= (min_length > 3 ? 2 : 1) ||
           strstr(a, b) || strstr(b, a);
}

void table_report_missing_column(const table *t, const char *name, const char *purpose,
                                 skua_error *err)
{
    cell_key_buffer buffer;
    const char *key = cell_normalize_name(name, &buffer);
    text list = {0}, hint = {0};
    if (t->columns == 1 && strpbrk(t->names[0], " |"))
        text_printf(&hint, " Separate the columns by commas, semicolons or tabs.");
    for (size_t j = 0, listed_count = 0; j < t->columns; j++) {
        cell_excerpt excerpt = cell_format_excerpt(t->names[j]);
        if (*excerpt.chars && ++listed_count <= MAX_NAMES_LISTED)
            text_printf(&list, "%s`%s`%s", list.length ? ", " : "", excerpt.chars,
                        listed_count == MAX_NAMES_LISTED && j + 1 < t->columns ? ", ..." : "");
        if (!hint.length && !table_is_column_requested(t, j) && are_names_similar(key, t->keys[j]))
            text_printf(&hint, " Did you mean `%s`?", excerpt.chars);
    }
    if (list.failed || hint.failed)
        (void)error_out_of_memory(err);
    else
        error_record(err, SKUA_ERR_DATA,
                     "%s has no column `%s`, %s. Its header, in row %u, has %s.%s", t->records.file,
                     cell_format_excerpt(name).chars, purpose, t->records.items[t->first - 1].line,
                     list.length ? list.chars : "", hint.length ? hint.chars : "");
    text_free(&list);
    text_free(&hint);
}
