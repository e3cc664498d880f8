/* Splits a cell into numbers, month names and a time of day, then assigns the numbers to fields. */
#include "data/date.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

typedef struct {
    int value, digits;
} date_field;

typedef struct {
    date_field numbers[3];
    int count;
    int named_month; /* from 1, or 0 */
    char period;     /* 'W' or 'Q' before `period_number`, or 0 */
    int period_number;
    double day_fraction;
} date_parts;

static date_field read_field(const char **cursor)
{
    date_field f = {0};
    for (; **cursor >= '0' && **cursor <= '9' && f.digits < 9; ++*cursor, f.digits++)
        f.value = 10 * f.value + (**cursor - '0');
    return f;
}

/* Returns the 1-based index of the entry that `word` abbreviates to 3 or more letters, or 0. */
static int find_word(const char *word, size_t length, const char *const *list)
{
    for (int i = 0; length >= 3 && list[i]; i++)
        if (!strncasecmp(word, list[i], length))
            return i + 1;
    return 0;
}

static bool parse_time_zone(const char *cursor, double *minutes)
{
    cursor += strspn(cursor, " ");
    if (!*cursor || !strcasecmp(cursor, "Z") || !strcasecmp(cursor, "UTC") ||
        !strcasecmp(cursor, "GMT"))
        return true;
    if (*cursor != '+' && *cursor != '-')
        return false;
    int sign = *cursor++ == '-' ? -1 : 1;
    date_field hours = read_field(&cursor), rest = {0};
    if (hours.digits == 4) {
        rest.value = hours.value % 100;
        hours.value /= 100;
    } else if (*cursor == ':') {
        cursor++;
        rest = read_field(&cursor);
    }
    if (*cursor || !hours.digits || hours.value > 14 || rest.value > 59)
        return false;
    *minutes -= sign * (60 * hours.value + rest.value);
    return true;
}

/* H:MM[:SS[.fff]] [AM|PM] [zone], to the end of the cell. */
static bool parse_time_of_day(const char *cursor, double *day_fraction)
{
    int hour = read_field(&cursor).value;
    cursor++;
    date_field minute = read_field(&cursor);
    double seconds = 0;
    if (*cursor == ':') {
        cursor++;
        seconds = read_field(&cursor).value;
        if (*cursor == '.') {
            cursor++;
            date_field fraction = read_field(&cursor);
            seconds += fraction.value / pow(10, fraction.digits);
        }
    }
    cursor += strspn(cursor, " ");
    bool pm = !strncasecmp(cursor, "PM", 2);
    if (pm || !strncasecmp(cursor, "AM", 2)) {
        if (hour < 1 || hour > 12)
            return false;
        hour = hour % 12 + 12 * pm;
        cursor += 2;
    }
    double minutes = 60.0 * hour + minute.value + seconds / 60;
    if (minute.digits != 2 || minute.value > 59 || seconds >= 61 || minutes > 1440 ||
        !parse_time_zone(cursor, &minutes))
        return false;
    *day_fraction = minutes / 1440;
    return true;
}

static bool read_word(const char **cursor, date_parts *parts)
{
    static const char *const months[] = {"January",  "February", "March",  "April",     "May",
                                         "June",     "July",     "August", "September", "October",
                                         "November", "December", NULL};
    static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                           "Friday", "Saturday", "Sunday",    NULL};
    const char *word = *cursor;
    size_t length = strspn(word, LETTERS);
    *cursor += length;
    int month = find_word(word, length, months);
    if (month && !parts->named_month) {
        parts->named_month = month;
        return true;
    }
    if (length == 1 && strchr("WwQq", *word) && !parts->period) {
        parts->period = strchr("Ww", *word) ? 'W' : 'Q';
        parts->period_number = read_field(cursor).value;
        return true;
    }
    bool ordinal = length == 2 && (!strncmp(word, "st", 2) || !strncmp(word, "nd", 2) ||
                                   !strncmp(word, "rd", 2) || !strncmp(word, "th", 2));
    return ordinal || (length == 1 && *word == 'T') || find_word(word, length, weekdays);
}

static bool split_date(const char *cursor, date_parts *parts)
{
    *parts = (date_parts){0};
    if (*cursor == '-')
        return false;
    while (*(cursor += strspn(cursor, " -/.,"))) {
        size_t digits = strspn(cursor, DIGITS);
        if (!digits) {
            if (!read_word(&cursor, parts))
                return false;
        } else if (cursor[digits] == ':') {
            return parse_time_of_day(cursor, &parts->day_fraction);
        } else if (parts->count == 3) {
            return false;
        } else {
            parts->numbers[parts->count++] = read_field(&cursor);
        }
    }
    return true;
}

/* Assigns the parsed numbers to fields by `order`. The day defaults to 1. */
static bool assign_fields(const date_parts *parts, date_order order, date_field *year,
                          date_field *month, date_field *day)
{
    const date_field *n = parts->numbers;
    bool year_first = n[0].digits == 4 || (order == YEAR_FIRST && parts->count == 3);
    *day = (date_field){1, 1};
    *month = (date_field){parts->named_month, 1};
    if (parts->named_month) {
        if (parts->count == 2)
            *day = n[year_first];
        *year = n[parts->count == 2 && !year_first];
        return parts->count == 1 || parts->count == 2;
    }
    if (parts->count == 1 && n[0].digits == 8) {
        *year = (date_field){n[0].value / 10000, 4};
        month->value = n[0].value / 100 % 100;
        day->value = n[0].value % 100;
        return true;
    }
    if (parts->count == 2) {
        *year = n[!year_first];
        *month = n[year_first];
        return year->digits == 4;
    }
    *year = n[year_first ? 0 : 2];
    *month = n[year_first || order != MONTH_FIRST];
    *day = n[year_first ? 2 : order == MONTH_FIRST];
    return parts->count == 3;
}

/* An ISO week maps to its Monday, and a quarter to its first day. */
static bool get_period_start(const date_parts *parts, double *days)
{
    int year = parts->numbers[0].value, number = parts->period_number;
    if (parts->count != 1 || parts->numbers[0].digits != 4 || parts->named_month || number < 1)
        return false;
    if (parts->period == 'Q') {
        *days = calendar_date_to_days((calendar_date){year, number <= 4 ? 3 * number - 2 : 1, 1});
        return number <= 4;
    }
    /* Week 1 contains 4 January, and 1970-01-05 was a Monday. */
    *days =
        4 + 7 * (floor((calendar_date_to_days((calendar_date){year, 1, 4}) - 4) / 7) + number - 1);
    return *days + 3 < calendar_date_to_days((calendar_date){year + 1, 1, 1});
}

bool date_parse(const char *cell, date_order order, int reference_year, double *days)
{
    date_parts parts;
    date_field year, month, day;
    if (!split_date(cell, &parts))
        return false;
    if (parts.period)
        return get_period_start(&parts, days);
    if (!assign_fields(&parts, order, &year, &month, &day) ||
        (year.digits != 2 && year.digits != 4))
        return false;
    if (year.digits == 2)
        year.value += 100 * (int)ceil((reference_year - 20 - year.value) / 100.0);
    calendar_date date = {year.value, month.value, day.value};
    if (month.digits > 2 || day.digits > 2 || !calendar_is_valid_date(date))
        return false;
    *days = calendar_date_to_days(date) + parts.day_fraction;
    return true;
}

bool date_is_plausible(const char *cell)
{
    double days;
    for (date_order order = 0; order < DATE_ORDER_COUNT; order++)
        if (date_parse(cell, order, 2000, &days))
            return true;
    return false;
}
