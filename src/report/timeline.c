/* A long series is cut into bins of successive rows, and a band is drawn as its envelope over each:
 * all that a screen could show of it. */
#include <gsl/gsl_math.h>
#include <math.h>
#include <stdlib.h>

#include "plan/describe.h"
#include "report/charts.h"
#include "report/numbers.h"

enum {
    MAX_COLUMNS = 12,
    MAX_STATES = 24,
    MAX_BINS = 600,
    BAND_POINTS = 16000, /* in all the page's bands */
    DATA_POINTS = 60000
};

typedef struct {
    const ir_model *model;
    const plan *plan;
    size_t rows, per_bin, bins, data_stride;
    double *scratch; /* rows */
} timeline;

static size_t get_bin_end(const timeline *t, size_t bin)
{
    return GSL_MIN((bin + 1) * t->per_bin, t->rows);
}

/* Dates become days since 1970. */
static json_t *encode_times(const timeline *t, size_t step, bool is_centered)
{
    json_t *times = json_array();
    for (size_t first = 0; first < t->rows; first += step) {
        size_t last = is_centered ? GSL_MIN(first + step, t->rows) - 1 : first;
        double time = (t->plan->rows[first].time + t->plan->rows[last].time) / 2;
        times = document_append(
            times,
            chart_encode_number(t->plan->has_dates ? plan_time_to_days(t->model, time) : time));
    }
    return times;
}

static double compute_envelope(const timeline *t, const band *bands, size_t stride, size_t bin,
                               size_t q)
{
    double low = NAN, high = NAN, sum = 0, known = 0;
    for (size_t row = bin * t->per_bin; row < get_bin_end(t, bin); row++) {
        double value = bands[row * stride].quantile[q];
        if (isnan(value))
            continue;
        low = fmin(low, value);
        high = fmax(high, value);
        sum += value;
        known++;
    }
    return q < BAND_MEDIAN ? low : q > BAND_MEDIAN ? high : sum / known;
}

/* Series `index` of rows x `stride` bands, which may be NULL. */
static json_t *encode_band(const timeline *t, const band *bands, size_t index, size_t stride)
{
    if (!bands)
        return json_null();
    json_t *quantiles = json_array();
    for (size_t q = 0; q < BAND_QUANTILES; q++) {
        for (size_t bin = 0; bin < t->bins; bin++)
            t->scratch[bin] = compute_envelope(t, bands + index, stride, bin, q);
        quantiles = document_append(quantiles, chart_encode_numbers(t->scratch, t->bins, 1));
    }
    return quantiles;
}

/* How many of the observed cells lie in the bands' 95% intervals, and how many there are. */
static json_t *encode_coverage(const timeline *t, const band *bands, size_t column)
{
    size_t columns = t->model->column_count;
    json_int_t inside = 0, all = 0;
    for (size_t cell = column; bands && cell < t->rows * columns; cell += columns) {
        double y = t->plan->observations[cell];
        all += isnan(y + bands[cell].quantile[BAND_MEDIAN]) ? 0 : 1;
        inside += y >= bands[cell].quantile[BAND_LOW] && y <= bands[cell].quantile[BAND_HIGH];
    }
    return json_pack("[II]", inside, all);
}

static json_t *encode_column(const timeline *t, const series_summary *s, size_t column)
{
    size_t columns = t->model->column_count,
           shown = (t->rows + t->data_stride - 1) / t->data_stride;
    json_t *object = json_pack(
        "{s:s,s:o,s:o}", "name", t->model->columns[column].name, "observed",
        chart_encode_numbers(t->plan->observations + column, shown, columns * t->data_stride),
        "coverage", encode_coverage(t, s->replicates[FROM_PREVIOUS], column));
    for (replicate_source from = 0; from < FROM_COUNT; from++)
        object = document_set(object, replicates_get_source_name(from),
                              encode_band(t, s->replicates[from], column, columns));
    return object;
}

/* The times at which the median filter keeps the fewest particles, worst first. */
static json_t *encode_hardest_rows(const timeline *t, const band *row_ess)
{
    enum { MAX_LISTED_ROWS = 3 };
    json_t *list = json_array();
    for (size_t row = 0; row_ess && row < t->rows; row++)
        t->scratch[row] = t->plan->rows[row].observes ? row_ess[row].quantile[BAND_MEDIAN] : NAN;
    for (size_t k = 0; row_ess && k < MAX_LISTED_ROWS; k++) {
        size_t worst = 0;
        for (size_t row = 0; row < t->rows; row++)
            worst = isnan(t->scratch[worst]) || t->scratch[row] < t->scratch[worst] ? row : worst;
        if (isnan(t->scratch[worst]))
            break;
        plan_label time = plan_format_time(t->model, t->plan->has_dates, t->plan->rows[worst].time);
        list = document_append(list, json_string(time.chars));
        t->scratch[worst] = NAN;
    }
    return list;
}

/* The data's own name for its time column, if it has one in UTF-8. */
static json_t *encode_time_label(const plan *p)
{
    json_t *name = p->time_column && *p->time_column ? json_string(p->time_column) : NULL;
    return name ? name : json_string("time");
}

json_t *chart_build_timeline(const posterior *p, const series_summary *s, size_t fits,
                             skua_error *err)
{
    static const char *const units[] = {"", "days", "weeks", "months", "years"};
    timeline t = {.model = ssm_get_model(p->model), .plan = ssm_get_plan(p->model)};
    size_t column_count = GSL_MIN(t.model->column_count, MAX_COLUMNS);
    size_t state_count = s->states ? GSL_MIN(t.model->state_count, MAX_STATES) : 0;
    size_t bins =
        GSL_MIN(BAND_POINTS / (fits * (FROM_COUNT * column_count + state_count + 1)) + 1, MAX_BINS);
    t.rows = t.plan->row_count;
    t.per_bin = (t.rows + bins - 1) / bins;
    t.bins = (t.rows + t.per_bin - 1) / t.per_bin;
    t.data_stride = t.rows * (column_count + 1) * fits / DATA_POINTS + 1;
    t.scratch = calloc(t.rows, sizeof *t.scratch);

    json_t *chart = NULL;
    if (t.scratch) {
        json_t *columns = json_array(), *states = json_array();
        for (size_t c = 0; c < column_count; c++)
            columns = document_append(columns, encode_column(&t, s, c));
        for (size_t i = 0; i < state_count; i++)
            states = document_append(
                states, json_pack("{s:s,s:o}", "name", t.model->states[i].name, "band",
                                  encode_band(&t, s->states, i, t.model->state_count)));
        chart = json_pack(
            "{s:b,s:o,s:s,s:o,s:I,s:o,s:I,s:o,s:I,s:o,s:I,s:o,s:o}", "dates", t.plan->has_dates,
            "label", encode_time_label(t.plan), "unit", units[t.model->time_unit], "times",
            encode_times(&t, t.data_stride, false), "dataStride", (json_int_t)t.data_stride, "bins",
            encode_times(&t, t.per_bin, true), "rowsPerBin", (json_int_t)t.per_bin, "columns",
            columns, "columnCount", (json_int_t)t.model->column_count, "states", states,
            "stateCount", (json_int_t)t.model->state_count, "rowEss",
            encode_band(&t, s->row_ess, 0, 1), "hardestRows", encode_hardest_rows(&t, s->row_ess));
    }
    free(t.scratch);
    if (!chart)
        error_out_of_memory(err);
    return chart;
}
