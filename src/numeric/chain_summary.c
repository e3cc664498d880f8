/* A Metropolis chain repeats itself, so it is runs of equal draws that are sorted and scored. The
 * one sort gives the quantiles, the ranks and, read outwards from the median, the folded ranks. */
#include "numeric/chain_summary.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

#include "numeric/ess.h"
#include "numeric/radix_sort.h"

typedef struct {
    double value;
    uint32_t start, length;
} run;

/* x holds the half-chains end to end, and after these `split` draws the middle ones of chains of
 * odd length, which count only towards moments and quantiles. */
typedef struct {
    double *x;
    size_t halves, half, split, total;
    run *sorted;
    size_t run_count;
} split_draws;

static split_draws split_shape(const chain_draws *draws)
{
    size_t half = draws->length / 2;
    return (split_draws){.halves = 2 * draws->chains,
                         .half = half,
                         .split = 2 * draws->chains * half,
                         .total = draws->chains * draws->length};
}

static void split_copy(const chain_draws *draws, const split_draws *d)
{
    for (size_t h = 0; h < d->halves; h++) {
        size_t first = h % 2 * (draws->length - d->half);
        for (size_t i = 0; i < d->half; i++)
            d->x[h * d->half + i] = draws->chain[h / 2][(first + i) * draws->stride];
    }
    for (size_t c = 0; c < d->total - d->split; c++)
        d->x[d->split + c] = draws->chain[c][d->half * draws->stride];
}

static void sort_runs(split_draws *d, double *values, uint64_t *order, uint32_t *starts)
{
    size_t count = 0;
    for (size_t first = 0, end; first < d->total; first = end) {
        end = first + (first < d->split ? d->half : 1);
        double previous = NAN;
        for (size_t i = first; i < end; i++) {
            values[count] = d->x[i];
            starts[count] = (uint32_t)i;
            count += d->x[i] != previous;
            previous = d->x[i];
        }
    }
    starts[count] = (uint32_t)d->total;
    radix_sort_indices(values, count, order, order + count);
    for (size_t i = 0; i < count; i++) {
        uint32_t r = (uint32_t)order[i];
        d->sorted[i] = (run){values[r], starts[r], starts[r + 1] - starts[r]};
    }
    d->run_count = count;
}

/* The probabilities ascend. */
static void run_quantiles(const split_draws *d, const double *probabilities, size_t count,
                          double *quantiles)
{
    const run *r = d->sorted;
    size_t through = r->length;
    for (size_t q = 0; q < count; q++) {
        double position = probabilities[q] * (double)(d->total - 1);
        size_t below = (size_t)position;
        while (through <= below)
            through += (++r)->length;
        bool last_of_run = below + 1 == through && through < d->total;
        double around[2] = {r->value, r[last_of_run].value};
        quantiles[q] = sample_get_quantile(around, 2, position - (double)below);
    }
}

/* Normal scores for ascending ranks. Neighbours are close, so most come from a cubic Taylor step,
 * good to 1e-10, from the last exact quantile. */
typedef struct {
    double per_rank, ranked;
    double p, z, slope;
} scorer;

static scorer scorer_start(size_t draws)
{
    return (scorer){.per_rank = 1 / ((double)draws + 0.25), .p = NAN};
}

static inline double scorer_next(scorer *s, size_t ties)
{
    double p = (s->ranked + 0.5 * (double)(ties + 1) - 0.375) * s->per_rank;
    double t = (p - s->p) * s->slope;
    s->ranked += (double)ties;
    if (t < 1e-3)
        return s->z + t * (1 + t * (0.5 * s->z + t * (1 + 2 * s->z * s->z) * (1.0 / 6)));
    s->p = p;
    s->z = gsl_cdf_ugaussian_Pinv(p);
    s->slope = 1 / gsl_ran_ugaussian_pdf(s->z);
    return s->z;
}

static size_t ranked_length(const split_draws *d, const run *r)
{
    return r->start < d->split ? r->length : 0;
}

static void fill_normal_scores(const split_draws *d, double *scores)
{
    scorer s = scorer_start(d->split);
    for (const run *r = d->sorted, *last = r + d->run_count; r < last;) {
        const run *end = r;
        size_t ties = 0;
        for (; end < last && end->value == r->value; end++)
            ties += ranked_length(d, end);
        double z = ties ? scorer_next(&s, ties) : 0;
        /* Only a run's first place is written here, so that scattering has no inner loop. */
        for (; r < end; r++)
            scores[r->start] = z;
    }
    for (size_t first = 0; first < d->split; first += d->half)
        for (size_t i = first + 1; i < first + d->half; i++)
            scores[i] = scores[i - (d->x[i] == d->x[i - 1])];
}

