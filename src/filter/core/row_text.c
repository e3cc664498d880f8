/* Formats the location and the cells of a data row. */
#include "filter/core/row_text.h"

#include <math.h>

#include "plan/describe.h"

void describe_data_row(const ssm *s, size_t row, const char *prefix, text *out)
{
    const plan *p = s->plan;
    plan_label time = plan_format_time(s->model, p->has_dates, p->rows[row].time);
    if (p->data_file && p->rows[row].line)
        text_printf(out, "%s at %s, row %zu (time %s)", prefix, p->data_file, p->rows[row].line,
                    time.chars);
    else
        text_printf(out, "%s at time %s", prefix, time.chars);
}

bool describe_data_cell(const ssm *s, size_t row, size_t column, text *out)
{
    double value = s->plan->observations[row * s->model->column_count + column];
    if (!isnan(value))
        text_printf(out, "\n  `%s` is %.10g", s->model->columns[column].name, value);
    return !isnan(value);
}
