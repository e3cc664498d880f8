/* Parses dates in common formats, and detects a column's field order. */
#pragma once

#include "data/calendar.h"
#include "data/dialect.h"
#include "data/records.h"

/* Gives days since 1970-01-01. A two-digit year falls from 20 years before `reference_year` to 79
 * after. */
MUST_CHECK bool date_parse(const char *cell, date_order order, int reference_year, double *days);

/* Whether it parses in some date_order. */
bool date_is_plausible(const char *cell);

/* Finds the one order that parses every cell and makes the column monotone. `reference` is a date
 * close to the first. Overwrites days[c->rows]. */
MUST_CHECK bool dates_detect_order(const cell_column *c, calendar_date reference,
                                   date_order *detected, double *days, skua_error *err);

/* Fills days[c->rows]. */
MUST_CHECK bool dates_read(const cell_column *c, date_order order, int reference_year, double *days,
                           skua_error *err);
