/* Compares each value that follows blanks with the ordinary values around it, by a negative
 * binomial quasi-likelihood: does it cover one row, or the blank rows too? */
#include "data/batch.h"

#include <math.h>
#include <stdint.h>

/* Log likelihood ratios. tests/data/guard_rates.py measures what they reject and detect. */
static const double MIN_EVIDENCE = 7;
static const double MIN_EVIDENCE_ON_SCHEDULE = 2; /* recurring blanks are themselves evidence */
static const double MAX_EVIDENCE_PER_VALUE = 8;
static const double MIN_SQUARED_CV = 0.01;
enum { NEIGHBOUR_COUNT = 2, MIN_SCHEDULE_REPEATS = 2 };

/* The values that follow a filled row, and so cover one row on either reading. */
typedef struct {
    const double *values;
    size_t *rows, count;
} ordinary_values;

/* Interpolates geometrically between the ordinary values before index `left_end` and those from
 * `right_start` on. NaN unless there are some on both sides. */
static double interpolate_level(const ordinary_values *ordinary, size_t left_end,
                                size_t right_start, size_t row, double offset)
{
    double level[2] = {0}, mean_row[2] = {0}, neighbour_counts[2] = {0};
    for (size_t k = 0; k < NEIGHBOUR_COUNT; k++)
        for (size_t side = 0; side < 2; side++) {
            if (side ? right_start + k >= ordinary->count : k >= left_end)
                continue;
            size_t neighbour = ordinary->rows[side ? right_start + k : left_end - 1 - k];
            level[side] += ordinary->values[neighbour];
            mean_row[side] += (double)neighbour;
            neighbour_counts[side]++;
        }
    for (size_t side = 0; side < 2; side++) {
        level[side] = (level[side] + offset) / neighbour_counts[side];
        mean_row[side] /= neighbour_counts[side];
    }
    return level[0] *
           pow(level[1] / level[0], ((double)row - mean_row[0]) / (mean_row[1] - mean_row[0]));
}

/* The variance is taken to be poisson_weight * mean + squared_cv * mean^2. */
static double estimate_squared_cv(const ordinary_values *ordinary, double poisson_weight)
{
    double excess = 0, total_weight = 0;
    for (size_t i = 0; i < ordinary->count; i++) {
        double level = interpolate_level(ordinary, i, i + 1, ordinary->rows[i], poisson_weight / 2);
        if (!(level > 0))
            continue;
        double weight = pow(level / (level + 5 * poisson_weight), 2);
        excess += weight * (pow(ordinary->values[ordinary->rows[i]] / level - 1, 2) -
                            poisson_weight / level);
        total_weight += weight;
    }
    /* One pseudo-observation with a CV of 0.5, since a few values can agree by chance. */
    return fmax((fmax(excess, 0) + 0.25) / (total_weight + 1), MIN_SQUARED_CV);
}

static double compute_quasi_loglik(double value, double mean, double poisson_weight,
                                   double squared_cv)
{
    if (poisson_weight == 0)
        return -(value / mean + log(mean)) / squared_cv;
    return value * log(mean) - (value + 1 / squared_cv) * log1p(squared_cv * mean);
}

bool batch_detect(const double *values, size_t count, size_t *workspace, batch_example *found)
{
    ordinary_values ordinary = {.values = values, .rows = workspace};
    double poisson_weight = 1;
    for (size_t row = 0; row < count; row++) {
        if (values[row] < 0)
            return false;
        if (isnan(values[row]))
            continue;
        poisson_weight = values[row] == floor(values[row]) ? poisson_weight : 0;
        if (!row || !isnan(values[row - 1]))
            ordinary.rows[ordinary.count++] = row;
    }
    double squared_cv = estimate_squared_cv(&ordinary, poisson_weight), evidence = 0, max_ratio = 0;
    size_t batch_count = 0, weekly_count = 0;
    for (size_t row = 0, next = 0, previous = SIZE_MAX; row < count; row++) {
        if (isnan(values[row]))
            continue;
        size_t span = previous == SIZE_MAX ? 1 : row - previous;
        previous = row;
        while (next < ordinary.count && ordinary.rows[next] < row)
            next++;
        double level =
            span > 1 ? interpolate_level(&ordinary, next, next, row, poisson_weight / 2) : NAN;
        if (!(level > 0))
            continue;
        double ratio =
            compute_quasi_loglik(values[row], (double)span * level, poisson_weight, squared_cv) -
            compute_quasi_loglik(values[row], level, poisson_weight, squared_cv);
        evidence += fmax(-MAX_EVIDENCE_PER_VALUE, fmin(ratio, MAX_EVIDENCE_PER_VALUE));
        batch_count++;
        weekly_count += row > 7 && isnan(values[row - 8]) && !isnan(values[row - 7]);
        if (ratio > max_ratio) {
            max_ratio = ratio;
            *found = (batch_example){row, span - 1, level};
        }
    }
    bool on_schedule = weekly_count >= MIN_SCHEDULE_REPEATS && 2 * weekly_count > batch_count;
    return evidence > (on_schedule ? MIN_EVIDENCE_ON_SCHEDULE : MIN_EVIDENCE);
}
