/* Each row's log density to second order, by finite differences with a lane for each point. */
#include <math.h>
#include <string.h>

#include "filter/gaussian/factored.h"
#include "filter/twisting/twisting.h"

static const struct row_expansion_config {
    double zero_density_penalty;
} CONFIG = {
    /* The log density of a row whose density is 0 on the path: finite, so that paths compare. */
    .zero_density_penalty = -1e12,
};
/* Rows go in batches, so that one row's kernel call need not wait for another's. */
enum { BATCH_ROWS = 32 };

/* The base point, each state perturbed up and down, and each pair perturbed up. */
ALWAYS_INLINE size_t count_stencil_points(size_t d)
{
    return 1 + 2 * d + d * (d - 1) / 2;
}

ALWAYS_INLINE size_t count_row_lanes(size_t d)
{
    return (count_stencil_points(d) + 7) / 8 * 8;
}

size_t twisting_get_stencil_lanes(size_t states)
{
    return BATCH_ROWS * count_row_lanes(states);
}

/* Drops the directions in which the log density curves upwards, as a heavy tail's does. */
static void project_to_semidefinite(size_t d, double *curvature, double *remainder_matrix)
{
    for (size_t i = 0; i < d * d; i++) {
        remainder_matrix[i] = curvature[i];
        curvature[i] = 0;
    }
    double *column = remainder_matrix + d * d;
    for (size_t k = 0; k < d; k++) {
        if (!(remainder_matrix[k * d + k] > 0))
            continue;
        double pivot = sqrt(remainder_matrix[k * d + k]);
        for (size_t i = k; i < d; i++) {
            double bound = sqrt(fmax(remainder_matrix[i * d + i], 0));
            column[i] = fmax(-bound, fmin(remainder_matrix[i * d + k] / pivot, bound));
        }
        for (size_t i = k; i < d; i++) {
            for (size_t j = k; j < d; j++) {
                curvature[i * d + j] += column[i] * column[j];
                remainder_matrix[i * d + j] -= column[i] * column[j];
            }
        }
    }
}

ALWAYS_INLINE void fill_stencil(const twisting_function *g, size_t d, size_t move,
                                size_t first_lane)
{
    const particle_set *c = &g->stencils;
    const double *state = g->state + move * d, *state_steps = g->finite_difference_steps + move * d;
    for (size_t i = 0; i < d; i++) {
        double *lanes = c->state + c->bound->slots[i] * c->stride + first_lane;
        double base = state[i], up = base + state_steps[i];
        for (size_t lane = 0; lane < count_row_lanes(d); lane++)
            lanes[lane] = base;
        lanes[1 + i] = up;
        lanes[1 + d + i] = base - state_steps[i];
        size_t lane = 1 + 2 * d;
        for (size_t a = 0; a < d; a++)
            for (size_t b = 0; b < a; b++)
                lanes[lane++] = a == i || b == i ? up : base;
    }
}

/* Invalid arguments show as densities that are not finite, so the failure masks are ignored. */
ALWAYS_INLINE void evaluate_stencil(const particle_set *c, size_t d, size_t row, size_t first_lane)
{
    size_t block = (size_t)c->run->block, points = count_stencil_points(d);
    sk_call *call = c->blocks;
    for (size_t done = 0; done < points; done += block) {
        call->count = (int)(points - done < block ? points - done : block);
        call->state = c->state + first_lane + done;
        call->log_weight = c->log_weight + first_lane + done;
        particle_set_run_at_row(c, call, row, SK_OBSERVE);
    }
}

/* Returns the row's log density on the path. */
ALWAYS_INLINE double differentiate_row(twisting_function *g, size_t d, size_t row, const double *f,
                                       const double *state_steps)
{
    double *gradient = g->gradient + row * d, *curvature = g->curvature + row * d * d,
           finiteness_sum = f[0];
    const double *pair = f + 1 + 2 * d;
    for (size_t i = 0; i < d; i++) {
        double inverse_step = 1 / state_steps[i];
        gradient[i] = 0.5 * (f[1 + i] - f[1 + d + i]) * inverse_step;
        finiteness_sum += curvature[i * d + i] =
            (2 * f[0] - f[1 + i] - f[1 + d + i]) * inverse_step * inverse_step;
        for (size_t j = 0; j < i; j++)
            finiteness_sum += curvature[i * d + j] = curvature[j * d + i] =
                (f[1 + i] + f[1 + j] - f[0] - *pair++) * inverse_step / state_steps[j];
    }
    if (!isfinite(finiteness_sum)) {
        memset(gradient, 0, d * sizeof(double));
        memset(curvature, 0, d * d * sizeof(double));
        return isfinite(f[0]) ? f[0] : CONFIG.zero_density_penalty;
    }
    if (d == 1)
        curvature[0] = curvature[0] > 0 ? curvature[0] : 0;
    else
        project_to_semidefinite(d, curvature, g->workspace);
    return f[0];
}

ALWAYS_INLINE double expand_rows(twisting_function *g, size_t d)
{
    const particle_set *c = &g->stencils;
    const plan *data = c->ssm->plan;
    size_t lanes = count_row_lanes(d);
    double total = 0;
    for (size_t first = 0; first < data->row_count; first += BATCH_ROWS) {
        const plan_row *rows = data->rows + first;
        size_t count = data->row_count - first < BATCH_ROWS ? data->row_count - first : BATCH_ROWS;
        memset(c->log_weight, 0, count * lanes * sizeof(double));
        for (size_t i = 0; i < count; i++)
            fill_stencil(g, d, rows[i].end_step, i * lanes);
        for (size_t i = 0; i < count; i++)
            if (rows[i].observes)
                evaluate_stencil(c, d, first + i, i * lanes);
        for (size_t i = 0; i < count; i++)
            total += g->row_density[first + i] =
                differentiate_row(g, d, first + i, c->log_weight + i * lanes,
                                  g->finite_difference_steps + rows[i].end_step * d);
    }
    return total;
}

double twisting_expand_rows(twisting_function *g)
{
    sk_call *call = g->stencils.blocks, saved = *call;
    double total =
        g->linearization.states == 1 ? expand_rows(g, 1) : expand_rows(g, g->linearization.states);
    saved.cost = call->cost;
    *call = saved;
    return total;
}
