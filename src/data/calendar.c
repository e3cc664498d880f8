/* Converts between Gregorian dates and day numbers. */
#include "data/calendar.h"

#include <assert.h>
#include <math.h>

int calendar_get_month_length(int year, int month)
{
    assert(month >= 1 && month <= 12);
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return lengths[month - 1] + (month == 2 && leap);
}

bool calendar_is_valid_date(calendar_date date)
{
    return date.year >= 1 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= calendar_get_month_length(date.year, date.month);
}

double calendar_date_to_days(calendar_date date)
{
    /* Years counted from March put the leap day last. */
    double year = date.year - (date.month <= 2);
    int day_of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    return 365 * year + floor(year / 4) - floor(year / 100) + floor(year / 400) + day_of_year -
           719468;
}

calendar_date calendar_days_to_date(double days)
{
    calendar_date date = {(int)floor(1970 + days / 365.2425) + 1, 1, 1};
    while (calendar_date_to_days(date) > days)
        date.year--;
    date.day += (int)(floor(days) - calendar_date_to_days(date));
    while (date.day > calendar_get_month_length(date.year, date.month))
        date.day -= calendar_get_month_length(date.year, date.month++);
    return date;
}

calendar_date calendar_add_months(calendar_date date, int months)
{
    int index = 12 * date.year + date.month - 1 + months;
    date.year = (int)floor(index / 12.0);
    date.month = index - 12 * date.year + 1;
    int length = calendar_get_month_length(date.year, date.month);
    date.day = date.day < length ? date.day : length;
    return date;
}
