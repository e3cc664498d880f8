/* The Gregorian calendar, in days since 1970-01-01. */
#pragma once

#include <stdbool.h>

typedef struct {
    int year, month, day;
} calendar_date;

int calendar_get_month_length(int year, int month);
bool calendar_is_valid_date(calendar_date date); /* from year 1 */
double calendar_date_to_days(calendar_date date);
calendar_date calendar_days_to_date(double days); /* for years 1 to 9999 */

/* The same day of the month, or the last if that month is shorter. */
calendar_date calendar_add_months(calendar_date date, int months);
