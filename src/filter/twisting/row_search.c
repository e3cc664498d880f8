/* Maximizes each row's density along one state at a time, with a vector lane for each offset. */
#include "filter/twisting/row_search.h"

#include <math.h>
#include <string.h>

/* A geometric scan on each side of the origin brackets a peak, and a uniform one refines it. */
enum { SIDE_POINTS = 23, SCAN_LANES = 2 * SIDE_POINTS + 1, REFINEMENT_LANES = 16 };

static const struct row_search_config {
    double max_offset, scan_ratio, prior_weight, min_prominence, max_relative_sd;
} CONFIG = {
    .max_offset = 60,  /* prior sds of the state; the smallest offset is about 1/300 of this */
    .scan_ratio = 1.3, /* between successive offsets */
    /* Scales the prior's log density, so that a row with a flat density stays near the reference
     * path. */
    .prior_weight = 1e-3,
    .min_prominence = 0.5,  /* the rise and fall in log density that makes a peak */
    .max_relative_sd = 1e3, /* the prior sd, over 1 + the state's magnitude */
};

/* The line along one state, at one row. */
typedef struct {
    size_t row, slot;
    double origin, sd;
} search_line;

row_search row_search_create(const ssm *s)
{
    return (row_search){.lanes = particle_set_create(s, &s->gaussian, false)};
}

void row_search_free(row_search *search)
{
    particle_set_free(&search->lanes);
    buffer_free(&search->memory);
}

static void reserve_arrays(buffer *b, void *owner)
{
    row_search *search = owner;
    const ssm *s = search->lanes.ssm;
    search->variance = BUFFER_RESERVE(b, double, s->gaussian.slot_count);
    search->next_variance = BUFFER_RESERVE(b, double, s->gaussian.slot_count);
    for (row_side side = 0; side < ROW_SIDE_COUNT; side++)
        search->start_paths[side] =
            BUFFER_RESERVE(b, double, s->plan->row_count * s->model->state_count);
}

static void propagate_variance(row_search *search, const twisting_function *reference, size_t move)
{
    size_t d = reference->linearization.states,
           q = linearization_get_noise_count(&reference->linearization, move);
    const double *state_jacobian = reference->state_jacobian + move * d * d;
    const double *noise_jacobian =
        reference->noise_jacobian + move * d * reference->linearization.max_noise_count;
    for (size_t i = 0; i < d; i++) {
        double variance = 0;
        for (size_t j = 0; move && j < d; j++)
            variance += state_jacobian[i * d + j] * state_jacobian[i * d + j] * search->variance[j];
        for (size_t k = 0; k < q; k++)
            variance += noise_jacobian[i * q + k] * noise_jacobian[i * q + k];
        /* Ignoring correlations can make the variance explode; the scan must stay near the state.
         */
        double bound = CONFIG.max_relative_sd * (1 + fabs(reference->base_state[move * d + i]));
        search->next_variance[i] = fmin(variance, bound * bound);
    }
    memcpy(search->variance, search->next_variance, d * sizeof(double));
}

static void fill_state(const particle_set *c, size_t slot, double value)
{
    for (size_t lane = 0; lane < SCAN_LANES; lane++)
        c->state[slot * c->stride + lane] = value;
}

/* Leaves in the log weights the row's penalised log density at each offset, given in sds. */
static void evaluate_offsets(const particle_set *c, search_line line, const double *offsets,
                             size_t count)
{
    for (size_t lane = 0; lane < count; lane++) {
        c->state[line.slot * c->stride + lane] = line.origin + line.sd * offsets[lane];
        c->log_weight[lane] = -0.5 * CONFIG.prior_weight * offsets[lane] * offsets[lane];
    }
    size_t block_size = (size_t)c->run->block;
    for (size_t first = 0; first < count; first += block_size) {
        sk_call *block = &c->blocks[first / block_size];
        int full_count = block->count;
        block->count = (int)(count - first < block_size ? count - first : block_size);
        particle_set_run_at_row(c, block, line.row, SK_OBSERVE);
        block->count = full_count;
    }
    if (!particle_set_has_failures(c))
        return;
    for (size_t lane = 0; lane < count; lane++)
        if (particle_set_has_failed(c, lane))
            c->log_weight[lane] = -INFINITY;
    particle_set_clear_failures(c);
}

