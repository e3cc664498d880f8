/* The charts of parameters: densities, pairs, traces and ranks. */
#include <gsl/gsl_math.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/grid.h"
#include "numeric/radix_sort.h"
#include "numeric/sample.h"
#include "report/charts.h"
#include "report/density.h"
#include "report/numbers.h"

enum {
    MAX_DENSITIES = 60,
    MAX_TRACED = 12,
    MAX_PAIRED = 6,
    MAX_CHAINS = 8,
    TRACE_POINTS = 300,
    PAIR_POINTS = 600,
    RANK_BINS = 10,
    MAX_EXACT_POINTS = 400,
    GRID_CELLS_TIMES_ROWS = 4000000 /* some tenths of a second of Kalman filters */
};

typedef struct {
    const posterior *p;
    double *draws, *sorted; /* of one value, by load_value */
    uint64_t *order;
    double *prior_quantiles; /* parameters x DENSITY_POINTS */
    grid exact;
} marginals;

static void load_value(marginals *m, size_t slot)
{
    size_t count = m->p->draw_set->retained.count;
    for (size_t i = 0; i < count; i++)
        m->draws[i] = draw_set_get_draw(m->p->draw_set, i).values[slot];
    radix_sort_indices(m->draws, count, m->order, m->order + count);
    for (size_t i = 0; i < count; i++)
        m->sorted[i] = m->draws[(uint32_t)m->order[i]];
}

static bool compute_exact_posterior(marginals *m, skua_error *err)
{
    enum { STARTS = 4, MIN_CELLS = 1500 };
    const posterior *p = m->p;
    size_t dimension = prior_dimension(p->target->prior);
    if (posterior_is_noisy(p) ||
        filter_get_traits(draw_set_get_settings(p->draw_set).kind)->omits_process_noise ||
        !ssm_get_plan(p->model) || dimension == 0 || dimension > GRID_MAX_DIMENSION)
        return true;
    const double *starts[STARTS];
    for (size_t i = 0; i < STARTS; i++)
        starts[i] = draw_set_get_draw(p->draw_set, posterior_get_draw_index(p, STARTS, i)).values;
    grid_options options = {.starts = starts,
                            .start_count = STARTS,
                            .tolerance = 0.02,
                            .max_cells = MIN_CELLS +
                                         GRID_CELLS_TIMES_ROWS / ssm_get_plan(p->model)->row_count};
    return grid_integrate(p->target, &options, &m->exact, err);
}

static json_t *encode_density(marginals *m, size_t slot)
{
    const prior *pr = m->p->target->prior;
    load_value(m, slot);
    density_curve curve = density_estimate_from_draws(m->sorted, m->p->draw_set->retained.count,
                                                      m->p->summaries[slot].ess_bulk);
    json_t *object = json_pack("{s:s,s:o}", "name", prior_name(pr, slot), "posterior",
                               chart_encode_curve(curve.x, curve.y, curve.count));
    if (slot < prior_param_count(pr)) {
        curve = density_estimate_from_quantiles(m->prior_quantiles + slot * DENSITY_POINTS);
        object = document_set(object, "prior", chart_encode_curve(curve.x, curve.y, curve.count));
    }
    for (size_t j = 0; m->exact.accurate && j < prior_dimension(pr); j++) {
        const grid_marginal *exact = &m->exact.marginals[j];
        size_t stride = exact->count / MAX_EXACT_POINTS + 1, count = exact->count / stride;
        if (prior_slot(pr, j) == slot && count)
            object = document_set(object, "exact",
                                  json_pack("{s:o,s:o}", "x",
                                            chart_encode_numbers(exact->at, count, stride), "y",
                                            chart_encode_numbers(exact->density, count, stride)));
    }
    return object;
}

/* Tied draws are in the order drawn, which favours no chain. */
static json_t *encode_ranks(const marginals *m, size_t chain)
{
    const posterior *p = m->p;
    double counts[RANK_BINS] = {0};
    for (size_t rank = 0; rank < p->draw_set->retained.count; rank++)
        counts[rank * RANK_BINS / p->draw_set->retained.count] +=
            (uint32_t)m->order[rank] % p->draw_set->chain_count == chain;
    return chart_encode_numbers(counts, RANK_BINS, 1);
}

static size_t get_trace_step(const posterior *p)
{
    return (p->draw_set->retained.count / p->draw_set->chain_count - 1) / TRACE_POINTS + 1;
}