/* Fills `folded` with the runs in order of their distance from the median. */
static void fold_runs(const split_draws *d, double median, run *folded)
{
    size_t above = 0;
    while (above < d->run_count && d->sorted[above].value < median)
        above++;
    for (size_t i = 0, below = above; i < d->run_count; i++) {
        double down = below ? median - d->sorted[below - 1].value : INFINITY;
        bool up = above < d->run_count && d->sorted[above].value - median <= down;
        folded[i] = d->sorted[up ? above : below - 1];
        folded[i].value = fabs(folded[i].value - median);
        above += up;
        below -= !up;
    }
}

static double folded_rhat(const split_draws *d, const run *folded, double *means)
{
    if (d->half < 2)
        return NAN;
    scorer s = scorer_start(d->split);
    double squares = 0;
    memset(means, 0, d->halves * sizeof *means);
    for (const run *r = folded, *last = r + d->run_count; r < last;) {
        const run *end = r;
        size_t ties = 0;
        for (; end < last && end->value == r->value; end++)
            ties += ranked_length(d, end);
        if (ties == d->split)
            return NAN;
        double z = ties ? scorer_next(&s, ties) : 0;
        squares += z * z * (double)ties;
        for (; r < end; r++)
            if (r->start < d->split)
                means[r->start / (uint32_t)d->half] += z * r->length;
    }
    for (size_t h = 0; h < d->halves; h++) {
        means[h] /= (double)d->half;
        squares -= means[h] * means[h] * (double)d->half;
    }
    return ess_compute_rhat(ess_compute_variances(means, d->halves, d->half, fmax(squares, 0)));
}

static bool quantile_ess(const split_draws *d, double quantile, double *series, double *ess)
{
    for (size_t i = 0; i < d->split; i++)
        series[i] = d->x[i] <= quantile;
    double rhat;
    return ess_estimate(series, d->halves, d->half, ess, &rhat);
}

bool chains_summarize(const chain_draws *draws, stats_workspace *w, chain_summary *summary)
{
    *summary = (chain_summary){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    split_draws d = split_shape(draws);
    size_t n = d.total;
    if (n == 0)
        return true;
    size_t size = n * 2 * (sizeof(double) + sizeof(run)) + (n + 1) * sizeof(uint32_t);
    d.x = n >= UINT32_MAX ? NULL : stats_workspace_reserve(w, size);
    if (!d.x)
        return false;
    double *series = d.x + n;
    d.sorted = (run *)(series + n);
    void *spare = d.sorted + n;

    split_copy(draws, &d);
    sample_moments moments = sample_compute_moments(d.x, n);
    if (!isfinite(moments.mean))
        return true;
    sort_runs(&d, series, spare, (uint32_t *)(d.sorted + 2 * n));
    static const double probabilities[] = {0.025, 0.05, 0.25, 0.5, 0.75, 0.95, 0.975};
    double q[7];
    run_quantiles(&d, probabilities, 7, q);

    double bulk, lower, upper, of_mean, bulk_rhat, plain_rhat;
    fold_runs(&d, q[3], spare);
    double tail_rhat = folded_rhat(&d, spare, series);
    fill_normal_scores(&d, series);
    if (!ess_estimate(series, d.halves, d.half, &bulk, &bulk_rhat) ||
        !quantile_ess(&d, q[1], series, &lower) || !quantile_ess(&d, q[5], series, &upper) ||
        !ess_estimate(d.x, d.halves, d.half, &of_mean, &plain_rhat))
        return false;
    *summary = (chain_summary){
        .mean = moments.mean,
        .sd = moments.sd,
        .mcse = moments.sd / sqrt(of_mean),
        .q2_5 = q[0],
        .q25 = q[2],
        .q50 = q[3],
        .q75 = q[4],
        .q97_5 = q[6],
        .ess_bulk = bulk,
        .ess_tail = isnan(lower + upper) ? NAN : fmin(lower, upper),
        .rhat = isnan(bulk_rhat + tail_rhat) ? NAN : fmax(bulk_rhat, tail_rhat),
    };
    return true;
}

bool chains_estimate_ess_mean(const chain_draws *draws, stats_workspace *w, double *ess)
{
    split_draws d = split_shape(draws);
    d.x = stats_workspace_reserve(w, d.total * sizeof *d.x);
    if (!d.x)
        return false;
    split_copy(draws, &d);
    double rhat;
    return ess_estimate(d.x, d.halves, d.half, ess, &rhat);
}
