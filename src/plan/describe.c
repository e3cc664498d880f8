/* Formats the summary of a plan that `check` prints. */
#include "plan/describe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "data/cell.h"
#include "lang/clock.h"

enum { MAX_NAMES_LISTED = 30, SECONDS_PER_DAY = 86400 };

double plan_time_to_days(const ir_model *model, double time)
{
    return clock_time_to_days(model, time);
}

plan_label plan_format_time(const ir_model *model, bool as_date, double time)
{
    plan_label label;
    double seconds = as_date ? round(clock_time_to_days(model, time) * SECONDS_PER_DAY) : NAN;
    double days = floor(seconds / SECONDS_PER_DAY);
    if (!(days >= calendar_date_to_days((calendar_date){1, 1, 1}) &&
          days <= calendar_date_to_days((calendar_date){9999, 12, 31}))) {
        snprintf(label.chars, sizeof label.chars, "%.32s",
                 cell_format_number(time, INPUT_DIGITS).chars);
        return label;
    }
    calendar_date date = calendar_days_to_date(days);
    int second_of_day = (int)(seconds - days * SECONDS_PER_DAY);
    snprintf(label.chars, sizeof label.chars, "%04d-%02d-%02d %02d:%02d:%02d", date.year,
             date.month, date.day, second_of_day / 3600, second_of_day / 60 % 60,
             second_of_day % 60);
    if (!second_of_day)
        label.chars[strlen("YYYY-MM-DD")] = '\0';
    return label;
}

static void describe_range(const char *prefix, double min, double max, text *out)
{
    cell_excerpt low = cell_format_number(min, SHORT_DIGITS);
    cell_excerpt high = cell_format_number(max, SHORT_DIGITS);
    text_printf(out, "%s%s", prefix, low.chars);
    if (strcmp(low.chars, high.chars) != 0)
        text_printf(out, " to %s", high.chars);
}

static void describe_rows(const ir_model *model, const plan *p, text *out)
{
    text_printf(out, "rows        %zu, from %s to %s", p->row_count,
                plan_format_time(model, p->has_dates, p->rows[0].time).chars,
                plan_format_time(model, p->has_dates, p->rows[p->row_count - 1].time).chars);
    if (p->has_dates)
        describe_range(", which is t = ", p->rows[0].time, p->rows[p->row_count - 1].time, out);
    if (p->time_column && *p->time_column)
        text_printf(out, ", by the column `%s`", p->time_column);
    else if (p->time_column)
        text_printf(out, ", by the unnamed first column");
    text_printf(out, "\n");
    if (!model->has_start)
        text_printf(
            out, "starts at   %s, %s\n", plan_format_time(model, p->has_dates, p->start).chars,
            model->counter_count ? "one gap or window before the first row" : "the first row");
}

static void describe_steps(const ir_model *model, const plan *p, text *out)
{
    if (!p->step_count) {
        text_printf(out, "steps       none\n");
        return;
    }
    double min_count = INFINITY, max = 0, min_dt = INFINITY, max_dt = 0;
    for (size_t row = 0; row < p->row_count; row++) {
        double count = (double)(p->rows[row].end_step - p->rows[row].first_step);
        min_count = count > 0 ? fmin(min_count, count) : min_count;
        max = fmax(max, count);
    }
    for (size_t step = 0; step < p->step_count; step++) {
        min_dt = fmin(min_dt, p->steps[step].dt);
        max_dt = fmax(max_dt, p->steps[step].dt);
    }
    describe_range("steps       ", min_count, max, out);
    describe_range(" per row, of length ", min_dt, max_dt, out);
    text_printf(out, "%s; %zu in all\n",
                model->dynamics == DYNAMICS_EXACT ? ", each simulated event by event" : "",
                p->step_count);
}

static void describe_observed(const ir_model *model, const plan *p, text *out)
{
    for (size_t column = 0; column < model->column_count; column++) {
        const char *header = p->column_headers[column], *name = model->columns[column].name;
        if (!header)
            continue;
        size_t missing = 0;
        for (size_t row = 0; row < p->row_count; row++)
            missing += isnan(p->observations[row * model->column_count + column]) != 0;
        text_printf(out, "column      %s", name);
        if (strcmp(header, name) != 0)
            text_printf(out, ", from the column `%s`", header);
        text_printf(out, ", with %zu value%s and %zu missing\n", p->row_count - missing,
                    p->row_count - missing == 1 ? "" : "s", missing);
    }
}

static void describe_covariates(const ir_model *model, const plan *p, text *out)
{
    for (size_t slot = 0; slot < model->covariate_count; slot++) {
        text_printf(out, "covariate   %s, ", model->covariates[slot].name);
        if (p->covariate_headers[slot])
            text_printf(out, "from the column `%s` of %s\n", p->covariate_headers[slot],
                        p->covariate_files[slot]);
        else
            text_printf(out, "which the model never reads\n");
    }
}

void plan_describe(const ir_model *model, const plan *p, text *out)
{
    describe_rows(model, p, out);
    describe_steps(model, p, out);
    describe_observed(model, p, out);
    describe_covariates(model, p, out);
    for (size_t i = 0; i < p->unused_count && i < MAX_NAMES_LISTED; i++)
        text_printf(out, "%s`%s`", i ? ", " : "unused      ", p->unused_headers[i]);
    if (p->unused_count > MAX_NAMES_LISTED)
        text_printf(out, " and %zu more", p->unused_count - MAX_NAMES_LISTED);
    if (p->unused_count)
        text_printf(out, "\n");
}