static size_t find_max_index(const double *values, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

/* Returns the number of peaks, and gives the indices of the first and the last. */
static size_t find_peaks(const double *values, size_t count, size_t *first, size_t *last)
{
    size_t peak_count = 0, extremum = 0;
    bool is_rising = true;
    for (size_t i = 1; i <= count; i++) {
        double value = i < count ? values[i] : -INFINITY;
        double reversal = is_rising ? values[extremum] - value : value - values[extremum];
        if (reversal > CONFIG.min_prominence && is_rising) {
            *first = peak_count++ ? *first : extremum;
            *last = extremum;
        }
        if (reversal > CONFIG.min_prominence)
            is_rising = !is_rising;
        if (i < count && (reversal > CONFIG.min_prominence || reversal < 0))
            extremum = i;
    }
    return peak_count;
}

/* `scan` holds increasing offsets, with 0 in the middle. Returns an offset in sds. */
static double search_along_line(row_search *search, search_line line, const double *scan,
                                row_side side)
{
    const particle_set *c = &search->lanes;
    evaluate_offsets(c, line, scan, SCAN_LANES);
    size_t best = find_max_index(c->log_weight, SCAN_LANES), lowest = 0, highest = 0;
    if (find_peaks(c->log_weight, SCAN_LANES, &lowest, &highest) > 1) {
        search->has_multimodal_row = true;
        best = side == ROW_SIDE_ABOVE ? highest : side == ROW_SIDE_BELOW ? lowest : best;
    }
    if (best == SIDE_POINTS || c->log_weight[best] == -INFINITY)
        return 0;
    double from = scan[best - (best > 0)], to = scan[best + (best + 1 < SCAN_LANES)];
    double offsets[REFINEMENT_LANES];
    offsets[0] = scan[best];
    for (size_t i = 1; i < REFINEMENT_LANES; i++)
        offsets[i] = from + (to - from) * (double)i / REFINEMENT_LANES;
    evaluate_offsets(c, line, offsets, REFINEMENT_LANES);
    return offsets[find_max_index(c->log_weight, REFINEMENT_LANES)];
}

static void search_row(row_search *search, const twisting_function *reference, size_t row,
                       const double *scan, row_side side)
{
    const particle_set *c = &search->lanes;
    const plan_row *data_row = &c->ssm->plan->rows[row];
    const size_t *slots = c->bound->slots;
    size_t d = reference->linearization.states;
    double *state = search->start_paths[side] + row * c->ssm->model->state_count;
    for (size_t i = 0; i < d; i++)
        fill_state(c, slots[i],
                   state[slots[i]] = reference->base_state[data_row->end_step * d + i]);
    for (size_t i = 0; data_row->observes && i < d; i++) {
        search_line line = {row, slots[i], state[slots[i]], sqrt(search->variance[i])};
        if (!(line.sd > 0))
            continue;
        state[line.slot] += line.sd * search_along_line(search, line, scan, side);
        fill_state(c, line.slot, state[line.slot]);
    }
}

bool row_search_run(row_search *search, const twisting_function *reference, const double *values,
                    row_side side, double *cost, skua_error *err)
{
    const plan *data = search->lanes.ssm->plan;
    if (!search->memory.bytes && !buffer_allocate(&search->memory, reserve_arrays, search))
        return error_out_of_memory(err);
    if (!particle_set_start(&search->lanes, SCAN_LANES, values, NULL, err))
        return false;
    double scan[SCAN_LANES] = {0};
    for (size_t i = 0; i < SIDE_POINTS; i++) {
        scan[i] = i ? scan[i - 1] / CONFIG.scan_ratio : -CONFIG.max_offset;
        scan[SCAN_LANES - 1 - i] = -scan[i];
    }
    search->has_multimodal_row = false;
    for (size_t row = 0, move = 0; row < data->row_count; row++) {
        for (; move <= data->rows[row].end_step; move++)
            propagate_variance(search, reference, move);
        search_row(search, reference, row, scan, side);
    }
    *cost += particle_set_get_cost(&search->lanes) +
             (double)(data->row_count * reference->linearization.states) * SCAN_LANES;
    return true;
}
