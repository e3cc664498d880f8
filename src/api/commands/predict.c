/* Replicates are drawn and handed over a few at a time, so only a summary needs memory for all. */
#include <stdlib.h>
#include <string.h>

#include "api/analyses.h"
#include "api/scenario.h"
#include "api/series_csv.h"
#include "base/memory_limit.h"
#include "report/text/commands.h"

enum { DEFAULT_DRAW_COUNT = 1000, CHUNK_VALUE_COUNT = 1 << 20, MAX_CHUNK_GROUPS = 10 };

typedef struct {
    skua_job *job;
    posterior posterior;
    const ir_model *model;
    size_t draws, chunk;
    size_t rows, fitted_rows, first_row; /* rows before the first are not shown */
    size_t states, columns;              /* those shown */
    plan_label *times;
    path_set paths;
    replicates drawn;
    double *gathered; /* for a summary: draws x shown rows x (states + columns) */
} prediction;

static const char *get_source_name(const prediction *p, size_t row)
{
    bool forecast = p->drawn.from == FROM_FITTED && row >= p->fitted_rows;
    return forecast ? "forecast" : replicates_get_source_name(p->drawn.from);
}

static void append_chunk(const prediction *p, posterior_range range, text *out)
{
    text prefix = {0};
    for (size_t k = 0; k < range.count; k++) {
        size_t i = range.first + k;
        for (size_t row = p->first_row; row < p->rows; row++) {
            if (row == p->first_row || row == p->fitted_rows) {
                prefix.length = 0;
                text_printf(&prefix, "%zu,%s", i + 1, get_source_name(p, row));
                series_csv_append_origin(
                    &prefix, &p->posterior,
                    replicates_get_draw_index(&p->posterior, p->drawn.from, range.total, i));
                text_append(&prefix, ",", 1);
            }
            text_append(out, prefix.chars, prefix.length);
            text_append(out, p->times[row].chars, strlen(p->times[row].chars));
            series_csv_append_numbers(out, p->drawn.states + (k * p->rows + row) * p->states,
                                      p->states);
            series_csv_append_numbers(out, p->drawn.observations + (k * p->rows + row) * p->columns,
                                      p->columns);
            text_append(out, "\n", 1);
        }
    }
    out->failed |= prefix.failed;
    text_free(&prefix);
}

static void gather_chunk(const prediction *p, posterior_range range)
{
    double *to = p->gathered + range.first * (p->rows - p->first_row) * (p->states + p->columns);
    for (size_t k = 0; k < range.count; k++)
        for (size_t row = p->first_row; row < p->rows; row++) {
            memcpy(to, p->drawn.states + (k * p->rows + row) * p->states, p->states * sizeof *to);
            to += p->states;
            memcpy(to, p->drawn.observations + (k * p->rows + row) * p->columns,
                   p->columns * sizeof *to);
            to += p->columns;
        }
}

static bool append_summary(const prediction *p, text *out, skua_error *err)
{
    size_t width = p->states + p->columns, cells = (p->rows - p->first_row) * width;
    band *bands = bands_new(p->gathered, p->draws, cells, p->posterior.target->threads, err);
    if (!bands)
        return false;
    text_printf(out, "from,time,variable," SERIES_CSV_BAND_HEADER);
    for (size_t cell = 0; cell < cells; cell++) {
        size_t row = p->first_row + cell / width, i = cell % width;
        text_printf(out, "%s,", get_source_name(p, row));
        series_csv_append_band(out, &p->times[row],
                               i < p->states ? p->model->states[i].name
                                             : p->model->columns[i - p->states].name,
                               &bands[cell]);
    }
    free(bands);
    return true;
}

static bool draw_replicates(prediction *p, skua_result *result, skua_error *err)
{
    if (!p->gathered) {
        text_printf(&result->text, "draw,from,chain,iteration,time");
        series_csv_append_names(&result->text, p->model->states, p->states);
        series_csv_append_names(&result->text, p->model->columns, p->columns);
        text_printf(&result->text, "\n");
    }
    for (posterior_range range = {.total = p->draws}; range.first < p->draws;
         range.first += p->chunk) {
        range.count = p->draws - range.first < p->chunk ? p->draws - range.first : p->chunk;
        if (!job_report_stage(p->job, "predicting", (double)range.first / (double)p->draws, err) ||
            (p->drawn.from == FROM_FITTED &&
             !paths_rebuild(&p->posterior, range, NULL, &p->paths, err)) ||
            !replicates_draw(&p->posterior, range, NULL, &p->drawn, err))
            return false;
        if (p->gathered)
            gather_chunk(p, range);
        else
            append_chunk(p, range, &result->text);
        if (!job_flush_output(p->job, result, err))
            return false;
    }
    return (!p->gathered || append_summary(p, &result->text, err)) &&
           job_flush_output(p->job, result, err);
}

/* Sets *differs if the shown rows of the last chunk change under `perturbed`, which has the same
 * noise. `other` holds that model's replicates. */
