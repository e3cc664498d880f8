/* The time column is the one requested, else `time`, else the first. A column of dates takes
 * precedence over a numeric column that disagrees with it. */
#include "plan/time_column.h"

#include <math.h>
#include <string.h>

#include "base/advice.h"
#include "data/cell.h"
#include "data/date.h"
#include "lang/clock.h"

enum { MAX_SAMPLE_ROWS = 100 };
static const double TIME_TOLERANCE = 0.05;   /* of the mean gap: times in files are often rounded */
static const double MAX_GAP_MISMATCH = 0.25; /* admits rounding, and no other unit */

static const char *const time_names[] = {"date",  "t",      "day",  "days",  "week", "weeks",
                                         "month", "months", "year", "years", NULL};

static bool is_one_of(const char *key, const char *const *list)
{
    while (*list && strcmp(*list, key) != 0)
        list++;
    return *list;
}

static bool is_model_column(const table *t, size_t column, const ir_slot *slots, size_t count)
{
    cell_key_buffer buffer;
    for (size_t i = 0; i < count; i++)
        if (!strcmp(t->keys[column], cell_normalize_name(slots[i].name, &buffer)))
            return true;
    return false;
}

/* As R, readr and pandas name them on reading a file that had them. */
static bool is_row_name_column(const table *t, size_t column)
{
    const char *name = t->names[column];
    if (!*name || !strcmp(name, "...1") || !strcmp(name, "Unnamed: 0"))
        return true;
    if (strcmp(name, "X") != 0 || t->columns < 3)
        return false;
    cell_column c = table_get_column(t, column);
    double number;
    for (size_t row = 0; row < t->rows; row++)
        if (!cell_parse_number(column_get_cell(&c, row), '.', &number) || number != (double)row + 1)
            return false;
    return true;
}

static bool starts_with_time(const table *t, size_t column)
{
    const char *cell = records_get_cell(&t->records, t->first, column);
    return cell_is_number(cell) || date_is_plausible(cell);
}

/* The first column, unless it cannot be the time: then the only one that is named like a time. */
static bool find_default_time_column(const table *t, const ir_model *model, size_t *column,
                                     skua_error *err)
{
    size_t first = t->columns > 1 && is_row_name_column(t, 0);
    bool observed = is_model_column(t, first, model->columns, model->column_count);
    bool covariate = is_model_column(t, first, model->covariates, model->covariate_count);
    *column = first;
    if (!observed &&
        (is_one_of(t->keys[first], time_names) || (!covariate && starts_with_time(t, first))))
        return true;
    size_t candidate_count = 0;
    for (size_t j = first + 1; j < t->columns && candidate_count < 2; j++)
        if (is_one_of(t->keys[j], time_names) &&
            !is_model_column(t, j, model->columns, model->column_count)) {
            *column = j;
            candidate_count++;
        }
    if (candidate_count == 1)
        return true;
    *column = observed || covariate ? 0 : first;
    if (!candidate_count && (first || !(observed || covariate)))
        return true;
    return error_set(err, SKUA_ERR_DATA,
                     "%s has no column named `time`, and its first column, `%s`, %s. Name the "
                     "column of times `time`, or choose it with " OPTION("time") ".",
                     t->records.file, cell_format_excerpt(t->names[first]).chars,
                     observed    ? "is observed by the model"
                     : covariate ? "is a covariate"
                                 : "does not contain times");
}

/* 20200106 is a number too, so such a column is dates only if all of it is, in likely years. */
bool time_column_has_dates(const cell_column *c)
{
    if (!cell_is_number(column_get_cell(c, 0)))
        return date_is_plausible(column_get_cell(c, 0));
    for (size_t row = 0; row < c->rows; row++) {
        const char *cell = column_get_cell(c, row);
        if (strlen(cell) != 8 || strspn(cell, "0123456789") != 8 || strcmp(cell, "1500") < 0 ||
            strcmp(cell, "2200") > 0 || !date_is_plausible(cell))
            return false;
    }
    return true;
}

/* Whether the column is dates that distinguish the rows, unlike a publication date. A few
 * bad cells do not disqualify it: they are errors to report, not a reason to choose another column.
 */
