/* Transposes blocks of cells, then sorts each cell's draws for its quantiles. */
#include "analysis/bands.h"

#include <math.h>
#include <stdlib.h>

#include "numeric/sample.h"

/* Cells are gathered several at a time, so that each cache line of the draws is read once. */
enum { CELL_BLOCK = 16 };

typedef struct {
    stats_workspace gathered, sorting;
} band_scratch;

typedef struct {
    const double *draws;
    size_t count, cells;
    band *bands;
    band_scratch *scratch; /* by thread */
} band_job;

static bool summarize_block(void *context, size_t block, size_t thread, skua_error *err)
{
    static const double probabilities[BAND_QUANTILES] = {0.025, 0.25, 0.5, 0.75, 0.975};
    const band_job *b = context;
    band_scratch *scratch = &b->scratch[thread];
    size_t first = block * CELL_BLOCK, present_counts[CELL_BLOCK] = {0};
    size_t width = b->cells - first < CELL_BLOCK ? b->cells - first : CELL_BLOCK;
    double *gathered =
        stats_workspace_reserve(&scratch->gathered, width * b->count * sizeof(double));
    if (!gathered)
        return error_out_of_memory(err);
    for (size_t i = 0; i < b->count; i++)
        for (size_t c = 0; c < width; c++) {
            double value = b->draws[i * b->cells + first + c];
            gathered[c * b->count + present_counts[c]] = value;
            present_counts[c] += isnan(value) ? 0 : 1;
        }
    for (size_t c = 0; c < width; c++) {
        double *x = gathered + c * b->count;
        if (!sample_sort(x, present_counts[c], &scratch->sorting))
            return error_out_of_memory(err);
        sample_moments moments = sample_compute_moments(x, present_counts[c]);
        band *out = &b->bands[first + c];
        out->mean = moments.mean;
        out->sd = moments.sd;
        for (size_t q = 0; q < BAND_QUANTILES; q++)
            out->quantile[q] = sample_get_quantile(x, present_counts[c], probabilities[q]);
    }
    return true;
}

band *bands_new(const double *draws, size_t count, size_t cells, pool *threads, skua_error *err)
{
    band_job b = {draws, count, cells, calloc(cells + 1, sizeof(band)),
                  calloc(pool_get_thread_count(threads), sizeof(band_scratch))};
    bool ok = b.bands && b.scratch ? pool_run(threads, (cells + CELL_BLOCK - 1) / CELL_BLOCK,
                                              summarize_block, &b, err)
                                   : error_out_of_memory(err);
    for (size_t i = 0; b.scratch && i < pool_get_thread_count(threads); i++) {
        stats_workspace_free(&b.scratch[i].gathered);
        stats_workspace_free(&b.scratch[i].sorting);
    }
    free(b.scratch);
    if (ok)
        return b.bands;
    free(b.bands);
    return NULL;
}
