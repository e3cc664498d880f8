/* Searches for modes from several starting paths, and weights paths by the balance heuristic. */
#include "filter/twisting/path_modes.h"

#include <math.h>

#include "filter/gaussian/factored.h"

static const struct path_modes_config {
    double min_particles, max_evidence_gap, first_tolerance, first_tolerance_per_row,
        search_tolerance, min_separation, meeting_distance, min_recombination_gain;
} CONFIG = {
    .min_particles = 8, /* in the filter of a minor mode */
    /* Log units under the best mode. The paths of a dropped mode count towards the other modes,
     * so no bias results. */
    .max_evidence_gap = 8,
    .first_tolerance = 0.5, /* predicted gain in log density at which the first search ends */
    .first_tolerance_per_row = 0.02,
    /* the same for searches from the data; tighter, to recognize equal modes */
    .search_tolerance = 0.1,
    .min_separation = 4,         /* squared Mahalanobis distance between distinct modes */
    .meeting_distance = 1,       /* sds of one move's noise, under which two paths meet at a row */
    .min_recombination_gain = 1, /* log units by which each path must win some segment */
};

void path_modes_init(path_modes *modes, const ssm *s)
{
    *modes = (path_modes){.search = row_search_create(s)};
    for (size_t k = 0; k <= PATH_MODES_MAX; k++)
        modes->twisting_functions[k] = twisting_create(s);
}

void path_modes_free(path_modes *modes)
{
    for (size_t k = 0; k <= PATH_MODES_MAX; k++)
        twisting_free(&modes->twisting_functions[k]);
    row_search_free(&modes->search);
}

size_t path_modes_get_bytes(const ssm *s)
{
    return twisting_get_bytes(s) * (s->is_log_concave ? 1 : PATH_MODES_MAX + 1);
}

static const plan *get_plan(const twisting_function *g)
{
    return g->linearization.particles.ssm->plan;
}

/* The approximation takes one more Newton step itself, so the path need only be near the mode. */
static double get_first_tolerance(const twisting_function *g)
{
    return CONFIG.first_tolerance + CONFIG.first_tolerance_per_row * (double)get_plan(g)->row_count;
}

static double get_log_evidence(const twisting_function *g)
{
    double log_evidence = g->log_density;
    for (size_t move = 0; move <= get_plan(g)->step_count; move++)
        log_evidence -= log(g->determinant[move]);
    return log_evidence;
}

/* The squared Mahalanobis distance of `other`'s path from the approximation `g`. */
static double get_separation(const twisting_function *g, const twisting_function *other)
{
    double distance = 0;
    for (size_t move = 0; move <= get_plan(g)->step_count; move++)
        distance += twisting_get_distance(
            g, move, other->base_state + (move ? move - 1 : 0) * g->linearization.states,
            other->base_noise + move * g->linearization.max_noise_count);
    return distance;
}

static void swap_modes(path_modes *modes, size_t a, size_t b)
{
    twisting_function g = modes->twisting_functions[a];
    modes->twisting_functions[a] = modes->twisting_functions[b];
    modes->twisting_functions[b] = g;
    double log_evidence = modes->log_evidence[a];
    modes->log_evidence[a] = modes->log_evidence[b];
    modes->log_evidence[b] = log_evidence;
}

/* Searches from `start_path`, and inserts the result if it is a new mode. */
static bool add_mode(path_modes *modes, const double *values, const double *start_path,
                     double *cost, skua_error *err)
{
    size_t index = modes->count;
    twisting_function *candidate = &modes->twisting_functions[index];
    if (!twisting_fit(candidate, values, start_path, CONFIG.search_tolerance, cost, err))
        return false;
    if (!candidate->is_fitted)
        return true;
    for (size_t k = 0; k < modes->count; k++)
        if (get_separation(&modes->twisting_functions[k], candidate) < CONFIG.min_separation)
            return true;
    modes->log_evidence[index] = get_log_evidence(candidate);
    for (; index > 0 && modes->log_evidence[index] > modes->log_evidence[index - 1]; index--)
        swap_modes(modes, index, index - 1);
    modes->count += modes->count < PATH_MODES_MAX;
    return true;
}

/* The part of the log evidence that belongs to a row and the moves that lead to it. */
static double get_row_evidence(const twisting_function *g, size_t row)
{
    const plan_row *data_row = &get_plan(g)->rows[row];
    double log_evidence = g->base_row_density[row];
    for (size_t move = row ? data_row->first_step + 1 : 0; move <= data_row->end_step; move++) {
        const double *noise = g->base_noise + move * g->linearization.max_noise_count;
        log_evidence -=
            0.5 * compute_dot_product(linearization_get_noise_count(&g->linearization, move), noise,
                                      noise) +
            log(g->determinant[move]);
    }
    return log_evidence;
}

static bool are_paths_close(const twisting_function *a, const twisting_function *b, size_t row)
{
    size_t d = a->linearization.states, move = get_plan(a)->rows[row].end_step;
    size_t q = linearization_get_noise_count(&a->linearization, move);
    for (size_t i = 0; i < d; i++) {
        const double *noise_jacobian =
            a->noise_jacobian + move * d * a->linearization.max_noise_count + i * q;
        double sd = sqrt(compute_dot_product(q, noise_jacobian, noise_jacobian));
        double difference = a->base_state[move * d + i] - b->base_state[move * d + i];
        if (sd > 0 && fabs(difference) > CONFIG.meeting_distance * sd)
            return false;
    }
    return true;
}