static bool is_date_index(const table *t, const ir_model *model, size_t column)
{
    if (is_model_column(t, column, model->columns, model->column_count) ||
        is_model_column(t, column, model->covariates, model->covariate_count))
        return false;
    cell_column c = table_get_column(t, column);
    size_t sample_size = t->rows < MAX_SAMPLE_ROWS ? t->rows : MAX_SAMPLE_ROWS, date_count = 0;
    bool all_dates = time_column_has_dates(&c);
    for (size_t row = 0; row < sample_size; row++) {
        const char *cell = column_get_cell(&c, row);
        date_count += (all_dates || !cell_is_number(cell)) && date_is_plausible(cell) &&
                      (!row || strcmp(cell, column_get_cell(&c, row - 1)) != 0);
    }
    return 4 * date_count >= 3 * sample_size;
}

/* Fills times[t->rows] with model times in the table's order. Returns false if it is not times. */
static bool try_read_times(const table *t, const ir_model *model, size_t column, double *times)
{
    cell_column c = table_get_column(t, column);
    if (!time_column_has_dates(&c))
        return table_read_numbers(t, column, false, (string_list){0}, times, NULL);
    date_order order;
    if (!model->time_unit ||
        !dates_detect_order(&c, clock_get_origin(model), &order, times, NULL) ||
        !dates_read(&c, order, model->origin[0], times, NULL))
        return false;
    for (size_t row = 0; row < t->rows; row++)
        times[row] = clock_days_to_time(model, times[row]);
    return true;
}

typedef enum { TIMES_UNREADABLE, TIMES_EQUAL, TIMES_SHIFTED, TIMES_DIFFERENT } time_agreement;

/* `workspace` has 2 * t->rows elements. */
static time_agreement compare_times(const table *t, const ir_model *model, size_t first_column,
                                    size_t second_column, double *workspace)
{
    double *a = workspace, *b = workspace + t->rows;
    if (!try_read_times(t, model, first_column, a) || !try_read_times(t, model, second_column, b))
        return TIMES_UNREADABLE;
    double tolerance = TIME_TOLERANCE * fabs(b[t->rows - 1] - b[0]) / (double)t->rows;
    time_agreement agreement = TIMES_EQUAL;
    for (size_t row = 0; row < t->rows; row++) {
        if (row && !(fabs((a[row] - a[row - 1]) - (b[row] - b[row - 1])) <=
                     MAX_GAP_MISMATCH * fabs(b[row] - b[row - 1])))
            return TIMES_DIFFERENT;
        if (!(fabs(a[row] - b[row]) <= tolerance))
            agreement = TIMES_SHIFTED;
    }
    return agreement;
}

static bool report_ambiguity(const table *t, size_t first_column, size_t second_column,
                             skua_error *err)
{
    const char *first = t->names[first_column], *second = t->names[second_column];
    return error_set(err, SKUA_ERR_DATA,
                     "%s: the columns `%s` and `%s` could both be the time, and they give "
                     "different times. Choose with " OPTION_VALUE("time", "%s") " or " OPTION_VALUE(
                         "time", "%s") ".",
                     t->records.file, cell_format_excerpt(first).chars,
                     cell_format_excerpt(second).chars, cell_format_excerpt(first).chars,
                     cell_format_excerpt(second).chars);
}

/* The column of dates, or TABLE_ABSENT. Of several it is the one named `date`, and otherwise
 * `second` is set to another. */
static size_t find_date_index(const table *t, const ir_model *model, size_t *second)
{
    size_t first = *second = TABLE_ABSENT;
    for (size_t j = 0; model->time_unit && j < t->columns; j++) {
        if (!*t->names[j] || !is_date_index(t, model, j))
            continue;
        if (!strcmp(t->keys[j], "date")) {
            *second = TABLE_ABSENT;
            return j;
        }
        *(first == TABLE_ABSENT ? &first : second) = j;
    }
    return first;
}

