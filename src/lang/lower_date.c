/* Lowers the `time` declaration and date literals. */
#include "lang/clock.h"
#include "lang/lower.h"

static bool unpack_date(lowering *l, const ast_node *n, calendar_date *date)
{
    int packed = (int)n->number;
    calendar_date d = {packed / 10000, packed / 100 % 100, packed % 100};
    bool is_valid = calendar_is_valid_date(d);
    if (is_valid)
        *date = d;
    else
        diagnostics_add_error(l->d, n->span, "there is no such date; write it as year-month-day");
    return is_valid;
}

void lower_time_unit(lowering *l, const statement *s)
{

    for (ir_time_unit unit = UNIT_DAYS; unit <= UNIT_YEARS; unit++)
        if (is_plain_name(s->target, clock_get_name_of_unit(unit)))
            l->model->time_unit = unit;
    if (!l->model->time_unit) {
        diagnostics_add_error(l->d, s->target->span,
                              "the unit of time must be days, weeks, months or years");
        l->model->time_unit = UNIT_DAYS;
    }
    calendar_date origin = {1, 1, 1};
    unpack_date(l, s->value, &origin);
    l->model->origin[0] = origin.year;
    l->model->origin[1] = origin.month;
    l->model->origin[2] = origin.day;
}

bool lower_date(lowering *l, const ast_node *n, double *time)
{
    if (!l->model->time_unit) {
        diagnostics_add_error(
            l->d, n->span,
            "a date needs a line such as `time days since 2020-01-01`; for a subtraction, "
            "put spaces around `-`");
        return false;
    }
    calendar_date date;
    if (!unpack_date(l, n, &date))
        return false;
    *time = clock_days_to_time(l->model, calendar_date_to_days(date));
    return true;
}
