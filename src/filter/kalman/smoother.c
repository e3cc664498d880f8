/* A draw of the path: the smoothed mean of a model whose noise and data are perturbed, after Durbin
 * and Koopman (2002). It inverts no covariance, so states without noise need no special case. */
#include <math.h>
#include <string.h>

#include "filter/kalman/kalman.h"

enum { VECTOR_PADDING = 16 };

static void reserve_arrays(buffer *b, void *owner)
{
    kalman *k = owner;
    const ssm *s = k->linearization.particles.ssm;
    size_t n = k->linearization.states, cells = s->plan->row_count * s->model->column_count;
    size_t noises = (s->plan->step_count + 1) * k->linearization.max_noise_count;
    k->history.noise = BUFFER_RESERVE(b, double, noises + VECTOR_PADDING);
    k->history.errors = BUFFER_RESERVE(b, double, cells + VECTOR_PADDING);
    k->history.gains = BUFFER_RESERVE(b, double, cells *n);
    k->history.filtered = BUFFER_RESERVE(b, double, s->plan->row_count *n *(n + 2));
}

/* `adjoint` is the gradient, in the state, of the log-likelihood of the rows after this one. */
static void smooth_row(kalman *k, size_t row, const double *adjoint)
{
    size_t n = k->linearization.states;
    double *mean = k->history.filtered + row * n * (n + 2);
    factored_normal x = {mean, mean + n, mean + n + n * n};
    factored_project(&x, n, adjoint, k->gain);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i <= j; i++)
            mean[i] += (i == j ? 1 : x.u[i * n + j]) * x.d[j] * k->gain[j];
}

static void backpropagate_row(kalman *k, size_t row, double *adjoint)
{
    const ssm *s = k->linearization.particles.ssm;
    size_t n = k->linearization.states, columns = s->model->column_count;
    if (!k->has_constant_columns)
        kalman_load_columns(k, row);
    for (size_t column = columns; column-- > 0;) {
        size_t cell = row * columns + column;
        if (isnan(s->plan->observations[cell]) || k->columns[column].form == COLUMN_ABSENT)
            continue;
        double residual =
            k->history.errors[cell] - compute_dot_product(n, k->history.gains + cell * n, adjoint);
        for (size_t i = 0; i < n; i++)
            adjoint[i] += k->columns[column].loadings[i] * residual;
    }
}

static void backpropagate_move(kalman *k, size_t move, double *adjoint)
{
    linearization *p = &k->linearization;
    size_t n = p->states;
    linearization_compute_exact(p, move);
    memset(k->gain, 0, n * sizeof(double));
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < p->move_noise_count; j++)
            k->history.noise[move * p->max_noise_count + j] +=
                p->noise_jacobian[i * p->move_noise_count + j] * adjoint[i];
        for (size_t j = 0; j < n; j++)
            k->gain[j] += p->state_jacobian[i * n + j] * adjoint[i];
    }
    memcpy(adjoint, k->gain, n * sizeof(double));
}

static void smooth_path(kalman *k)
{
    const plan *data = k->linearization.particles.ssm->plan;
    double *adjoint = memset(k->workspace, 0, k->linearization.states * sizeof(double));
    for (size_t row = data->row_count; row-- > 0;) {
        smooth_row(k, row, adjoint);
        backpropagate_row(k, row, adjoint);
        size_t first_move = row ? data->rows[row].first_step + 1 : 0;
        for (size_t move = data->rows[row].end_step + 1; move-- > first_move;)
            backpropagate_move(k, move, adjoint);
    }
}

/* The noise gives the states that are not live. The live ones are restored at each row, since
 * explosive dynamics would magnify rounding errors. */
static void replay_path(kalman *k, double *path)
{
    const particle_set *c = &k->history.replay;
    const plan *data = c->ssm->plan;
    size_t n = k->linearization.states, states = c->ssm->model->state_count, move = 0;
    for (size_t row = 0; row < data->row_count; row++) {
        for (; move <= data->rows[row].end_step; move++) {
            for (size_t j = 0; j < k->linearization.max_noise_count; j++)
                c->input[j * c->stride] =
                    k->history.noise[move * k->linearization.max_noise_count + j];
            if (move == 0)
                particle_set_initialize_states(c, c->blocks);
            else
                particle_set_step(c, c->blocks, move - 1);
        }
        for (size_t i = 0; i < n; i++)
            c->state[c->bound->slots[i] * c->stride] = k->history.filtered[row * n * (n + 2) + i];
        for (size_t slot = 0; slot < states; slot++)
            path[row * states + slot] = c->state[slot * c->stride];
    }
}

bool kalman_draw_path(kalman *k, const likelihood_request *request, double *path, skua_error *err)
{
    kalman_history *history = &k->history;
    const ssm *s = history->replay.ssm;
    sk_key key = sk_key_child(request->key, PATH_PURPOSE, 0);
    if (!history->memory.bytes && !buffer_allocate(&history->memory, reserve_arrays, k))
        return error_out_of_memory(err);
    if (!particle_set_start(&history->replay, 1, request->values, &key, err))
        return false;
    const particle_set *c = &history->replay;
    c->run->normals(c->rng, history->noise,
                    (s->plan->step_count + 1) * k->linearization.max_noise_count);
    c->run->normals(c->rng, history->errors, s->plan->row_count * s->model->column_count);
    kalman_record_history(k);
    smooth_path(k);
    replay_path(k, path);
    return true;
}
