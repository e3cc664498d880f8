/* Days and weeks have fixed lengths. Months and years are interpolated between calendar dates. */
#include "lang/clock.h"

#include <math.h>

calendar_date clock_get_origin(const ir_model *model)
{
    if (model->time_unit == UNIT_NONE)
        return (calendar_date){2000, 1, 1};
    return (calendar_date){model->origin[0], model->origin[1], model->origin[2]};
}

const char *clock_get_name_of_unit(ir_time_unit unit)
{
    static const char *const names[] = {[UNIT_NONE] = "time units",
                                        [UNIT_DAYS] = "days",
                                        [UNIT_WEEKS] = "weeks",
                                        [UNIT_MONTHS] = "months",
                                        [UNIT_YEARS] = "years"};
    return names[unit];
}

const char *clock_get_unit_name(const ir_model *model)
{
    return clock_get_name_of_unit(model->time_unit);
}

static bool has_fixed_length(const ir_model *model)
{
    return model->time_unit != UNIT_MONTHS && model->time_unit != UNIT_YEARS;
}

static double get_mean_unit_days(const ir_model *model)
{
    static const double days[] = {[UNIT_NONE] = 1,
                                  [UNIT_DAYS] = 1,
                                  [UNIT_WEEKS] = 7,
                                  [UNIT_MONTHS] = 365.2425 / 12,
                                  [UNIT_YEARS] = 365.2425};
    return days[model->time_unit];
}

static double integer_time_to_days(const ir_model *model, double time)
{
    int months = (int)time * (model->time_unit == UNIT_YEARS ? 12 : 1);
    return calendar_date_to_days(calendar_add_months(clock_get_origin(model), months));
}

double clock_days_to_time(const ir_model *model, double days_since_1970)
{
    double time = (days_since_1970 - calendar_date_to_days(clock_get_origin(model))) /
                  get_mean_unit_days(model);
    if (has_fixed_length(model))
        return time;
    double integer_time = floor(time) + 1;
    while (integer_time_to_days(model, integer_time) > days_since_1970)
        integer_time--;
    double from = integer_time_to_days(model, integer_time),
           to = integer_time_to_days(model, integer_time + 1);
    return integer_time + (days_since_1970 - from) / (to - from);
}

double clock_time_to_days(const ir_model *model, double time)
{
    if (has_fixed_length(model) || !(fabs(time) < 1e6))
        return calendar_date_to_days(clock_get_origin(model)) + time * get_mean_unit_days(model);
    double integer_time = floor(time);
    double from = integer_time_to_days(model, integer_time),
           to = integer_time_to_days(model, integer_time + 1);
    return from + (time - integer_time) * (to - from);
}
