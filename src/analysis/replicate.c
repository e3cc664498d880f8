/* Simulates each replicate from one draw, or forecasts groups of them from one filter. */
#include "analysis/replicate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "filter/selection.h"

typedef struct {
    simulator *simulator;
    filter *filter;
    double *scratch;
    text fault, first_fault;
    size_t faults, first_faulty;
} replicate_worker;

typedef struct {
    const posterior *p;
    posterior_range range;
    const replicates *job;
    const ssm *model;
    size_t rows, columns;
    replicate_worker *workers; /* by thread */
} replication;

const char *replicates_get_source_name(replicate_source from)
{
    static const char *const names[FROM_COUNT] = {"initial", "fitted", "previous"};
    return names[from];
}

size_t replicates_get_draw_index(const posterior *p, replicate_source from, size_t total, size_t i)
{
    size_t group = from == FROM_PREVIOUS ? REPLICATE_GROUP : 1;
    return posterior_get_draw_index(p, (total + group - 1) / group, i / group);
}

static const double *get_replicate_values(const replication *r, size_t i)
{
    size_t index = replicates_get_draw_index(r->p, r->job->from, r->range.total, i);
    return draw_set_get_draw(r->p->draw_set, index).values;
}

typedef struct {
    const scenario *scenario;
    const double *fitted;
} scenario_draw;

static double get_scenario_parameter(void *context, const sk_prior *declaration)
{
    const scenario_draw *d = context;
    size_t slot = d->scenario->fitted_slot[declaration->slot];
    return slot == SCENARIO_GIVEN ? d->scenario->given[declaration->slot] : d->fitted[slot];
}

static bool simulate_replicate(void *context, size_t index, size_t thread, skua_error *err)
{
    const replication *r = context;
    const replicates *job = r->job;
    const ir_model *model = ssm_get_model(r->model);
    replicate_worker *w = &r->workers[thread];
    if (!w->scratch && !(w->scratch = calloc(2 * model->value_count + 1, sizeof(double))))
        return error_out_of_memory(err);
    if (!w->simulator && !(w->simulator = simulator_new(r->model, err)))
        return false;

    size_t i = r->range.first + index, fitted_rows = ssm_get_plan(r->p->model)->row_count;
    bool fitted = job->from == FROM_FITTED;
    simulation run = {
        .values = get_replicate_values(r, i),
        .key = sk_key_child(r->p->key, fitted ? NOISE_FROM_FITTED : NOISE_FROM_INITIAL, i),
        .runs = 1,
        .path = fitted ? job->paths + index * fitted_rows * model->state_count : NULL,
        .known_rows = fitted ? fitted_rows : 0,
        .states = job->states ? job->states + index * r->rows * model->state_count : NULL,
        .observations = job->observations + index * r->rows * r->columns,
        .tolerates_bad_index = true,
        .fault = &w->fault,
    };
    if (job->scenario) {
        ssm_declare(r->model, get_scenario_parameter, &(scenario_draw){job->scenario, run.values},
                    w->scratch, w->scratch + model->value_count);
        run.values = w->scratch;
        run.state_is_set = job->scenario->state_is_set;
        run.new_states = job->scenario->new_states;
    }
    if (!simulator_run(w->simulator, &run, err))
        return false;
    if (w->fault.length && w->faults++ == 0) {
        w->first_faulty = index;
        text_append(&w->first_fault, w->fault.chars, w->fault.length);
    }
    text_free(&w->fault);
    return true;
}

static bool forecast_group(void *context, size_t group, size_t thread, skua_error *err)
{
    const replication *r = context;
    const posterior *p = r->p;
    replicate_worker *w = &r->workers[thread];
    size_t cells = r->rows * r->columns, first = group * REPLICATE_GROUP;
    if (!w->scratch && !(w->scratch = calloc(cells * REPLICATE_GROUP + 1, sizeof(double))))
        return error_out_of_memory(err);
    if (!w->filter && !(w->filter = filter_new(p->model, err)))
        return false;

    size_t i = r->range.first + first;
    likelihood_request request = {get_replicate_values(r, i),
                                  sk_key_child(p->key, NOISE_FROM_PREVIOUS, i),
                                  select_forecast_filter(draw_set_get_settings(p->draw_set))};
    for (size_t c = 0; c < cells * REPLICATE_GROUP; c++)
        w->scratch[c] = NAN; /* for the rows after a collapse */
    likelihood_estimate estimate;
    filter_details details = {.forecasts = w->scratch, .forecast_draws = REPLICATE_GROUP};
    /* These particles can reach a bad index that the fit's did not. Later rows then stay NaN. */
    skua_error failure;
    if (!filter_run(w->filter, &request, &estimate, &details, &failure) &&
        failure.code != SKUA_ERR_MODEL)
        return error_set(err, failure.code, "%s", failure.message);
    for (size_t d = 0; d < REPLICATE_GROUP && first + d < r->range.count; d++)
        for (size_t row = 0; row < r->rows; row++)
            memcpy(r->job->observations + (first + d) * cells + row * r->columns,
                   w->scratch + (row * REPLICATE_GROUP + d) * r->columns,
                   r->columns * sizeof(double));
    return true;
}

static void clear_mid_window_cells(const replication *r)
{
    const bool *mid_window = ssm_get_plan(r->model)->mid_window;
    size_t cells = r->rows * r->columns;
    for (size_t c = 0; c < cells; c++)
        for (size_t i = 0; mid_window[c] && i < r->range.count; i++)
            r->job->observations[i * cells + c] = NAN;
}

static void collect_faults(const replicate_worker *workers, size_t threads, replicates *job)
{
    const replicate_worker *earliest = NULL;
    for (const replicate_worker *w = workers; w < workers + threads; w++) {
        job->faults += w->faults;
        if (w->faults && (!earliest || w->first_faulty < earliest->first_faulty))
            earliest = w;
    }
    if (earliest && !job->first_fault.length)
        text_append(&job->first_fault, earliest->first_fault.chars, earliest->first_fault.length);
}

bool replicates_draw(const posterior *p, posterior_range range, const char *stage, replicates *job,
                     skua_error *err)
{
    size_t threads = pool_get_thread_count(p->target->threads);
    const ssm *model = job->scenario ? job->scenario->model : p->model;
    replication r = {p,
                     range,
                     job,
                     model,
                     ssm_get_plan(model)->row_count,
                     ssm_get_model(model)->column_count,
                     calloc(threads, sizeof(replicate_worker))};
    if (!r.workers)
        return error_out_of_memory(err);
    /* Without noise in the states, the rows before add nothing to the parameters. */
    bool is_filtered =
        job->from == FROM_PREVIOUS &&
        !filter_get_traits(draw_set_get_settings(p->draw_set).kind)->omits_process_noise;
    size_t groups = (range.count + REPLICATE_GROUP - 1) / REPLICATE_GROUP;
    bool ok = is_filtered
                  ? posterior_run_parallel(p, stage, groups, forecast_group, &r, err)
                  : posterior_run_parallel(p, stage, range.count, simulate_replicate, &r, err);
    clear_mid_window_cells(&r);
    collect_faults(r.workers, threads, job);
    for (replicate_worker *w = r.workers; w < r.workers + threads; w++) {
        simulator_free(w->simulator);
        filter_free(w->filter);
        free(w->scratch);
        text_free(&w->fault);
        text_free(&w->first_fault);
    }
    free(r.workers);
    return ok;
}
