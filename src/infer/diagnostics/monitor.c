#include "infer/diagnostics/monitor.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_sort_double.h>
#include <stdlib.h>
#include <string.h>

#include "numeric/chain_summary.h"

enum { MAX_DRAWS = 1 << 18, MAX_NUMBERS = 1 << 22, BLOCKS = 512, KNOTS = 32, KNOT_DRAWS = 8192 };

/* The series that blocks average: a draw, its normal score, and whether it is in either tail. */
enum { VALUE, SCORE, LOWER, UPPER, SERIES };

static const double LAST_SCORE = 3.1;

/* Fixed from the draws when thinning begins. */
typedef struct {
    double knots[KNOTS]; /* the quantiles at evenly spaced normal scores */
    double slopes[KNOTS];
    double center, lower, upper;
    double squares[2]; /* of the first two series, over all the draws */
} score_map;

struct monitor {
    size_t chains, columns, capacity;
    const size_t *slots;
    size_t count, stride; /* draws in each chain, of which one in `stride` is stored */
    double *stored;       /* columns x chains x capacity */
    score_map *score_maps;
    double *blocks; /* sums: columns x chains x BLOCKS x SERIES */
    double *scratch;
};

size_t monitor_choose_capacity(size_t chains, size_t columns)
{
    size_t capacity = MAX_DRAWS;
    while (capacity > BLOCKS &&
           (capacity * chains > MAX_DRAWS || capacity * chains * columns > MAX_NUMBERS))
        capacity /= 2;
    return capacity;
}

bool monitor_is_valid_capacity(size_t capacity, size_t chains)
{
    return capacity >= BLOCKS && capacity % BLOCKS == 0 && capacity <= MAX_NUMBERS / chains;
}

size_t monitor_get_bytes(size_t chains, size_t columns)
{
    size_t numbers = monitor_choose_capacity(chains, columns) + (size_t)BLOCKS * SERIES;
    return columns * (chains * numbers * sizeof(double) + sizeof(score_map));
}

monitor *monitor_new(size_t chains, size_t capacity, const size_t *slots, size_t columns,
                     arena *memory)
{
    monitor *m = ARENA_NEW(memory, monitor, 1);
    if (!m)
        return NULL;
    *m = (monitor){.chains = chains,
                   .columns = columns,
                   .capacity = capacity,
                   .slots = slots,
                   .stride = 1,
                   .stored = ARENA_NEW(memory, double, columns *chains *capacity),
                   .score_maps = ARENA_NEW(memory, score_map, columns),
                   .blocks = ARENA_NEW(memory, double, columns *chains *BLOCKS *SERIES),
                   .scratch = ARENA_NEW(memory, double, KNOT_DRAWS)};
    return m;
}

void monitor_clear(monitor *m)
{
    m->count = 0;
    m->stride = 1;
}

size_t monitor_get_thinning(const monitor *m)
{
    return m->stride;
}

static double *get_stored(const monitor *m, size_t column, size_t chain)
{
    return &m->stored[(column * m->chains + chain) * m->capacity];
}

static double *get_blocks(const monitor *m, size_t column, size_t chain)
{
    return &m->blocks[(column * m->chains + chain) * BLOCKS * SERIES];
}

static size_t count_stored(const monitor *m)
{
    return (m->count + m->stride - 1) / m->stride;
}

static size_t get_block_length(const monitor *m)
{
    return m->capacity / BLOCKS * m->stride;
}

static double get_knot_score(double knot)
{
    return LAST_SCORE * (2 * knot / (KNOTS - 1) - 1);
}