static json_t *encode_trace(marginals *m, size_t slot)
{
    const posterior *p = m->p;
    size_t step = get_trace_step(p),
           points = (p->draw_set->retained.count / p->draw_set->chain_count - 1) / step + 1;
    json_t *traces = json_array(), *ranks = json_array();
    load_value(m, slot);
    for (size_t c = 0; c < GSL_MIN(p->draw_set->chain_count, MAX_CHAINS); c++) {
        traces = document_append(
            traces, chart_encode_numbers(m->draws + c, points, step * p->draw_set->chain_count));
        ranks = document_append(ranks, encode_ranks(m, c));
    }
    return json_pack("{s:s,s:o,s:o}", "name", prior_name(p->target->prior, slot), "chains", traces,
                     "ranks", ranks);
}

static json_t *encode_pair(marginals *m, size_t slot)
{
    const posterior *p = m->p;
    size_t count = GSL_MIN(p->draw_set->retained.count, PAIR_POINTS);
    for (size_t i = 0; i < count; i++)
        m->draws[i] =
            draw_set_get_draw(p->draw_set, posterior_get_draw_index(p, count, i)).values[slot];
    return json_pack("{s:s,s:o}", "name", prior_name(p->target->prior, slot), "draws",
                     chart_encode_numbers(m->draws, count, 1));
}

/* One item for each of the `limit` free parameters that mix worst, in the order declared. */
static json_t *encode_slowest(marginals *m, size_t limit, json_t *(*item)(marginals *, size_t))
{
    const prior *pr = m->p->target->prior;
    json_t *list = json_array();
    for (size_t j = 0; j < prior_dimension(pr); j++) {
        double ess = fmax(m->p->summaries[prior_slot(pr, j)].ess_bulk, 0);
        size_t slower = 0;
        for (size_t k = 0; k < prior_dimension(pr); k++) {
            double other = fmax(m->p->summaries[prior_slot(pr, k)].ess_bulk, 0);
            slower += other < ess || (other == ess && k < j);
        }
        if (slower < limit)
            list = document_append(list, item(m, prior_slot(pr, j)));
    }
    return list;
}

static json_t *encode_parameters(marginals *m, const size_t *slots, size_t count, bool diagnostics)
{
    const posterior *p = m->p;
    json_t *densities = json_array();
    for (size_t i = 0; i < GSL_MIN(count, MAX_DENSITIES); i++)
        densities = document_append(densities, encode_density(m, slots[i]));
    return json_pack("{s:I,s:o,s:o,s:o,s:I,s:I}", "free",
                     (json_int_t)prior_dimension(p->target->prior), "densities", densities, "pairs",
                     encode_slowest(m, diagnostics ? MAX_PAIRED : 0, encode_pair), "traces",
                     encode_slowest(m, diagnostics ? MAX_TRACED : 0, encode_trace), "traceStride",
                     (json_int_t)get_trace_step(p) * (json_int_t)p->draw_set->stride, "chains",
                     (json_int_t)p->draw_set->chain_count);
}

json_t *chart_build_parameters(const posterior *p, const size_t *slots, size_t count,
                               bool diagnostics, skua_error *err)
{
    arena memory = {0};
    marginals m = {
        .p = p,
        .draws = ARENA_NEW(&memory, double, p->draw_set->retained.count),
        .sorted = ARENA_NEW(&memory, double, p->draw_set->retained.count),
        .order = ARENA_NEW(&memory, uint64_t, 2 * p->draw_set->retained.count),
        .prior_quantiles =
            ARENA_NEW(&memory, double, prior_param_count(p->target->prior) * DENSITY_POINTS + 1),
    };
    double probabilities[DENSITY_POINTS];
    density_get_probabilities(probabilities);
    json_t *chart = NULL;
    if (((m.draws && m.sorted && m.order && m.prior_quantiles) || error_out_of_memory(err)) &&
        prior_marginal_quantiles(p->target->prior, probabilities, DENSITY_POINTS, m.prior_quantiles,
                                 err) &&
        compute_exact_posterior(&m, err)) {
        chart = encode_parameters(&m, slots, count, diagnostics);
        if (!chart)
            error_out_of_memory(err);
    }
    grid_free(&m.exact);
    arena_free(&memory);
    return chart;
}
