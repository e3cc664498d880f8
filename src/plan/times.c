/* The times of a simulation:  LIST = ITEM {"," ITEM},  ITEM = TIME [":" TIME [":" STEP]]. */
#include <math.h>
#include <string.h>

#include "base/advice.h"
#include "data/cell.h"
#include "data/date.h"
#include "lang/clock.h"
#include "plan/series.h"

static bool read_time(time_series *s, const ir_model *model, const char *token, double *time)
{
    if (cell_parse_number(token, '.', time))
        return true;
    if (model->time_unit == UNIT_NONE || strspn(token, "0123456789") != 4 ||
        !date_parse(token, YEAR_FIRST, model->origin[0], time))
        return false;
    s->has_dates = true;
    *time = clock_days_to_time(model, *time);
    return true;
}

static char *split_token(char **rest, const char *separator)
{
    char *token = strsep(rest, separator);
    token += strspn(token, " ");
    for (size_t length = strlen(token); length && token[length - 1] == ' ';)
        token[--length] = '\0';
    return token;
}

static bool add_range(time_series *s, const ir_model *model, char *item, arena *memory,
                      skua_error *err)
{
    cell_excerpt excerpt = cell_format_excerpt(item);
    double from, increment = 1;
    bool ok = read_time(s, model, split_token(&item, ":"), &from);
    double to = ok ? from : 0;
    ok = ok && (!item || read_time(s, model, split_token(&item, ":"), &to));
    ok = ok && (!item || cell_parse_number(split_token(&item, ":"), '.', &increment));
    if (!ok || item || increment <= 0 || to < from)
        return error_set(
            err, SKUA_ERR_ARGUMENT,
            OPTION("times") ": cannot read `%s`. Write FROM:TO, FROM:TO:STEP or a list, such as "
                            "1:60, 0:10:0.5 or 1,2,5. Dates (YYYY-MM-DD) need a `time` line in the "
                            "model.",
            excerpt.chars);
    double count = floor((to - from) / increment * (1 + 1e-10)) + 1;
    if (!(count <= (double)(DATA_MAX_ROWS - s->rows)))
        return error_set(err, SKUA_ERR_ARGUMENT, OPTION("times") ": more than the limit of %d rows",
                         DATA_MAX_ROWS);
    /* Dividing gives 0.3 where 3 * 0.1 does not. */
    double per_unit = round(1 / increment);
    bool divides = 1 / per_unit == increment;
    for (size_t i = 0; i < (size_t)count; i++) {
        double time = from + (divides ? (double)i / per_unit : (double)i * increment);
        if (s->rows && time <= s->times[s->rows - 1])
            return error_set(err, SKUA_ERR_ARGUMENT,
                             OPTION("times") ": the times must increase, at `%s`", excerpt.chars);
        s->times = arena_grow(memory, s->times, s->rows, sizeof *s->times);
        if (!s->times)
            return error_out_of_memory(err);
        s->times[s->rows++] = time;
    }
    return true;
}

bool series_from_times(time_series *s, const ir_model *model, const char *specification,
                       arena *memory, skua_error *err)
{
    char *rest = arena_printf(memory, "%s", specification);
    if (!rest)
        return error_out_of_memory(err);
    while (rest)
        if (!add_range(s, model, split_token(&rest, ","), memory, err))
            return false;
    return true;
}
