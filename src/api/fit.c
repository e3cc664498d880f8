/* Prepares, restores and opens a fit. */
#include "api/fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/format_1.h"
#include "api/manifest.h"
#include "api/summary.h"
#include "api/syntax.h"
#include "api/variables.h"
#include "base/memory_limit.h"
#include "data/matrix.h"
#include "store/checkpoint.h"

void fit_free(fit *f)
{
    json_decref(f->summary);
    sampler_report_free(&f->report);
    free(f->slots);
    free(f->columns);
    json_decref(f->variables);
    json_decref(f->history);
    sampler_free(f->sampler);
    draw_set_free(f->loaded_draws);
    engine_stop(&f->engine);
    problem_free(&f->problem);
    text_free(&f->command);
    text_free(&f->name);
    options_free(&f->options);
    inputs_free(&f->inputs);
    store_close(f->store);
    *f = (fit){0};
}

/* The matrix's column for a free parameter: by name if it has a header, else by order. */
static size_t find_column(const matrix *m, const prior *p, size_t coordinate)
{
    if (!m->names)
        return coordinate;
    size_t column = 0;
    while (column < m->columns &&
           strcmp(m->names[column], prior_name(p, prior_slot(p, coordinate))) != 0)
        column++;
    return column;
}

/* A header such as R's V1, V2 names no parameter, and says nothing of their order. */
static bool check_header(matrix *m, const char *file, const prior *p, skua_error *err)
{
    size_t found = 0, missing = 0;
    for (size_t i = 0; i < m->columns; i++) {
        bool is_named = find_column(m, p, i) < m->columns;
        found += is_named;
        missing = is_named ? missing : i;
    }
    if (!found)
        m->names = NULL;
    return !found || found == m->columns ||
           error_set(err, SKUA_ERR_DATA, "%s has no column for the parameter `%s`", file,
                     prior_name(p, prior_slot(p, missing)));
}

static bool read_covariance(const fit *f, arena *memory, sampler_options *settings, skua_error *err)
{
    data_source source = inputs_get_source(&f->inputs, SKUA_INPUT_PROPOSAL);
    const prior *p = f->problem.prior;
    size_t n = prior_dimension(p);
    matrix m;
    if (!matrix_parse(&source, memory, &m, err))
        return false;
    if (m.rows != n || m.columns != n)
        return error_set(err, SKUA_ERR_DATA,
                         "%s is %zu by %zu, but needs a row and a column for each of the %zu free "
                         "parameters",
                         source.file, m.rows, m.columns, n);
    double *covariance = ARENA_NEW(memory, double, n *n);
    size_t *columns = ARENA_NEW(memory, size_t, n);
    if (!covariance || !columns)
        return error_out_of_memory(err);
    if (!check_header(&m, source.file, p, err))
        return false;
    for (size_t i = 0; i < n; i++)
        columns[i] = find_column(&m, p, i);
    for (size_t i = 0; i < n * n; i++)
        covariance[i] = m.values[columns[i / n] * n + columns[i % n]];
    settings->covariance = covariance;
    return true;
}

static bool read_start(const fit *f, arena *memory, sampler_options *settings, skua_error *err)
{
    const ir_model *model = f->problem.model;
    double *init = ARENA_NEW(memory, double, model->param_count + 1);
    if (!init)
        return error_out_of_memory(err);
    settings->init = init;
    if (!problem_assign(model, &f->options.init, true, init, err))
        return false;
    for (size_t slot = 0; slot < model->param_count; slot++)
        if (!isnan(f->problem.fixed[slot]) &&
            assignments_find(&f->options.init, model->values[slot].name))
            return error_set(err, SKUA_ERR_ARGUMENT,
                             "give `%s` in " OPTION("set") " or in " OPTION("init") ", not both",
                             model->values[slot].name);
    return true;
}

static sampler_options get_sampler_options(const fit *f)
{
    const options *o = &f->options;
    const char *proposal = o->given[OPTION_PROPOSAL];
    sampler_proposal adaptive = proposal && !strcmp(proposal, "ram") ? PROPOSAL_RAM : PROPOSAL_AUTO;
    return (sampler_options){
        .key = job_derive_key(f->seed, KEY_FIT),
        .chains = o->chains,
        .ess = o->ess,
        .max_iterations = o->max_iterations,
        .iterations = o->iterations,
        .has_warmup = o->given[OPTION_WARMUP] || o->warmup,
        .warmup = o->warmup,
        .proposal = f->inputs.files[SKUA_INPUT_PROPOSAL].name ? PROPOSAL_FIXED : adaptive,
        .inexact_refresh = o->inexact_refresh,
        .keep = f->retained_draws,
    };
}