static void copy_row(const twisting_function *source, size_t row, double *start_path)
{
    const particle_set *c = &source->linearization.particles;
    size_t d = source->linearization.states, move = get_plan(source)->rows[row].end_step;
    for (size_t i = 0; i < d; i++)
        start_path[row * c->ssm->model->state_count + c->bound->slots[i]] =
            source->base_state[move * d + i];
}

/* Two paths that meet can be recombined, as when one of two bursts in the data is signal and the
 * other noise. Fills `start_path` with the better path between each two meetings. Returns whether
 * that improves on both. */
static bool recombine_paths(const twisting_function *best, const twisting_function *other,
                            double *start_path)
{
    const plan *data = get_plan(best);
    size_t first_row = 0;
    double advantage = 0, max_advantage = 0, min_advantage = 0;
    for (size_t row = 0; row < data->row_count; row++) {
        advantage += get_row_evidence(other, row) - get_row_evidence(best, row);
        if (row + 1 < data->row_count && !are_paths_close(best, other, row))
            continue;
        const twisting_function *source = advantage > 0 ? other : best;
        for (; first_row <= row; first_row++)
            copy_row(source, first_row, start_path);
        max_advantage = fmax(max_advantage, advantage);
        min_advantage = fmin(min_advantage, advantage);
        advantage = 0;
    }
    return max_advantage > CONFIG.min_recombination_gain &&
           min_advantage < -CONFIG.min_recombination_gain;
}

static bool search_from_data(path_modes *modes, const double *values, double *cost, skua_error *err)
{
    row_search *search = &modes->search;
    modes->log_evidence[0] = get_log_evidence(&modes->twisting_functions[0]);
    /* Every starting path is made before a new mode can displace the reference path. */
    row_side side_count = 1;
    for (row_side side = 0; side < side_count; side++) {
        if (!row_search_run(search, &modes->twisting_functions[0], values, side, cost, err))
            return false;
        side_count = search->has_multimodal_row ? ROW_SIDE_COUNT : side_count;
    }
    for (row_side side = 0; side < side_count; side++)
        if (!add_mode(modes, values, search->start_paths[side], cost, err))
            return false;
    double *start_path = search->start_paths[0];
    for (size_t k = 1, count = modes->count; k < count; k++)
        if (recombine_paths(&modes->twisting_functions[0], &modes->twisting_functions[k],
                            start_path) &&
            !add_mode(modes, values, start_path, cost, err))
            return false;
    while (modes->log_evidence[modes->count - 1] < modes->log_evidence[0] - CONFIG.max_evidence_gap)
        modes->count--;
    return true;
}

bool path_modes_find(path_modes *modes, const double *values, const double *start_path,
                     double *cost, skua_error *err)
{
    twisting_function *first = &modes->twisting_functions[0];
    if (!twisting_fit(first, values, start_path, get_first_tolerance(first), cost, err))
        return false;
    modes->count = first->is_fitted;
    return !first->is_fitted || first->linearization.particles.ssm->is_log_concave ||
           search_from_data(modes, values, cost, err);
}

size_t path_modes_allocate_particles(const path_modes *modes, size_t mode_index, size_t particles)
{
    /* The square root allows for errors in the Laplace evidence. */
    double fraction = exp(0.5 * (modes->log_evidence[mode_index] - modes->log_evidence[0]));
    return (size_t)fmin(fmax(fraction * (double)particles, CONFIG.min_particles),
                        (double)particles);
}

void path_modes_score_move(const path_modes *modes, sk_call *block, size_t move, double *scores)
{
    const linearization *p = &modes->twisting_functions[0].linearization;
    size_t d = p->states, q = linearization_get_noise_count(p, move);
    double state[TWISTING_MAX_SIZE], noise[TWISTING_MAX_SIZE];
    for (size_t particle = 0; particle < (size_t)block->count; particle++) {
        for (size_t i = 0; i < d; i++)
            state[i] = block->state[p->particles.bound->slots[i] * block->stride + particle];
        for (size_t k = 0; k < q && k < TWISTING_MAX_SIZE; k++)
            noise[k] = block->input[k * block->stride + particle];
        for (size_t k = 0; k < modes->count; k++)
            scores[k * block->stride + particle] -=
                0.5 * twisting_get_distance(&modes->twisting_functions[k], move, state, noise);
    }
    block->cost += SK_COST_UNITS * (long)((size_t)block->count * modes->count * (3 + q * (d + q)));
}

void path_modes_weigh(const path_modes *modes, size_t mode_index, sk_call *block,
                      const double *scores)
{
    /* In Z_k q_k the determinants cancel, which leaves the density at the mode. */
    for (size_t particle = 0; particle < (size_t)block->count; particle++) {
        double own = modes->twisting_functions[mode_index].log_density +
                     scores[mode_index * block->stride + particle];
        double total = 0;
        for (size_t k = 0; k < modes->count; k++)
            total += exp(modes->twisting_functions[k].log_density +
                         scores[k * block->stride + particle] - own);
        block->log_weight[particle] -= log(total);
    }
}
