/* An increasing trend is insufficient, since early epidemic counts also increase. A running total
 * lacks the independent noise of separate counts: it is smoother than Poisson variation allows, or
 * it falls far less often than the noise in its changes implies. */
#include "data/running_total.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_fit.h>
#include <math.h>
#include <string.h>

/* tests/data/guard_rates.py measures what these thresholds reject and detect. */
static const double SIGNIFICANCE = 5e-4;
static const double MAX_FALLS_PER_RISE = 0.25;  /* revisions */
static const double MAX_ROUNDING_NOISE = 0.42;  /* rounding alone gives an sd of 0.29 */
static const double MAX_FIT_NOISE = 0.35;       /* the same, about a fitted curve */
static const double MAX_SQUARED_RESIDUAL = 3;   /* so that one backlog does not hide the rest */
static const double DEGREES_PER_RESIDUAL = 0.7; /* neighbouring residuals are correlated */
static const double MAX_SLOW_GROWTH = 0.08, MIN_ROUGHNESS = 0.3, PLATEAU_LEVEL = 0.97;
enum {
    MIN_RISES = 5,
    MIN_LEVEL = 5,
    HALF_WINDOW = 3,
    MIN_SLOW_STEPS = 18,
    MIN_SHAPE_ROWS = 15,
    MIN_PLATEAU_STEPS = 5
};

/* The filled cells. */
typedef struct {
    double *time, *value;
    size_t count;
    size_t rise_count, fall_count, tie_count;
    double unit; /* the values' greatest common divisor, or 0 unless they are integers */
} value_sequence;

static double get_change(const value_sequence *s, size_t i)
{
    return s->value[i] - s->value[i - 1];
}

static double find_common_divisor(double a, double b)
{
    while (b > 0) {
        double rest = fmod(a, b);
        a = b;
        b = rest;
    }
    return a;
}

static value_sequence collect_sequence(const double *times, const double *values, size_t count,
                                       double *workspace)
{
    value_sequence s = {.time = workspace, .value = workspace + count};
    bool integers = true;
    for (size_t row = 0; row < count; row++) {
        if (isnan(values[row]))
            continue;
        s.time[s.count] = times[row];
        s.value[s.count++] = values[row];
        integers &= values[row] == floor(values[row]);
        s.unit = integers ? find_common_divisor(fabs(values[row]), s.unit) : 0;
    }
    for (size_t i = 1; i < s.count; i++) {
        s.rise_count += get_change(&s, i) > 0;
        s.fall_count += get_change(&s, i) < 0;
        s.tie_count += get_change(&s, i) == 0;
    }
    return s;
}

/* Whether the values are an exponential curve, rounded. Slow growth then has many ties. */
static bool is_rounded_exponential(const value_sequence *s, double *workspace)
{
    double *logs = workspace, *weights = workspace + s->count;
    for (size_t i = 0; i < s->count; i++) {
        logs[i] = log(fmax(s->value[i], 0.5));
        weights[i] = s->value[i] * s->value[i];
    }
    double intercept, slope, covariance[3], sum_of_squares;
    gsl_fit_wlinear(s->time, 1, weights, 1, logs, 1, s->count, &intercept, &slope, &covariance[0],
                    &covariance[1], &covariance[2], &sum_of_squares);
    return sqrt(sum_of_squares / (double)s->count) <= MAX_FIT_NOISE * s->unit;
}

/* Whether the values are a smooth curve, rounded: a worked example, with no noise to judge by. */
static bool is_noise_free(const value_sequence *s)
{
    double sum = 0, term_count = 0;
    for (size_t i = 2; i + 2 < s->count; i++) {
        const double *y = s->value + i, *t = s->time + i;
        if (y[-2] <= 0 || fabs((t[2] - t[-2]) / (t[1] - t[0]) - 4) > 0.5)
            continue;
        double fourth_difference = y[-2] - 4 * y[-1] + 6 * y[0] - 4 * y[1] + y[2];
        double relative =
            y[0] * log(y[-2] / y[0] * y[2] / y[0] * pow(y[0] / y[-1] * y[0] / y[1], 4));
        sum += fmin(fourth_difference * fourth_difference, relative * relative) /
               70; /* the sum of squared weights */
        term_count++;
    }
    double tolerance = s->unit > 0 ? MAX_ROUNDING_NOISE * s->unit : 1e-3 * s->value[s->count / 2];
    return term_count > 0 && sqrt(sum / term_count) <= tolerance && 2 * s->tie_count < s->count;
}

/* Whether it increases from near 0 without accelerating, unlike an epidemic's early counts. */
static bool has_cumulative_shape(const value_sequence *s)
{
    const double *y = s->value;
    size_t last = s->count - 1, third = last / 3;
    return s->count >= MIN_SHAPE_ROWS && y[last] >= 8 * y[0] && !s->fall_count &&
           y[last] - y[last - third] <= 1.1 * (y[last - third] - y[last - 2 * third]);
}

/* The p-value of so little scatter about the neighbours' trend, if the values were Poisson. */
static double test_underdispersion(const value_sequence *s)
{
    double sum = 0, term_count = 0;
    for (size_t i = 1; i + 1 < s->count; i++) {
        const double *y = s->value + i, *t = s->time + i;
        if (y[-1] < MIN_LEVEL || y[0] < y[-1] || y[1] < y[0])
            continue;
        double weight = (t[0] - t[-1]) / (t[1] - t[-1]);
        double expected = y[-1] * pow(y[1] / y[-1], weight);
        double variance = expected * (1 + weight * weight + (1 - weight) * (1 - weight));
        sum += fmin(pow(y[0] - expected, 2) / variance, MAX_SQUARED_RESIDUAL);
        term_count++;
    }
    double degrees = DEGREES_PER_RESIDUAL * term_count;
    return term_count > 0 && sum < term_count / 2
               ? gsl_cdf_chisq_P(DEGREES_PER_RESIDUAL * sum, fmin(degrees, 1e4))
               : 1;
}

