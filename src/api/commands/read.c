/* skua_read: a stored fit's summary, with every draw in memory. */
#include "api/format_1.h"
#include "api/summary.h"
#include "api/variables.h"
#include "base/memory_limit.h"

/* The draws are lp__, loglik__ and the summary's values. Other columns are skipped. */
static bool read_draws(const fit *f, const json_t *columns, skua_result *result, skua_error *err)
{
    const json_t *summarized = json_object_get(f->summary, "parameters");
    size_t chains = (size_t)json_integer_value(json_object_get(f->summary, "chains"));
    size_t rows = (size_t)json_integer_value(json_object_get(f->summary, "iterations"));
    size_t column_count = json_array_size(columns), variable_count = 0;
    if (!memory_check((double)rows * (double)(chains * column_count * sizeof(double)), "the draws",
                      "read a part of the chain files instead", err))
        return false;
    const char **names = ARENA_NEW(&result->memory, const char *, column_count);
    double **outputs = ARENA_NEW(&result->memory, double *, column_count);
    double *values = ARENA_NEW(&result->memory, double, column_count *chains *rows + 1);
    if (!column_count || !names || !outputs || !values)
        return error_out_of_memory(err);
    for (size_t i = 0; i < column_count; i++) {
        const char *name;
        chain_column column = variables_parse_column(json_array_get(columns, i), &name);
        if (column.source == COLUMN_ZERO ||
            (column.source == COLUMN_VALUE && !json_object_get(summarized, name)))
            continue;
        outputs[i] = values + variable_count * chains * rows;
        if (!(names[variable_count++] = arena_printf(&result->memory, "%s", name)))
            return error_out_of_memory(err);
    }
    for (size_t c = 0; c < chains; c++)
        if (!chains_read(f->store, c, rows, column_count, outputs, err))
            return false;
    result->draws = (skua_draws){rows, chains, variable_count, names, values};
    return true;
}

static bool read_fit(skua_job *job, const char *directory, fit *f, skua_result *result,
                     skua_error *err)
{
    if (!summary_show_stored(job, directory, f, result, err))
        return false;
    json_t *columns = f->variables
                          ? json_incref(json_object_get(f->variables, "columns"))
                          : format_1_describe_columns(json_object_get(f->summary, "parameters"));
    bool ok = read_draws(f, columns, result, err);
    json_decref(columns);
    return ok;
}

static bool run_read(skua_job *job, const void *directory, skua_result *result, skua_error *err)
{
    fit f = {0};
    bool ok = read_fit(job, directory, &f, result, err);
    fit_free(&f);
    return ok;
}

skua_result *skua_read(skua_job *job, const char *directory, skua_error *err)
{
    return job_run(job, "summary", run_read, directory, err);
}
