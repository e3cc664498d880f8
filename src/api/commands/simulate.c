/* skua simulate: states and observations, as CSV. */
#include "filter/simulate.h"

#include <math.h>
#include <string.h>

#include "api/job.h"
#include "api/series_csv.h"
#include "base/memory_limit.h"
#include "plan/describe.h"
#include "store/decimal.h"

enum {
    MAX_BATCH_RUNS = 64,
    MAX_BATCH_CELLS = 1 << 21,
    MAX_PRIOR_ATTEMPTS = 100,
    FLUSH_BYTES = 1 << 16
};

typedef struct {
    skua_job *job;
    const problem *problem;
    const ir_model *model;
    const plan *plan;
    skua_result *result;
    arena memory;
    plan_label *times; /* the leading rows', then the plan's */
    double *point, *values, *states, *observations;
    text parameter_cells; /* the last cells of each row: the parameters that came from the prior */
    text fault;
} simulation_session;

static void append_cell(text *out, double x)
{
    series_csv_append_numbers(out, &x, 1);
}

static const double *get_file_covariate(const simulation_session *s, size_t slot)
{
    return s->plan->file_covariates ? s->plan->file_covariates[slot] : NULL;
}

static void append_header(const simulation_session *s, text *out)
{
    const ir_model *model = s->model;
    text_printf(out, "run,time");
    series_csv_append_names(out, model->states, model->state_count);
    for (size_t i = 0; i < model->column_count; i++)
        if (model->column_uses[i].observed)
            series_csv_append_names(out, &model->columns[i], 1);
    for (size_t i = 0; i < model->covariate_count; i++)
        if (get_file_covariate(s, i))
            series_csv_append_names(out, &model->covariates[i], 1);
    for (size_t i = 0; i < prior_dimension(s->problem->prior); i++)
        series_csv_append_names(out, &model->values[prior_slot(s->problem->prior, i)], 1);
    text_append(out, "\n", 1);
}

/* `line` counts the leading rows too, which hold nothing but covariates. */
static void append_row(const simulation_session *s, size_t run, size_t batch_index, size_t line,
                       text *out)
{
    const ir_model *model = s->model;
    bool leading = line < s->plan->leading_rows;
    size_t row = line - s->plan->leading_rows, offset = batch_index * s->plan->row_count + row;
    char prefix[DECIMAL_CAPACITY + sizeof(plan_label)],
        *end = decimal_write(prefix, (double)run + 1);
    *end++ = ',';
    text_append(out, prefix, (size_t)(stpcpy(end, s->times[line].chars) - prefix));
    for (size_t i = 0; i < model->state_count; i++)
        append_cell(out, leading ? NAN : s->states[offset * model->state_count + i]);
    for (size_t i = 0; i < model->column_count; i++) {
        bool missing = leading || s->plan->mid_window[row * model->column_count + i];
        if (model->column_uses[i].observed)
            append_cell(out, missing ? NAN : s->observations[offset * model->column_count + i]);
    }
    for (size_t i = 0; i < model->covariate_count; i++)
        if (get_file_covariate(s, i))
            append_cell(out, get_file_covariate(s, i)[line]);
    text_append(out, s->parameter_cells.chars, s->parameter_cells.length);
}

static bool draw_parameters(simulation_session *s, sk_key key, skua_error *err)
{
    const prior *p = s->problem->prior;
    rng stream;
    rng_start(&stream, key);
    /* A draw can round onto its bound, as a gamma's with a tiny shape does. */
    bool found = false;
    for (int attempt = 0; attempt < MAX_PRIOR_ATTEMPTS && !found; attempt++)
        found = prior_draw(p, &stream, NULL, s->point, s->values).declared > -INFINITY;
    if (!found) {
        text reason = {0};
        prior_explain(p, s->values, &reason);
        error_record(err, SKUA_ERR_MODEL, "cannot draw from the prior: %s",
                     reason.length ? reason.chars : "");
        text_free(&reason);
        return false;
    }
    s->parameter_cells.length = 0;
    for (size_t i = 0; i < prior_dimension(p); i++)
        append_cell(&s->parameter_cells, s->values[prior_slot(p, i)]);
    text_append(&s->parameter_cells, "\n", 1);
    return !s->parameter_cells.failed || error_out_of_memory(err);
}

