/* Computes each feature of the data and of every replicate, and the fraction that exceed the data.
 */
#include "analysis/checks.h"

#include <math.h>
#include <stdlib.h>

#include "numeric/sample.h"

static const struct checks_config {
    size_t short_series, short_window, long_series, long_window;
    double min_prominence;
} CONFIG = {
    .short_series = 12,     /* observations, from which the series is smoothed */
    .short_window = 3,      /* rows */
    .long_series = 30,      /* observations */
    .long_window = 5,       /* rows */
    .min_prominence = 0.25, /* as a fraction of the range of the smoothed series */
};

static const char *const CHECK_NAMES[CHECK_COUNT][2] = {
    {"total", "total"},
    {"peak", "height of the peak"},
    {"peak_time", "time of the peak"},
    {"zeros", "number of zeros"},
    {"waves", "number of waves"},
    {"autocorrelation", "lag-1 autocorrelation"},
};

const char *check_get_key(check_kind kind)
{
    return CHECK_NAMES[kind][0];
}

const char *check_get_label(check_kind kind)
{
    return CHECK_NAMES[kind][1];
}

/* A moving sum. Counts are put on the square-root
 * scale, where their variance is constant, so that a small wave after a large one is still
 * detected. */
static size_t smooth_series(const double *values, size_t n, bool is_count, double *smoothed)
{
    size_t width = n >= CONFIG.long_series    ? CONFIG.long_window
                   : n >= CONFIG.short_series ? CONFIG.short_window
                                              : 1;
    for (size_t i = 0; i + width <= n; i++) {
        double sum = 0;
        for (size_t j = 0; j < width; j++)
            sum += values[i + j];
        smoothed[i] = is_count ? sqrt(fmax(sum, 0)) : sum;
    }
    return n - width + 1;
}

/* A wave is a maximum that is separated from any other by a minimum of enough prominence. */
static double count_waves(const double *x, size_t n)
{
    double low = x[0], high = x[0];
    for (size_t i = 1; i < n; i++) {
        low = x[i] < low ? x[i] : low;
        high = x[i] > high ? x[i] : high;
    }
    double prominence = (high - low) * CONFIG.min_prominence, maximum = x[0], minimum = x[0],
           waves = 0;
    enum { UNKNOWN, RISING, FALLING } trend = UNKNOWN;
    for (size_t i = 1; i < n; i++) {
        maximum = x[i] > maximum ? x[i] : maximum;
        minimum = x[i] < minimum ? x[i] : minimum;
        if (trend != RISING && x[i] - minimum > prominence) {
            waves++;
            trend = RISING;
            maximum = x[i];
        } else if (trend != FALLING && maximum - x[i] > prominence) {
            waves += trend == UNKNOWN;
            trend = FALLING;
            minimum = x[i];
        }
    }
    return waves;
}

void checks_measure(const double *times, const double *values, size_t n, bool is_count,
                    double *scratch, double features[CHECK_COUNT])
{
    double total = 0, zeros = 0, squares = 0, products = 0;
    size_t peak = 0;
    for (size_t i = 0; i < n; i++) {
        total += values[i];
        zeros += values[i] == 0;
        peak = values[i] > values[peak] ? i : peak;
    }
    for (size_t k = 0; k < CHECK_COUNT; k++)
        features[k] = NAN;
    if (n == 0 || isnan(total))
        return;
    double mean = total / (double)n;
    for (size_t i = 0; i < n; i++) {
        squares += (values[i] - mean) * (values[i] - mean);
        products += i ? (values[i] - mean) * (values[i - 1] - mean) : 0;
    }
    features[CHECK_TOTAL] = total;
    features[CHECK_PEAK] = values[peak];
    features[CHECK_PEAK_TIME] = times[peak];
    features[CHECK_ZEROS] = is_count ? zeros : NAN;
    features[CHECK_WAVES] = count_waves(scratch, smooth_series(values, n, is_count, scratch));
    /* A flat replicate, as of an outbreak that never starts, counts as uncorrelated. */
    features[CHECK_AUTOCORRELATION] = squares > 0 ? products / squares : 0;
}

/* Measures one column of a rows x columns table. `scratch` holds three times the rows. */
static void measure_column(const ir_model *model, const plan *p, size_t column, const double *table,
                           double *scratch, double *features)
{
    double *times = scratch, *values = times + p->row_count;
    size_t n = 0;
    for (size_t row = 0; row < p->row_count; row++) {
        size_t cell = row * model->column_count + column;
        times[n] = p->rows[row].time;
        values[n] = table[cell];
        n += isnan(p->observations[cell]) ? 0 : 1;
    }
    checks_measure(times, values, n, model->column_uses[column].is_count, values + p->row_count,
                   features);
}

/* `present` holds `count` values. Quantiles are order statistics, so counts and dates stay
 * integers. */
static bool compare_feature(double observed, const double *replicated, size_t count,
                            double *present, stats_workspace *w, predictive_check *c)
{
    size_t n = 0;
    double above = 0;
    for (size_t i = 0; i < count; i++) {
        double value = present[n] = replicated[i * CHECK_COUNT];
        n += isnan(value) ? 0 : 1;
        above += value > observed ? 1 : value == observed ? 0.5 : 0;
    }
    *c = (predictive_check){observed, NAN, NAN, NAN, NAN};
    if (n == 0 || isnan(observed))
        return true;
    if (!sample_sort(present, n, w))
        return false;
    *c = (predictive_check){observed, present[n / 40], present[n / 2], present[n - 1 - n / 40],
                            above / (double)n};
    return true;
}

predictive_check *checks_new(const ir_model *model, const plan *p, const double *replicates,
                             size_t count, skua_error *err)
{
    size_t columns = model->column_count;
    predictive_check *checks = calloc(columns * CHECK_COUNT + 1, sizeof *checks);
    double *features = calloc(count * (CHECK_COUNT + 1) + 3 * p->row_count, sizeof *features);
    stats_workspace w = {0};
    bool ok = checks && features;
    for (size_t column = 0; ok && column < columns; column++) {
        double observed[CHECK_COUNT], *scratch = features + count * CHECK_COUNT;
        measure_column(model, p, column, p->observations, scratch, observed);
        for (size_t i = 0; i < count; i++)
            measure_column(model, p, column, replicates + i * p->row_count * columns, scratch,
                           features + i * CHECK_COUNT);
        for (size_t k = 0; ok && k < CHECK_COUNT; k++)
            ok = compare_feature(observed[k], features + k, count, scratch, &w,
                                 &checks[column * CHECK_COUNT + k]);
    }
    stats_workspace_free(&w);
    free(features);
    if (ok)
        return checks;
    free(checks);
    error_out_of_memory(err);
    return NULL;
}
