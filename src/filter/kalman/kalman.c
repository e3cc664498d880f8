/* The Kalman filter in U-D form, which processes the columns of a row one at a time. */
#include "filter/kalman/kalman.h"

#include <math.h>
#include <string.h>

#include "filter/core/row_text.h"

static void init_workspace(void *workspace, const ssm *s)
{
    *(kalman *)workspace = (kalman){.linearization = linearization_create(s),
                                    .history.replay = particle_set_create(s, &s->gaussian, false)};
}

static void release_workspace(void *workspace)
{
    kalman *k = workspace;
    linearization_free(&k->linearization);
    buffer_free(&k->memory);
    buffer_free(&k->history.memory);
    particle_set_free(&k->history.replay);
}

static void reserve_arrays(buffer *b, void *owner)
{
    kalman *k = owner;
    size_t n = k->linearization.states,
           columns = k->linearization.particles.ssm->model->column_count;
    k->distribution.mean = BUFFER_RESERVE(b, double, n *(n + 2));
    k->distribution.u = k->distribution.mean ? k->distribution.mean + n : NULL;
    k->distribution.d = k->distribution.mean ? k->distribution.u + n * n : NULL;
    k->gain = BUFFER_RESERVE(b, double, n);
    k->workspace = BUFFER_RESERVE(b, double, (n + 1) * (n + k->linearization.max_noise_count));
    k->columns = BUFFER_RESERVE(b, observation_distribution, columns);
    for (size_t i = 0; i < columns; i++) {
        double *loadings = BUFFER_RESERVE(b, double, n);
        if (k->columns)
            k->columns[i].loadings = loadings;
    }
}

bool kalman_load_columns(kalman *k, size_t row)
{
    const particle_set *c = &k->linearization.particles;
    size_t columns = c->ssm->model->column_count, section_size = columns * c->stride;
    for (size_t i = 0; i < columns; i++)
        c->output[2 * section_size + i * c->stride] = COLUMN_ABSENT;
    linearization_perturb_states(&k->linearization, NULL, NULL);
    for (size_t i = 0; i < c->block_count; i++)
        particle_set_run_at_row(c, &c->blocks[i], row, SK_MOMENTS);

    unsigned varies = c->bound->kernel.program->functions[SK_MOMENTS].varies;
    k->has_constant_columns = !(varies & (VARIES_TIME | VARIES_DT | VARIES_COLUMN));
    for (size_t i = 0; i < columns; i++) {
        observation_distribution *column = &k->columns[i];
        const double *means = c->output + i * c->stride;
        column->mean = means[0];
        column->sd = means[section_size];
        column->form =
            isnan(means[2 * section_size]) ? COLUMN_UNDEFINED : (int)means[2 * section_size];
        for (size_t j = 0; j < k->linearization.states; j++)
            column->loadings[j] = (means[1 + j] - means[0]) / LINEARIZATION_EXACT_STEP;
        /* The kernel checks only the cells that are present, so it must see each row of these. */
        if (column->form != COLUMN_ABSENT &&
            !(isfinite(column->mean + column->sd) && column->sd >= 0))
            k->has_constant_columns = false;
    }
    return !particle_set_has_failures(c);
}

/* A log-likelihood whose variances are accumulated as a product, to avoid a logarithm for each. */
typedef struct {
    double sum, variances;
} loglik_accumulator;

static double get_accumulated_loglik(loglik_accumulator total)
{
    return total.sum - 0.5 * log(total.variances);
}

ALWAYS_INLINE void accumulate_loglik(loglik_accumulator *total, double squared_error,
                                     double variance)
{
    total->sum -= 0.5 * (squared_error + 1.8378770664093453);
    double product = total->variances * variance;
    if (product > 1e-200 && product < 1e200)
        total->variances = product;
    else
        *total = (loglik_accumulator){get_accumulated_loglik(*total) - 0.5 * log(variance), 1};
}

