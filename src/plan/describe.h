/* Formats a plan and its times for the user. */
#pragma once

#include "base/text.h"
#include "plan/plan.h"

/* Appends complete lines: the rows, the steps, and the columns used and unused. */
void plan_describe(const ir_model *model, const plan *p, text *out);

/* For a model with a time unit: the days from 1970-01-01 to a time. */
double plan_time_to_days(const ir_model *model, double time);

typedef struct {
    char chars[40];
} plan_label;

/* A time in the data's format: a number or, with `as_date` (pass the plan's has_dates),
 * 2020-01-06 or 2020-01-06 12:30:00. It is a safe CSV cell. */
plan_label plan_format_time(const ir_model *model, bool as_date, double time);