static void compare_replicates(const prediction *p, posterior_range range, replicates *other,
                               bool *differs)
{
    *differs = !replicates_draw(&p->posterior, range, NULL, other, NULL) || other->faults;
    for (size_t k = 0; k < range.count && !*differs; k++) {
        size_t first = k * p->rows + p->first_row, count = p->rows - p->first_row;
        *differs = memcmp(p->drawn.states + first * p->states, other->states + first * p->states,
                          count * p->states * sizeof(double)) != 0 ||
                   memcmp(p->drawn.observations + first * p->columns,
                          other->observations + first * p->columns,
                          count * p->columns * sizeof(double)) != 0;
    }
}

/* A value that matters shows in the first few replicates, so the ranges start small. */
static bool find_effect(prediction *p, replicates *other, bool *has_effect, skua_error *err)
{
    posterior_range range = {.total =
                                 p->draws > DEFAULT_DRAW_COUNT ? p->draws : DEFAULT_DRAW_COUNT};
    path_set paths = {.states = p->paths.states};
    replicates drawn = p->drawn;
    bool ok = true;
    for (; ok && !*has_effect && range.first < range.total; range.first += range.count) {
        range.count = range.first < p->chunk ? range.first + 1 : p->chunk;
        if (range.count > range.total - range.first)
            range.count = range.total - range.first;
        ok =
            job_report_stage(p->job, "predicting", 0, err) &&
            (drawn.from != FROM_FITTED || paths_rebuild(&p->posterior, range, NULL, &paths, err)) &&
            replicates_draw(&p->posterior, range, NULL, &drawn, err);
        if (ok)
            compare_replicates(p, range, other, has_effect);
    }
    text_free(&drawn.first_fault);
    return ok;
}

/* Fails if some --set cannot affect the output, which would pass for a result of the scenario. */
static bool check_scenario(prediction *p, fit *f, scenario_model *changed, skua_error *err)
{
    const assignments *set = &p->job->options.set;
    bool ok = true;
    for (size_t i = 0; ok && i < set->count; i++) {
        scenario_model perturbed = {0};
        bool has_effect =
            !scenario_model_create_with_nan(p->job, f, changed, &set->items[i], &perturbed);
        replicates other = {
            .from = p->drawn.from,
            .scenario = &perturbed.scenario,
            .paths = p->drawn.paths,
            .states = ARENA_NEW(&perturbed.memory, double, p->chunk * p->rows * p->states + 1),
            .observations =
                ARENA_NEW(&perturbed.memory, double, p->chunk * p->rows * p->columns + 1)};
        ok = ((other.states && other.observations) || error_out_of_memory(err)) &&
             find_effect(p, &other, &has_effect, err) &&
             (has_effect || scenario_model_reject_ineffective(changed, &set->items[i],
                                                              other.from == FROM_FITTED, err));
        text_free(&other.first_fault);
        scenario_model_free(&perturbed);
    }
    return ok;
}

static bool allocate_buffers(prediction *p, const ssm *model, arena *memory, skua_error *err)
{
    size_t states = p->model->state_count, cells = p->rows * (2 * states + p->columns);
    size_t groups = CHUNK_VALUE_COUNT / (cells * REPLICATE_GROUP + 1) + 1;
    size_t shown_cell_count = (p->rows - p->first_row) * (p->states + p->columns);
    p->chunk = REPLICATE_GROUP * (groups < MAX_CHUNK_GROUPS ? groups : MAX_CHUNK_GROUPS);
    p->chunk = p->chunk < p->draws ? p->chunk : p->draws;
    bool summary = p->job->options.summary;
    double buffered_draws = summary         ? (double)p->draws
                            : p->job->write ? 3 * (double)p->chunk
                                            : 9 * (double)p->draws;
    if (!memory_check(((double)(p->chunk * cells) + buffered_draws * (double)shown_cell_count) *
                          sizeof(double),
                      "the replicates", "ask for fewer " OPTION("draws"), err))
        return false;
    p->times = series_csv_format_times(model);
    p->paths.states = ARENA_NEW(memory, double, p->chunk * p->fitted_rows * states + 1);
    p->drawn.paths = p->paths.states;
    p->drawn.states = ARENA_NEW(memory, double, p->chunk * p->rows * states + 1);
    p->drawn.observations = ARENA_NEW(memory, double, p->chunk * p->rows * p->columns + 1);
    p->gathered = summary ? ARENA_NEW(memory, double, p->draws *shown_cell_count + 1) : NULL;
    return (p->times && p->paths.states && p->drawn.states && p->drawn.observations &&
            (!summary || p->gathered)) ||
           error_out_of_memory(err);
}

static void add_missing_value_warnings(const prediction *p, skua_result *result)
{
    analyses_add_path_warning(&p->paths, result);
    if (p->drawn.faults)
        result_warn(result, "invalid-value", p->drawn.faults * 100 > p->draws,
                    "%zu of the %zu replicates met an invalid argument, and are NA from there on. "
                    "The first:\n%s",
                    p->drawn.faults, p->draws,
                    p->drawn.first_fault.chars ? p->drawn.first_fault.chars : "");
    for (size_t i = 0; i < p->columns; i++)
        if (p->model->column_uses[i].observed && !p->model->column_uses[i].simulated)
            result_warn(
                result, "not-simulated", false,
                "`%s` is NA throughout: it has a `logdensity`, and no `simulate` block draws it",
                p->model->columns[i].name);
}