/* With a history, the move and the data are perturbed, so that the smoothed mean is a draw. */
ALWAYS_INLINE bool predict_state(kalman *k, const factored_normal *x, size_t n, size_t index,
                                 const kalman_history *history)
{
    linearization *p = &k->linearization;
    if (!linearization_compute_exact(p, index))
        return false;
    size_t q = p->move_noise_count;
    double one_mean, one_workspace[4];
    double *mean = n == 1 ? &one_mean : k->gain;
    for (size_t i = 0; i < n; i++) {
        mean[i] = p->next[i] + compute_dot_product(n, p->state_jacobian + i * n, x->mean);
        if (history)
            mean[i] += compute_dot_product(q, p->noise_jacobian + i * q,
                                           history->noise + index * p->max_noise_count);
    }
    for (size_t i = 0; i < n; i++)
        x->mean[i] = mean[i];
    if (n == 1 && q == 1)
        factored_predict(x, 1, 1, p->state_jacobian, p->noise_jacobian, one_workspace);
    else
        factored_predict(x, n, q, p->state_jacobian, p->noise_jacobian, k->workspace);
    return true;
}

ALWAYS_INLINE void observe_cell(kalman *k, const factored_normal *x, size_t n,
                                const observation_distribution *column, size_t cell,
                                const kalman_history *history, loglik_accumulator *total)
{
    double y = k->linearization.particles.ssm->plan->observations[cell];
    if (isnan(y) || column->form == COLUMN_ABSENT)
        return;
    if (column->form != COLUMN_IDENTITY) {
        y = column->form == COLUMN_LOGGED ? log(y) : NAN;
        total->sum -= y;
    }
    double error = y - column->mean - compute_dot_product(n, column->loadings, x->mean), one_gain;
    double *gain = n == 1 ? &one_gain : k->gain;
    if (history)
        error -= column->sd * history->errors[cell];
    double variance = factored_observe(x, n, column->loadings, column->sd * column->sd, gain);
    double precision = 1 / variance;
    for (size_t i = 0; i < n; i++)
        x->mean[i] += gain[i] * precision * error;
    accumulate_loglik(total, error * error * precision, variance);
    if (!history)
        return;
    history->errors[cell] = error * precision;
    for (size_t i = 0; i < n; i++)
        history->gains[cell * n + i] = gain[i] * precision;
}

static void draw_forecasts(kalman *k, size_t row, const filter_details *details)
{
    const particle_set *c = &k->linearization.particles;
    size_t n = k->linearization.states, columns = c->ssm->model->column_count;
    for (size_t i = 0; i < columns; i++) {
        const observation_distribution *column = &k->columns[i];
        double mean = column->mean + compute_dot_product(n, column->loadings, k->distribution.mean);
        double sd = sqrt(factored_project(&k->distribution, n, column->loadings, k->gain) +
                         column->sd * column->sd);
        _Alignas(64) double normals[16];
        for (size_t draw = 0; draw < details->forecast_draws; draw++) {
            if (draw % 16 == 0)
                c->run->normals(c->rng, normals, 16);
            double y = mean + sd * normals[draw % 16];
            details->forecasts[(row * details->forecast_draws + draw) * columns + i] =
                column->form == COLUMN_IDENTITY ? y
                : column->form == COLUMN_LOGGED ? exp(y)
                                                : NAN;
        }
    }
}

static void record_collapse(const ssm *s, size_t row, const filter_details *details)
{
    if (details->row_loglik)
        details->row_loglik[row] = -INFINITY;
    if (!details->collapse)
        return;
    describe_data_row(s, row, "the likelihood is 0", details->collapse);
    for (size_t column = 0; column < s->model->column_count; column++)
        describe_data_cell(s, row, column, details->collapse);
    if (s->has_exact_observation)
        text_printf(details->collapse,
                    "\nAn observation with an sd of 0 has no density if its value is already "
                    "determined, as by a fixed initial state; write such a cell as NA.");
}