static void fit_score_map(monitor *m, size_t column)
{
    size_t total = m->chains * m->capacity;
    size_t n = GSL_MIN(total, KNOT_DRAWS);
    for (size_t i = 0; i < n; i++)
        m->scratch[i] = get_stored(m, column, 0)[i * total / n];
    gsl_sort(m->scratch, 1, n);
    score_map *s = &m->score_maps[column];
    *s = (score_map){.center = sample_get_quantile(m->scratch, n, 0.5),
                     .lower = sample_get_quantile(m->scratch, n, 0.05),
                     .upper = sample_get_quantile(m->scratch, n, 0.95)};
    for (size_t k = 0; k < KNOTS; k++)
        s->knots[k] =
            sample_get_quantile(m->scratch, n, gsl_cdf_ugaussian_P(get_knot_score((double)k)));
    for (size_t k = 0; k + 1 < KNOTS; k++)
        s->slopes[k] = s->knots[k + 1] > s->knots[k] ? 1 / (s->knots[k + 1] - s->knots[k]) : 0;
}

static inline void add_to_block(score_map *s, double x, double *block)
{
    size_t k = 0;
    for (size_t half = KNOTS / 2; half > 0; half /= 2)
        k += half * (s->knots[k + half] <= x);
    double score = get_knot_score((double)k + GSL_MAX(x - s->knots[k], 0) * s->slopes[k]);
    double offset = x - s->center;
    block[VALUE] += offset;
    block[SCORE] += score;
    block[LOWER] += x <= s->lower;
    block[UPPER] += x > s->upper;
    s->squares[VALUE] += offset * offset;
    s->squares[SCORE] += score * score;
}

static void halve_chain(monitor *m, size_t column, size_t chain)
{
    double *stored = get_stored(m, column, chain);
    double *blocks = get_blocks(m, column, chain);
    if (m->stride == 1) {
        memset(blocks, 0, sizeof *blocks * BLOCKS * SERIES);
        for (size_t i = 0; i < m->capacity; i++)
            add_to_block(&m->score_maps[column], stored[i],
                         &blocks[i / get_block_length(m) * SERIES]);
    }
    for (size_t i = 0; i < m->capacity / 2; i++)
        stored[i] = stored[2 * i];
    for (size_t i = 0; i < (size_t)BLOCKS * SERIES; i++) {
        size_t first = 2 * i - i % SERIES;
        blocks[i] = i / SERIES < BLOCKS / 2 ? blocks[first] + blocks[first + SERIES] : 0;
    }
}

static void double_stride(monitor *m)
{
    for (size_t column = 0; column < m->columns; column++) {
        if (m->stride == 1)
            fit_score_map(m, column);
        for (size_t chain = 0; chain < m->chains; chain++)
            halve_chain(m, column, chain);
    }
    m->stride *= 2;
}

/* The draws all belong to one block. */
static void add_run(monitor *m, size_t column, size_t chain, const sampler_draw *draws,
                    size_t count)
{
    size_t slot = m->slots[column];
    double *stored = get_stored(m, column, chain) + count_stored(m);
    for (size_t i = count_stored(m) * m->stride - m->count; i < count; i += m->stride)
        *stored++ = draws[i].values[slot];
    if (m->stride == 1)
        return;
    double *block = &get_blocks(m, column, chain)[m->count / get_block_length(m) * SERIES];
    for (size_t i = 0; i < count; i++)
        add_to_block(&m->score_maps[column], draws[i].values[slot], block);
}

void monitor_add(monitor *m, const sampler_draw *draws, size_t count)
{
    for (size_t first = 0, run; first < count; first += run) {
        if (m->count == m->capacity * m->stride)
            double_stride(m);
        run = GSL_MIN(count - first, get_block_length(m) - m->count % get_block_length(m));
        for (size_t chain = 0; chain < m->chains; chain++)
            for (size_t column = 0; column < m->columns; column++)
                add_run(m, column, chain, &draws[chain * count + first], run);
        m->count += run;
    }
}

typedef struct {
    const monitor *monitor;
    sampler_summary *summaries;
    stats_workspace *workspaces;
    const double **starts; /* threads x chains */
} summary_job;

