/* Reads the input files and runs the stages that fill a plan. */
#include "plan/build.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/advice.h"
#include "plan/builder.h"

static series_options get_series_options(plan_builder *b, table_dialect *dialect,
                                         const table_dialect *stored)
{
    if (stored)
        *dialect = *stored;
    return (series_options){.time = {b->input->time_column, b->input->time_column},
                            .dialect = dialect,
                            .rules = b->input->rules,
                            .skip_guards = b->input->skip_guards,
                            .warnings = &b->plan->warnings,
                            .warning_memory = &b->plan->memory};
}

static bool append_list(plan_builder *b, string_list *list, string_list added)
{
    const char **items = ARENA_NEW(&b->scratch, const char *, list->count + added.count);
    if (!items)
        return error_out_of_memory(b->err);
    for (size_t i = 0; i < list->count + added.count; i++)
        items[i] = i < list->count ? list->items[i] : added.items[i - list->count];
    *list = (string_list){items, list->count + added.count};
    return true;
}

static bool read_covariate_file(plan_builder *b, time_series *s, const data_source *source,
                                series_options options)
{
    if (!source->file)
        return true;
    if (!b->model->covariate_count)
        return error_set(b->err, SKUA_ERR_ARGUMENT,
                         "%s was given for covariates, but the model declares none. Add a line "
                         "such as `covariate pop`.",
                         source->file);
    const char *name = b->input->time_column ? b->input->time_column : b->plan->time_column;
    options.time = (time_choice){name, b->input->time_column && !b->input->data.file};
    return series_read(s, b->model, source, options, &b->scratch, b->err);
}

/* This file is never part of a stored fit, so the guards always apply to it. */
static bool read_future_covariate_file(plan_builder *b)
{
    series_options options = get_series_options(b, &b->future_dialect, NULL);
    const column_rules *added = &b->input->future_rules;
    options.skip_guards = false;
    return append_list(b, &options.rules.missing, added->missing) &&
           append_list(b, &options.rules.differenced, added->differenced) &&
           append_list(b, &options.rules.accepted, added->accepted) &&
           read_covariate_file(b, &b->future_covariates, &b->input->future_covariates, options);
}

/* A misspelt name must not leave an option without effect. */
static bool check_names(plan_builder *b, string_list names, const char *option,
                        const time_series *first, const time_series *second)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (series_has_column(first, b->model, name) || series_has_column(second, b->model, name))
            continue;
        const table *t = first->table.rows ? &first->table : &second->table;
        if (!t->rows)
            return error_set(b->err, SKUA_ERR_ARGUMENT,
                             "%s names a column, but no table was given to which it applies",
                             option);
        char purpose[64];
        snprintf(purpose, sizeof purpose, "which %s names", option);
        table_report_missing_column(t, name, purpose, b->err);
        return false;
    }
    return true;
}

static bool check_rules(plan_builder *b, column_rules rules, const time_series *first,
                        const time_series *second)
{
    return check_names(b, rules.differenced, OPTION("difference"), first, second) &&
           check_names(b, rules.accepted, OPTION("accept-column"), first, second);
}

static bool read_files(plan_builder *b)
{
    const plan_input *in = b->input;
    plan *p = b->plan;
    if (!in->data.file == !in->times)
        return error_set(b->err, SKUA_ERR_ARGUMENT, "give either a data file or " OPTION("times"));
    if (in->times) {
        if (!series_from_times(&b->data, b->model, in->times, &b->scratch, b->err))
            return false;
    } else {
        series_options options = get_series_options(b, &p->data_dialect, in->data_dialect);
        if (!series_read(&b->data, b->model, &in->data, options, &b->scratch, b->err) ||
            !builder_copy_string(b, in->data.file, &p->data_file) ||
            !builder_use_column(b, &b->data, b->data.time_column, &p->time_column))
            return false;
    }
    p->has_dates = b->data.has_dates;
    return read_covariate_file(
               b, &b->covariates, &in->covariates,
               get_series_options(b, &p->covariate_dialect, in->covariate_dialect)) &&
           read_future_covariate_file(b) && check_rules(b, in->rules, &b->data, &b->covariates) &&
           check_rules(b, in->future_rules, &b->future_covariates, &b->future_covariates);
}

static bool list_unused_columns(plan_builder *b)
{
    plan *p = b->plan;
    const table *t = &b->data.table;
    p->unused_headers = ARENA_NEW(&p->memory, const char *, t->columns);
    if (!p->unused_headers)
        return error_out_of_memory(b->err);
    for (size_t j = 0; j < t->columns; j++)
        if (!b->data_columns_used[j] && *t->names[j] &&
            !builder_use_column(b, &b->data, j, &p->unused_headers[p->unused_count++]))
            return false;
    return true;
}

static bool fill_plan(plan_builder *b)
{
    return read_files(b) && rows_fill(b) && counters_schedule_resets(b) && steps_fill(b) &&
           covariates_fill(b) && list_unused_columns(b);
}

plan *plan_new(const ir_model *model, const plan_input *input, skua_error *err)
{
    plan_builder b = {.model = model, .input = input, .plan = calloc(1, sizeof(plan)), .err = err};
    bool ok = b.plan ? fill_plan(&b) : error_out_of_memory(err);
    table_free(&b.data.table);
    table_free(&b.covariates.table);
    table_free(&b.future_covariates.table);
    arena_free(&b.scratch);
    if (ok)
        return b.plan;
    plan_free(b.plan);
    return NULL;
}

void plan_free(plan *p)
{
    if (!p)
        return;
    arena_free(&p->memory);
    free(p);
}