static bool predict_replicates(prediction *p, fit *f, skua_result *result, skua_error *err)
{
    const options *o = &p->job->options;
    scenario_model changed = {0};
    arena memory = {0};
    const ssm *model = f->problem.ssm;
    bool ok = true;
    if (o->ahead || o->set.count) {
        ok = scenario_model_create(p->job, f, p->drawn.from == FROM_FITTED, &changed, err);
        p->drawn.scenario = &changed.scenario;
        model = changed.scenario.model;
    }
    if (ok) {
        p->model = ssm_get_model(model);
        p->rows = ssm_get_plan(model)->row_count;
        p->fitted_rows = f->problem.plan->row_count;
        p->first_row = o->ahead && !o->given[OPTION_FROM] ? p->fitted_rows : 0;
        p->states = p->drawn.from == FROM_PREVIOUS ? 0 : p->model->state_count;
        p->columns = p->model->column_count;
        ok = allocate_buffers(p, model, &memory, err) && check_scenario(p, f, &changed, err) &&
             draw_replicates(p, result, err);
    }
    if (ok)
        add_missing_value_warnings(p, result);
    result->is_csv = !p->job->write;
    free(p->times);
    text_free(&p->drawn.first_fault);
    arena_free(&memory);
    scenario_model_free(&changed);
    return ok;
}

static bool run_checks(const prediction *p, const fit *f, skua_result *result, skua_error *err)
{
    series_summary s = {0};
    bool ok = analyses_check(&p->posterior, p->draws, &s, err);
    json_t *checks = analyses_encode_checks(&f->problem, s.checks);
    series_free(&s);
    describe_predictive_checks(checks, p->draws, &result->text);
    if (!json_array_size(checks))
        result_warn(result, "not-simulated", false,
                    "no column can be simulated; add a `simulate` block to the model");
    result_set(result, "checks", checks);
    return ok;
}

static bool check_options(const skua_job *job, skua_error *err)
{
    const options *o = &job->options;
    bool changed = o->ahead || o->set.count;
    if (o->checks && (changed || o->summary || o->from != PREDICT_FROM_INITIAL))
        return error_set(
            err, SKUA_ERR_ARGUMENT,
            OPTION("checks") " tests the fitted model's replicates from the initial state, so it "
                             "takes no " OPTION("ahead") ", " OPTION("set") ", " OPTION(
                                 "summary") " or other " OPTION("from"));
    if (o->from == PREDICT_FROM_PREVIOUS && changed)
        return error_set(
            err, SKUA_ERR_ARGUMENT,
            OPTION_VALUE("from", "previous") " filters the fitted model's own data, so it takes "
                                             "no " OPTION("ahead") " or " OPTION("set"));
    if (o->given[OPTION_COVARIATES] && !o->ahead)
        return error_set(
            err, SKUA_ERR_ARGUMENT,
            "predict's " OPTION("covariates") " are the future's, so give " OPTION("ahead") " too");
    return !job->estimator.loglik ||
           error_set(err, SKUA_ERR_ARGUMENT, "an estimator cannot simulate");
}

static bool run_predict(skua_job *job, const void *directory, skua_result *result, skua_error *err)
{
    static const replicate_source sources[] = {[PREDICT_FROM_INITIAL] = FROM_INITIAL,
                                               [PREDICT_FROM_FITTED] = FROM_FITTED,
                                               [PREDICT_FROM_PREVIOUS] = FROM_PREVIOUS};
    const options *o = &job->options;
    fit f = {0};
    prediction p = {.job = job, .draws = o->draws ? o->draws : DEFAULT_DRAW_COUNT};
    p.drawn.from = o->ahead && !o->given[OPTION_FROM] ? FROM_FITTED : sources[o->from];
    bool ok = check_options(job, err) && fit_open(job, directory, &f, err);
    if (ok)
        p.posterior = analyses_get_posterior(job, &f);
    /* Without a seed of its own, it draws the replicates that the fit's report shows. */
    if (o->given[OPTION_SEED])
        p.posterior.key = job_derive_key(job->seed, KEY_PREDICT);
    ok = ok &&
         (o->checks ? run_checks(&p, &f, result, err) : predict_replicates(&p, &f, result, err));
    if (ok) {
        analyses_add_fit_warning(&f, result);
        result_set(result, "from", json_string(replicates_get_source_name(p.drawn.from)));
        result_set(result, "draws", json_integer((json_int_t)p.draws));
        result_set(result, "seed",
                   o->given[OPTION_SEED] ? json_integer((json_int_t)job->seed) : json_null());
        result_set(result, "exact", json_boolean(f.report.exact));
    }
    fit_free(&f);
    return ok;
}

skua_result *skua_predict(skua_job *job, const char *directory, skua_error *err)
{
    return job_run(job, "predict", run_predict, directory, err);
}