static bool simulate_batch(simulation_session *s, simulator *sim, size_t first, size_t count,
                           skua_error *err)
{
    sk_key root = job_derive_key(s->job->seed, KEY_SIMULATE);
    simulation request = {.values = s->values,
                          .key = sk_key_child(root, 0, first),
                          .runs = count,
                          .states = s->states,
                          .observations = s->observations,
                          .fault = s->fault.length ? NULL : &s->fault};
    if (!draw_parameters(s, sk_key_child(root, 1, first), err) ||
        !simulator_run(sim, &request, err))
        return false;
    for (size_t batch_index = 0; batch_index < count; batch_index++)
        for (size_t line = 0; line < s->plan->leading_rows + s->plan->row_count; line++) {
            append_row(s, first + batch_index, batch_index, line, &s->result->text);
            if (s->result->text.length > FLUSH_BYTES && !job_flush_output(s->job, s->result, err))
                return false;
        }
    return true;
}

static bool allocate_buffers(simulation_session *s, size_t batch_size, skua_error *err)
{
    const ir_model *model = s->model;
    const plan *p = s->plan;
    size_t cells = batch_size * p->row_count;
    if (!memory_check((double)cells * (double)(model->state_count + model->column_count) * 8,
                      "one run", "simulate fewer rows", err))
        return false;
    s->times = ARENA_NEW(&s->memory, plan_label, p->leading_rows + p->row_count);
    s->point = ARENA_NEW(&s->memory, double, model->param_count + 1);
    s->values = ARENA_NEW(&s->memory, double, model->value_count + 1);
    s->states = ARENA_NEW(&s->memory, double, cells * model->state_count + 1);
    s->observations = ARENA_NEW(&s->memory, double, cells * model->column_count + 1);
    if (!s->times || !s->point || !s->values || !s->states || !s->observations)
        return error_out_of_memory(err);
    for (size_t line = 0; line < p->leading_rows + p->row_count; line++) {
        double time =
            line < p->leading_rows ? p->file_times[line] : p->rows[line - p->leading_rows].time;
        s->times[line] = plan_format_time(model, p->has_dates, time);
    }
    return true;
}

/* Runs with the same parameters share the lanes of a vector. */
static size_t get_batch_size(const simulation_session *s)
{
    size_t cells = s->plan->row_count * (s->model->state_count + s->model->column_count);
    size_t max_runs = MAX_BATCH_CELLS / (cells + 1);
    if (prior_dimension(s->problem->prior) || !max_runs)
        return 1;
    return max_runs < MAX_BATCH_RUNS ? max_runs : MAX_BATCH_RUNS;
}

static bool simulate_all(simulation_session *s, size_t runs, skua_error *err)
{
    size_t batch_size = get_batch_size(s);
    simulator *sim =
        allocate_buffers(s, batch_size, err) ? simulator_new(s->problem->ssm, err) : NULL;
    bool ok = sim;
    if (ok)
        append_header(s, &s->result->text);
    for (size_t done = 0; ok && done < runs; done += batch_size)
        ok = job_report_stage(s->job, "simulating", (double)done / (double)runs, err) &&
             simulate_batch(s, sim, done, batch_size < runs - done ? batch_size : runs - done, err);
    simulator_free(sim);
    return ok && job_flush_output(s->job, s->result, err);
}

static void add_warnings(const simulation_session *s)
{
    problem_warn(s->problem, s->result);
    for (size_t i = 0; i < s->model->column_count; i++)
        if (s->model->column_uses[i].observed && !s->model->column_uses[i].simulated)
            result_warn(s->result, "not-simulated", false,
                        "`%s` has only a logdensity, so it is simulated as missing; assign it in a "
                        "simulate block",
                        s->model->columns[i].name);
    if (s->fault.length)
        result_warn(s->result, "invalid-value", true,
                    "a run met an invalid value, and is NA from there on.\n%s", s->fault.chars);
}

static bool run_simulate(skua_job *job, const void *unused, skua_result *result, skua_error *err)
{
    (void)unused;
    if (!job_load(job, JOB_SIMULATED, err) || !job_report_seed(job, err))
        return false;
    const problem *p = &job->problem;
    simulation_session s = {
        .job = job, .problem = p, .model = p->model, .plan = p->plan, .result = result};
    size_t runs = job->options.runs ? job->options.runs : 1;
    bool ok = simulate_all(&s, runs, err);
    add_warnings(&s);
    result->is_csv = true;
    result_set(result, "runs", json_integer((json_int_t)runs));
    result_set(result, "seed", json_integer((json_int_t)job->seed));
    text_free(&s.fault);
    text_free(&s.parameter_cells);
    arena_free(&s.memory);
    return ok;
}

skua_result *skua_simulate(skua_job *job, skua_error *err)
{
    return job_run(job, "simulate", run_simulate, NULL, err);
}