/* The variance of a series' mean is that of its blocks' means over their own ESS. */
static bool summarize_blocks(const monitor *m, size_t column, const double **starts,
                             stats_workspace *w, sampler_summary *summary)
{
    const score_map *s = &m->score_maps[column];
    double length = (double)get_block_length(m);
    chain_draws blocks = {starts, m->chains, m->count / get_block_length(m), SERIES};
    double n = (double)(m->chains * m->count);
    double ess[SERIES];
    for (size_t series = 0; series < SERIES; series++) {
        double sum = 0;
        for (size_t chain = 0; chain < m->chains; chain++) {
            starts[chain] = get_blocks(m, column, chain) + series;
            for (size_t b = 0; b < BLOCKS; b++)
                sum += starts[chain][b * SERIES];
        }
        double variance = ((series <= SCORE ? s->squares[series] : sum) - sum * sum / n) / (n - 1);
        chain_summary sums;
        if (!chains_summarize(&blocks, w, &sums))
            return false;
        ess[series] = variance / gsl_pow_2(sums.mcse / length);
        if (series == VALUE) {
            summary->mean = s->center + sum / n;
            summary->sd = sqrt(variance);
            summary->mcse = sums.mcse / length;
        }
    }
    summary->ess_bulk = ess[SCORE];
    summary->ess_tail = isnan(ess[LOWER] + ess[UPPER]) ? NAN : fmin(ess[LOWER], ess[UPPER]);
    return true;
}

static bool summarize_column(void *context, size_t column, size_t thread, skua_error *err)
{
    const summary_job *job = context;
    const monitor *m = job->monitor;
    const double **starts = &job->starts[thread * m->chains];
    stats_workspace *w = &job->workspaces[thread];
    for (size_t chain = 0; chain < m->chains; chain++)
        starts[chain] = get_stored(m, column, chain);
    chain_summary s;
    if (!chains_summarize(&(chain_draws){starts, m->chains, count_stored(m), 1}, w, &s))
        return error_out_of_memory(err);
    sampler_summary *summary = &job->summaries[m->slots[column]];
    *summary = (sampler_summary){s.mean,  s.sd,       s.mcse,     s.q2_5, s.q50,
                                 s.q97_5, s.ess_bulk, s.ess_tail, s.rhat};
    return m->stride == 1 || !(s.sd > 0) || summarize_blocks(m, column, starts, w, summary) ||
           error_out_of_memory(err);
}

bool monitor_summarize(const monitor *m, size_t columns, pool *threads, sampler_summary *summaries,
                       skua_error *err)
{
    enum { MIN_PARALLEL_DRAWS = 4000 };
    if (m->chains * m->count < MIN_PARALLEL_DRAWS)
        threads = NULL;
    size_t thread_count = pool_get_thread_count(threads);
    summary_job job = {m, summaries, calloc(thread_count, sizeof *job.workspaces),
                       (const double **)calloc(thread_count * m->chains, sizeof *job.starts)};
    bool ok = job.workspaces && job.starts ? pool_run(threads, columns, summarize_column, &job, err)
                                           : error_out_of_memory(err);
    for (size_t i = 0; job.workspaces && i < thread_count; i++)
        stats_workspace_free(&job.workspaces[i]);
    free(job.workspaces);
    free((void *)job.starts);
    return ok;
}

void monitor_serialize(monitor *m, serializer *s)
{
    SERIALIZE_FIELD(s, m, count);
    SERIALIZE_FIELD(s, m, stride);
    bool fits = m->stride > 0 && m->stride < UINT32_MAX && m->count <= m->capacity * m->stride;
    if (!serializer_require(s, fits) || !fits)
        return;
    serialize_array(s, "values",
                    (strided_array){m->stored, m->columns * m->chains, count_stored(m),
                                    m->capacity * sizeof(double), false});
    if (m->stride == 1)
        return;
    score_map *maps = m->score_maps;
    const struct {
        const char *name;
        double *first;
        size_t width;
    } fields[] = {{"knots", maps->knots, KNOTS},    {"slopes", maps->slopes, KNOTS},
                  {"centers", &maps->center, 1},    {"lower_tails", &maps->lower, 1},
                  {"upper_tails", &maps->upper, 1}, {"squares", maps->squares, 2}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        serialize_array(
            s, fields[i].name,
            (strided_array){fields[i].first, m->columns, fields[i].width, sizeof *maps, false});
    serialize_doubles(s, "blocks", m->blocks, m->columns * m->chains * BLOCKS * SERIES);
}