/* The p-value of so few falls, if each change were its local mean plus symmetric noise. */
static double test_lack_of_falls(const value_sequence *s)
{
    double expected_falls = 0, tie_probability = 1;
    for (size_t i = 1; i < s->count; i++) {
        size_t from = i > HALF_WINDOW ? i - HALF_WINDOW : 1;
        size_t to = i + HALF_WINDOW < s->count ? i + HALF_WINDOW : s->count - 1;
        double size = (double)(to - from + 1), roughness = 0;
        double mean = (s->value[to] - s->value[from - 1]) / size;
        for (size_t k = from + 1; k <= to; k++)
            roughness += pow(get_change(s, k) - get_change(s, k - 1), 2);
        /* Differencing again removes the trend, and triples the variance of independent noise. */
        double poisson_variance = s->unit > 0 ? s->value[i] + s->value[i - 1] : 0;
        double sd = sqrt(fmax(roughness / (size - 1) / 3, poisson_variance));
        if (!(sd > 0) || s->value[i - 1] <= 0)
            continue;
        double fall_probability = gsl_cdf_ugaussian_Q((mean + s->unit / 2) / sd);
        expected_falls += fall_probability;
        if (get_change(s, i) == 0 && s->unit > 0)
            tie_probability *= fmin(1, 4 * s->unit / sd);
    }
    if (!(expected_falls > (double)s->fall_count))
        return tie_probability;
    return tie_probability * gsl_cdf_poisson_P((unsigned)s->fall_count, expected_falls);
}

/* Totals of large, overdispersed counts pass both tests. They are identified by many small, uneven
 * increases after faster growth: counts with that much noise would also decrease. */
static bool has_slow_uneven_rises(const value_sequence *s)
{
    double rise = 0, roughness = 0, slow_count = 0, min_level = INFINITY;
    for (size_t i = 2; i < s->count; i++) {
        double change = get_change(s, i), before = get_change(s, i - 1), level = s->value[i];
        if (change < 0 || before < 0 || !(change + before < 2 * MAX_SLOW_GROWTH * level))
            continue;
        min_level = fmin(min_level, level);
        rise += (change + before) / 2 / level;
        roughness += fabs(change - before) / level;
        slow_count++;
    }
    return slow_count >= MIN_SLOW_STEPS + 10 * (double)s->fall_count &&
           min_level >= 3 * s->value[0] && roughness >= MIN_ROUGHNESS * rise;
}

/* Whether it plateaus without decreasing, as the total of a finished outbreak does. */
static bool has_final_plateau(const value_sequence *s)
{
    double last = s->value[s->count - 1];
    size_t step_count = 0, fall_count = 0;
    for (size_t i = s->count - 1; i && s->value[i - 1] >= PLATEAU_LEVEL * last; i--) {
        step_count++;
        fall_count += get_change(s, i) < 0;
    }
    return last >= 10 * fmax(s->value[0], MIN_LEVEL) && s->fall_count <= s->count / 12 &&
           step_count >= MIN_PLATEAU_STEPS + 4 * fall_count;
}

/* Whether it begins like a sum of similar terms, and its relative growth rate then decays. */
static bool grows_linearly_from_zero(const value_sequence *s)
{
    const double *y = s->value;
    size_t last = s->count - 1, third = last / 3;
    double early_rise = y[third + 1] - y[1];
    return s->count >= MIN_SHAPE_ROWS + 8 * s->fall_count &&
           y[1] <= 3 * early_rise / (double)third && y[last] - y[last - third] <= 1.5 * early_rise;
}

static bool is_named_as_total(const value_sequence *s, const char *key)
{
    bool is_named_cumulative =
        !strncmp(key, "cum", 3) || strstr(key, "_cum") || strstr(key, "cumul");
    bool is_named_total = strstr(key, "total") && !strstr(key, "new") && !strstr(key, "daily") &&
                          !strstr(key, "weekly");
    return is_named_cumulative || (is_named_total && !s->fall_count && s->count >= MIN_SHAPE_ROWS);
}

bool running_total_detect(const char *key, const double *times, const double *values, size_t count,
                          double *workspace, running_total *found)
{
    value_sequence s = collect_sequence(times, values, count, workspace);
    if (s.rise_count < MIN_RISES || s.value[0] < 0 ||
        (double)s.fall_count > MAX_FALLS_PER_RISE * (double)s.rise_count)
        return false;
    *found = (running_total){s.count - 1, s.fall_count, s.value[0], s.value[s.count - 1]};
    if (is_named_as_total(&s, key))
        return true;
    if (is_rounded_exponential(&s, workspace + 2 * count))
        return false;
    if (is_noise_free(&s))
        return has_cumulative_shape(&s);
    return (s.unit > 0 && test_underdispersion(&s) < SIGNIFICANCE) ||
           test_lack_of_falls(&s) < SIGNIFICANCE || has_slow_uneven_rises(&s) ||
           has_final_plateau(&s) || grows_linearly_from_zero(&s);
}