/* Numbers count the model's unit, so a column named for another unit would be misread. */
static bool check_unit(const table *t, const ir_model *model, size_t column, skua_error *err)
{
    static const char *const unit_names[][5] = {[UNIT_DAYS] = {"day", "days"},
                                                [UNIT_WEEKS] = {"week", "weeks", "wk", "epiweek"},
                                                [UNIT_MONTHS] = {"month", "months"},
                                                [UNIT_YEARS] = {"years"}};
    for (ir_time_unit unit = UNIT_DAYS; model->time_unit && unit <= UNIT_YEARS; unit++)
        if (unit != model->time_unit && is_one_of(t->keys[column], unit_names[unit]))
            return error_set(err, SKUA_ERR_DATA,
                             "%s: the time column is named `%s`, but the model's `time` line makes "
                             "its numbers count %s. Change that line or add a column of dates; if "
                             "they do count %s, confirm it with " OPTION_VALUE("time", "%s") ".",
                             t->records.file, cell_format_excerpt(t->names[column]).chars,
                             clock_get_unit_name(model), clock_get_unit_name(model),
                             cell_format_excerpt(t->names[column]).chars);
    return true;
}

static bool is_strictly_monotone(const double *times, size_t count)
{
    for (size_t row = 1; row < count; row++)
        if (!((times[row] - times[row - 1]) * (times[1] - times[0]) > 0))
            return false;
    return true;
}

/* An identifier in the first column must not hide the spacing of the real times. */
static bool check_not_identifier(const table *t, const ir_model *model, size_t column,
                                 double *workspace, skua_error *err)
{
    static const char *const identifiers[] = {"id",  "index", "idx", "row",    "obs",    "no",
                                              "num", "n",     "x",   "record", "sample", NULL};
    for (size_t j = 0; is_one_of(t->keys[column], identifiers) && j < t->columns; j++) {
        if (!is_one_of(t->keys[j], time_names) ||
            is_model_column(t, j, model->columns, model->column_count))
            continue;
        if (try_read_times(t, model, j, workspace) && is_strictly_monotone(workspace, t->rows) &&
            compare_times(t, model, column, j, workspace) == TIMES_DIFFERENT)
            return report_ambiguity(t, column, j, err);
    }
    return true;
}

/* Dates fix the unit and the origin, whereas a week number, a year or an id only might. */
static bool prefer_dates(const table *t, const ir_model *model, bool is_named_time, size_t *column,
                         skua_error *err)
{
    cell_column c = table_get_column(t, *column);
    if (time_column_has_dates(&c))
        return true;
    double *workspace = ARENA_NEW(t->memory, double, 2 * t->rows);
    if (!workspace)
        return error_out_of_memory(err);
    size_t second, dates = find_date_index(t, model, &second);
    if (dates == TABLE_ABSENT || dates == *column)
        return check_unit(t, model, *column, err) &&
               check_not_identifier(t, model, *column, workspace, err);
    time_agreement agreement = compare_times(t, model, *column, dates, workspace);
    if (is_named_time)
        return agreement != TIMES_DIFFERENT || report_ambiguity(t, *column, dates, err);
    if (agreement == TIMES_EQUAL ||
        (second != TABLE_ABSENT &&
         compare_times(t, model, *column, second, workspace) == TIMES_EQUAL))
        return true;
    *column = dates;
    return second == TABLE_ABSENT ||
           compare_times(t, model, dates, second, workspace) == TIMES_EQUAL ||
           report_ambiguity(t, dates, second, err);
}

bool time_column_find(const table *t, const ir_model *model, time_choice choice, bool skip_guards,
                      size_t *column, skua_error *err)
{
    *column = TABLE_ABSENT;
    if (choice.name && !table_find_column(t, choice.name, column, err))
        return false;
    if (*column != TABLE_ABSENT)
        return true;
    if (choice.required) {
        table_report_missing_column(t, choice.name, "which " OPTION("time") " names", err);
        return false;
    }
    if (!table_find_column(t, "time", column, err))
        return false;
    bool is_named_time = *column != TABLE_ABSENT;
    if (is_named_time || find_default_time_column(t, model, column, NULL))
        return skip_guards || prefer_dates(t, model, is_named_time, column, err);
    size_t second;
    *column = find_date_index(t, model, &second);
    return (*column != TABLE_ABSENT && second == TABLE_ABSENT) ||
           find_default_time_column(t, model, column, err);
}
