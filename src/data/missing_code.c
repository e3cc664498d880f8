/* A value is reported if it has the form of a conventional code and the rest of the column makes it
 * implausible as a measurement. Either alone is common in valid data. */
#include "data/missing_code.h"

#include <gsl/gsl_sort.h>
#include <math.h>
#include <string.h>

#include "data/cell.h"

/* tests/data/guard_rates.py measures what these thresholds reject and detect. */
static const double MAX_COINCIDENCE = 0.005;         /* probability of hitting the code by chance */
static const double MAX_NEGATIVE_COINCIDENCE = 0.03; /* the same, for the only negative value */
static const double MIN_GAP_STEPS = 3;  /* from the other values, in their resolution or changes */
static const double MIN_JUMP_RATIO = 6; /* to the mean change between neighbouring values */
static const double MIN_ENDPOINT_GAP = 5;  /* in ranges: growth makes the last value extreme */
static const double MIN_ISOLATED_GAP = 50; /* in ranges: enough without any other evidence */
static const double MIN_FILL_VALUE = 1e20;
enum {
    TAIL_SIZE = 4,
    MIN_RECURRENCES = 3,
    MIN_LEVELS_BESIDE_MINUS_ONE = 10,
    MAX_DECIMALS = 6,
    MAX_CANDIDATES = 64
};

static bool is_conventional_code(double value)
{
    static const double limits[] = {32767, 32768, 65535, 2147483647, 2147483648, 4294967295};
    double magnitude = fabs(value);
    if (magnitude >= MIN_FILL_VALUE || value == -1 || value == -9)
        return true;
    if (!(magnitude >= 9))
        return false;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (magnitude == limits[i])
            return true;
    if (value <= -100 && magnitude == pow(10, round(log10(magnitude))))
        return true;
    int first = (int)(magnitude / pow(10, floor(log10(magnitude))));
    if (first < 7 || (first < 9 && value > 0 && value < 100))
        return false;
    /* 99, -999.99, 8888; and 998, 9997 or -9990, which surveys use for further reasons. */
    cell_excerpt formatted = cell_format_number(magnitude, 7);
    size_t repeats = 0;
    const char *cursor = formatted.chars;
    for (; *cursor == formatted.chars[0] || *cursor == '.'; cursor++)
        repeats += *cursor != '.';
    bool has_variant_ending =
        first == 9 && magnitude >= 100 && *cursor && !cursor[1] && strchr("780", *cursor);
    return repeats >= 2 && (!*cursor || has_variant_ending);
}

/* The values that do not have the form of a code. */
typedef struct {
    double *levels; /* distinct, ascending */
    size_t level_count;
    double resolution, mean_change;
} reference_values;

static reference_values collect_reference(const double *values, size_t count, double *workspace)
{
    reference_values r = {.levels = workspace};
    size_t value_count = 0;
    int decimals = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        if (isnan(value) || is_conventional_code(value))
            continue;
        r.mean_change += value_count ? fabs(value - r.levels[value_count - 1]) : 0;
        r.levels[value_count++] = value;
        while (decimals < MAX_DECIMALS && fabs(remainder(value * pow(10, decimals), 1)) > 1e-6)
            decimals++;
    }
    r.mean_change /= fmax((double)value_count - 1, 1);
    r.resolution = pow(10, -decimals);
    gsl_sort(r.levels, 1, value_count);
    for (size_t i = 0; i < value_count; i++)
        if (!i || r.levels[i] != r.levels[r.level_count - 1])
            r.levels[r.level_count++] = r.levels[i];
    return r;
}

typedef struct {
    size_t row_count, run_count; /* a run is consecutive rows, and counts as one coincidence */
    bool only_at_ends;
    double mean_jump; /* from the nearer of each run's neighbours */
} code_occurrences;

static code_occurrences count_occurrences(const double *values, size_t count, double code)
{
    code_occurrences o = {.only_at_ends = true};
    double before = NAN;
    for (size_t i = 0; i < count;) {
        if (values[i] != code) {
            before = isnan(values[i]) ? before : values[i];
            i++;
            continue;
        }
        for (; i < count && (values[i] == code || isnan(values[i])); i++)
            o.row_count += values[i] == code;
        double after = i < count ? values[i] : NAN;
        o.run_count++;
        o.only_at_ends &= isnan(before) || isnan(after);
        o.mean_jump += fmin(fabs(before - code), fabs(after - code));
    }
    o.mean_jump /= (double)o.run_count;
    return o;
}

static bool is_implausible(double code, const code_occurrences *o, const reference_values *r)
{
    const double *levels = r->levels;
    size_t last = r->level_count - 1, depth = last < TAIL_SIZE ? last : TAIL_SIZE;
    bool below = code < levels[0], only_negative = code < 0 && levels[0] >= 0;
    double gap = below ? levels[0] - code : code - levels[last], range = levels[last] - levels[0];
    if (!last) /* a pulse of 99 on a constant baseline is an input, not a code */
        return only_negative && code < -9;
    if (gap > MIN_ISOLATED_GAP * range)
        return true;
    if (last < 2) /* -1, 0, 1 is a coding of categories */
        return only_negative && code != -1;

    /* The probability that a draw from this side's tail equals the code. Spikes make a tail heavy,
     * except towards 0. */
    double tail_width = below ? levels[depth] - levels[0] : levels[last] - levels[last - depth];
    double scale = fmax(r->resolution, tail_width / 2);
    double tail = only_negative ? exp(-gap / scale) : pow(1 + gap / scale, -2);
    double coincidence = pow(r->resolution / scale * tail, (double)o->run_count);
    if (only_negative) {
        bool continues_levels = gap <= r->resolution && last < MIN_LEVELS_BESIDE_MINUS_ONE;
        return !continues_levels &&
               (coincidence < MAX_NEGATIVE_COINCIDENCE || gap > MIN_GAP_STEPS * r->resolution ||
                o->mean_jump > MIN_JUMP_RATIO * r->mean_change);
    }
    if (gap <= MIN_GAP_STEPS * fmax(r->resolution, r->mean_change))
        return false;
    bool unlikely = coincidence < MAX_COINCIDENCE;
    if (o->run_count >= MIN_RECURRENCES)
        return unlikely && gap > scale;
    double min_gap = o->run_count > 1 ? 0.5 : o->only_at_ends ? MIN_ENDPOINT_GAP : 1;
    return gap > min_gap * range && (unlikely || gap > MIN_ENDPOINT_GAP * range);
}

bool missing_code_find(const double *values, size_t count, double *workspace, missing_code *found)
{
    reference_values r = {0};
    double tested[MAX_CANDIDATES];
    size_t tested_count = 0;
    for (size_t row = 0; row < count && tested_count < MAX_CANDIDATES; row++) {
        double code = values[row];
        if (!is_conventional_code(code))
            continue;
        if (!r.levels)
            r = collect_reference(values, count, workspace);
        if (!r.level_count)
            return false;
        double min = r.levels[0], max = r.levels[r.level_count - 1];
        bool skip = code >= min && code <= max;
        for (size_t i = 0; i < tested_count; i++)
            skip |= tested[i] == code;
        if (skip)
            continue;
        tested[tested_count++] = code;
        code_occurrences o = count_occurrences(values, count, code);
        /* A column of measurements may reach fill values such as 1e30 gradually. */
        bool has_code_format = fabs(code) < MIN_FILL_VALUE || fabs(code) > 1e10 * fmax(-min, max);
        if (has_code_format && is_implausible(code, &o, &r)) {
            *found = (missing_code){row, o.row_count, min, max};
            return true;
        }
    }
    return false;
}
