/* Formats the cells of states.csv, paths.csv and predictions. */
#include "api/series_csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/write.h"
#include "store/decimal.h"

void series_csv_append_names(text *out, const ir_slot *slots, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text_append(out, ",", 1);
        csv_append_text(out, slots[i].name);
    }
}

void series_csv_append_numbers(text *out, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char cell[1 + DECIMAL_CAPACITY] = ",NA";
        const char *end =
            isnan(values[i]) ? cell + strlen(cell) : decimal_write(cell + 1, values[i]);
        text_append(out, cell, (size_t)(end - cell));
    }
}

void series_csv_append_origin(text *out, const posterior *p, size_t index)
{
    text_printf(out, ",%zu,%zu", index % p->draw_set->chain_count + 1,
                index / p->draw_set->chain_count * p->draw_set->stride + 1);
}

plan_label *series_csv_format_times(const ssm *model)
{
    const plan *p = ssm_get_plan(model);
    plan_label *times = calloc(p->row_count, sizeof *times);
    for (size_t row = 0; times && row < p->row_count; row++)
        times[row] = plan_format_time(ssm_get_model(model), p->has_dates, p->rows[row].time);
    return times;
}

void series_csv_append_band(text *out, const plan_label *time, const char *name, const band *b)
{
    text_printf(out, "%s,", time->chars);
    csv_append_text(out, name);
    series_csv_append_numbers(out, (double[]){b->mean, b->sd}, 2);
    series_csv_append_numbers(out, b->quantile, BAND_QUANTILES);
    text_append(out, "\n", 1);
}