static bool create_sampler(fit *f, skua_error *err)
{
    sampler_options settings = get_sampler_options(f);
    arena memory = {0};
    if ((!f->options.init.count || read_start(f, &memory, &settings, err)) &&
        (!f->inputs.files[SKUA_INPUT_PROPOSAL].name ||
         read_covariance(f, &memory, &settings, err)) &&
        /* A checkpoint holds a copy while it is written. */
        memory_check(2 * (double)sampler_get_max_bytes(&f->engine.target, &settings), "the sampler",
                     "use fewer " OPTION("chains") " or " OPTION("paths"), err))
        f->sampler = sampler_new(&f->engine.target, &settings, err);
    arena_free(&memory);
    return f->sampler;
}

static bool start_engine(skua_job *job, fit *f, skua_error *err)
{
    if (!job_load_from(job, &f->inputs, &f->options, JOB_DATA, &f->problem, err))
        return false;
    if (!f->variables)
        f->variables = f->is_format_1 ? format_1_describe_variables(&f->problem)
                                      : variables_describe(&f->problem);
    return variables_bind(f, err) && engine_start(&f->engine, job, &f->problem, &f->options, err);
}

/* The version that made the fit may have selected another filter than this one would. */
static bool start_stored_engine(skua_job *job, fit *f, skua_error *err)
{
    if (!start_engine(job, f, err))
        return false;
    if (f->options.filter != SKUA_FILTER_AUTO || job->estimator.loglik)
        return true;
    const char *names[FILTER_KIND_END - FILTER_KIND_BEGIN + 1] = {0};
    for (unsigned kind = FILTER_KIND_BEGIN; kind < FILTER_KIND_END; kind++)
        names[kind - FILTER_KIND_BEGIN] = filter_get_traits(kind)->name;
    sampler_options settings = get_sampler_options(f);
    unsigned index = 0;
    return checkpoint_read_estimator(f->store, &f->engine.target, &settings, names, &index, err) &&
           engine_pin_filter(&f->engine, &f->options, FILTER_KIND_BEGIN + index, err);
}

bool fit_prepare(skua_job *job, fit *f, skua_error *err)
{
    return start_engine(job, f, err) && create_sampler(f, err);
}

bool fit_restore(skua_job *job, fit *f, skua_error *err)
{
    sampler_options settings = get_sampler_options(f);
    return start_stored_engine(job, f, err) && create_sampler(f, err) &&
           checkpoint_restore_sampler(f->store, &f->engine.target, &settings, f->sampler,
                                      &f->file_offsets, err);
}

bool fit_load_draws(skua_job *job, fit *f, skua_error *err)
{
    sampler_options settings = get_sampler_options(f);
    if (start_stored_engine(job, f, err))
        f->loaded_draws = checkpoint_load_draws(f->store, &f->engine.target, &settings, err);
    return f->loaded_draws;
}

bool fit_open(skua_job *job, const char *directory, fit *f, skua_error *err)
{
    f->store = store_open(directory, false, err);
    if (!f->store || !manifest_read(job, f, err) || !fit_load_draws(job, f, err))
        return false;
    if (!f->loaded_draws->iterations)
        return error_set(err, SKUA_ERR_ARGUMENT,
                         "%s has no draws yet; let it run, or go on with " COMMAND("resume"),
                         directory);
    return summary_build(job, f, err);
}

json_t *fit_read_json(const store *s, const char *name, skua_error *err)
{
    text contents = {0};
    json_t *value = NULL;
    json_error_t parse_error;
    if (store_read(s, name, &contents, err) &&
        !(value = json_loadb(contents.chars, contents.length, 0, &parse_error)))
        error_record(err, SKUA_ERR_DATA, "%s/%s is corrupt at line %d: %s", store_get_path(s), name,
                     parse_error.line, parse_error.text);
    text_free(&contents);
    return value;
}

bool fit_write_json(const store *s, const char *name, const json_t *value, skua_error *err)
{
    json_t *copy = json_deep_copy(value);
    char *chars = syntax_format_json(copy, SKUA_SYNTAX_COMMAND_LINE)
                      ? json_dumps(copy, JSON_INDENT(2))
                      : NULL;
    json_decref(copy);
    if (!chars)
        return error_out_of_memory(err);
    size_t length = strlen(chars);
    chars[length] = '\n';
    bool ok = store_write(s, name, chars, length + 1, err);
    free(chars);
    return ok;
}