ALWAYS_INLINE double run_rows(kalman *k, const factored_normal *x, size_t n,
                              const filter_details *details, const kalman_history *history)
{
    const ssm *s = k->linearization.particles.ssm;
    size_t columns = s->model->column_count, next_move = 0;
    loglik_accumulator total = {0, 1};
    k->has_constant_columns = false;
    for (size_t row = 0; row < s->plan->row_count; row++) {
        bool is_valid = true;
        while (is_valid && next_move <= s->plan->rows[row].end_step)
            is_valid = predict_state(k, x, n, next_move++, history);
        is_valid = is_valid && (k->has_constant_columns || kalman_load_columns(k, row));
        if (is_valid && details && details->forecasts)
            draw_forecasts(k, row, details);
        loglik_accumulator before = total;
        for (size_t i = 0; is_valid && i < columns; i++)
            observe_cell(k, x, n, &k->columns[i], row * columns + i, history, &total);
        if (!is_valid || !isfinite(total.sum)) {
            if (details)
                record_collapse(s, row, details);
            return -INFINITY;
        }
        if (details && details->row_loglik)
            details->row_loglik[row] =
                get_accumulated_loglik(total) - get_accumulated_loglik(before);
        if (history)
            memcpy(history->filtered + row * n * (n + 2), x->mean, n * (n + 2) * sizeof(double));
    }
    return get_accumulated_loglik(total);
}

static double run_general(kalman *k, const filter_details *details, const kalman_history *history)
{
    size_t n = k->linearization.states;
    memset(k->distribution.mean, 0, n * (n + 2) * sizeof(double));
    return run_rows(k, &k->distribution, n, details, history);
}

/* The same arithmetic, with the distribution in registers. */
static double run_one_state(kalman *k)
{
    double mean = 0, u = 0, d = 0;
    return run_rows(k, &(factored_normal){&mean, &u, &d}, 1, NULL, NULL);
}

void kalman_record_history(kalman *k)
{
    run_general(k, NULL, &k->history);
}

static bool run_kalman(void *workspace, const likelihood_request *request,
                       likelihood_estimate *estimate, const filter_details *details,
                       skua_error *err)
{
    kalman *k = workspace;
    const particle_set *c = &k->linearization.particles;
    if (!k->memory.bytes && !buffer_allocate(&k->memory, reserve_arrays, k))
        return error_out_of_memory(err);
    if (!linearization_start(&k->linearization, request->values, details ? &request->key : NULL,
                             err))
        return false;
    estimate->loglik =
        k->linearization.states == 1 && !details ? run_one_state(k) : run_general(k, details, NULL);
    estimate->lost_weight = particle_set_has_failures(c);
    double n = (double)k->linearization.states, cells = (double)c->ssm->model->column_count;
    estimate->cost = 60 + particle_set_get_cost(c) +
                     (double)c->ssm->plan->step_count * (3 + n * n * n) +
                     (double)c->ssm->plan->row_count * cells * (4 + n * n);
    if (details)
        particle_set_describe_fault(c, details->fault);
    if (!particle_set_check_status(c, err))
        return false;
    return !details || !details->path || estimate->loglik == -INFINITY ||
           kalman_draw_path(k, request, details->path, err);
}

static unsupported_reason find_unsupported(const program *p)
{
    return p->kalman_unsupported;
}

static size_t get_bytes(const ssm *s, size_t particles)
{
    (void)particles;
    kalman k;
    init_workspace(&k, s);
    return buffer_measure(reserve_arrays, &k) + linearization_get_bytes(s);
}

const filter_definition KALMAN_FILTER = {
    .traits = {.name = "kalman",
               .label = "Kalman",
               .method = "Kalman",
               .is_exact = true,
               .accepts_zero_sd = true},
    .variant = VARIANT_GAUSSIAN,
    .find_unsupported = find_unsupported,
    .supported_reason = "the model is linear, with normal noise",
    .workspace_size = sizeof(kalman),
    .get_bytes = get_bytes,
    .init = init_workspace,
    .run = run_kalman,
    .release = release_workspace,
};
