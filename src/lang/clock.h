/* Converts between dates and the times of a model that has a time unit. */
#pragma once

#include "data/calendar.h"
#include "ir/ir.h"

calendar_date clock_get_origin(const ir_model *model);
const char *clock_get_unit_name(const ir_model *model);
const char *clock_get_name_of_unit(ir_time_unit unit); /* "weeks" */

/* Months and years are the calendar's, so the origin's day of each month is an integer time. */
double clock_days_to_time(const ir_model *model, double days_since_1970);
double clock_time_to_days(const ir_model *model, double time);
