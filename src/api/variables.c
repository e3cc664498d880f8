/* Chooses, stores and resolves the names of a fit's values. */
#include "api/variables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/document.h"
#include "store/column_name.h"

static bool has_reported_element(const problem *p, const ir_var *var)
{
    for (size_t k = 0; k < var->size; k++)
        if (problem_is_reported(p, var->slot + k))
            return true;
    return false;
}

/* Matrices are in column-major order, as in CmdStan's files. */
static size_t get_element_slot(const ir_var *var, size_t k)
{
    return var->slot + k % var->extent[0] * var->extent[1] + k / var->extent[0];
}

/* Makes `header` a portable name that is not among the keys of `used`, and adds it to them. */
static void choose_header(const char *name, json_t *used, text *header)
{
    column_name_sanitize(name, header);
    size_t stem_length = header->length;
    bool keeps_name = !header->failed && !strcmp(header->chars, name);
    for (size_t suffix = 1;
         !header->failed && (column_name_is_reserved(header->chars) ||
                             (!keeps_name && json_object_get(used, header->chars)));
         suffix++) {
        keeps_name = false;
        header->length = stem_length;
        text_printf(header, "_%zu", suffix);
    }
    if (!header->failed && json_object_set_new(used, header->chars, json_true()))
        header->failed = true;
}

/* Readers infer an array's shape from its columns, so its fixed elements are written too. */
static json_t *append_columns(json_t *columns, const ir_model *model, const ir_var *var,
                              json_t *used)
{
    text header = {0};
    choose_header(var->name, used, &header);
    size_t stem_length = header.length;
    for (size_t k = 0; k < var->size; k++) {
        header.length = stem_length;
        if (var->rank > 0)
            text_printf(&header, ".%zu", k % var->extent[0] + 1);
        if (var->rank > 1)
            text_printf(&header, ".%zu", k / var->extent[0] + 1);
        columns = document_append(columns, json_pack("{s:s,s:s}", "name",
                                                     header.failed ? NULL : header.chars, "value",
                                                     model->values[get_element_slot(var, k)].name));
    }
    text_free(&header);
    return columns;
}

static json_t *describe_columns(const problem *p)
{
    const ir_model *model = p->model;
    /* A name that needs no change has priority over one that is changed into it. */
    json_t *used = json_object();
    for (size_t slot = 0; slot < model->value_count; slot += model->values[slot].var->size)
        used = document_set(used, model->values[slot].var->name, json_true());
    json_t *columns = json_pack("[{s:s},{s:s}]", "name", "lp__", "name", "loglik__");
    for (size_t slot = 0; slot < model->value_count; slot += model->values[slot].var->size)
        if (has_reported_element(p, model->values[slot].var))
            columns = append_columns(columns, model, model->values[slot].var, used);
    json_decref(used);
    /* cmdstanr requires these two. They are last so that no other column's index changes. */
    columns = document_append(columns, json_pack("{s:s}", "name", "treedepth__"));
    return document_append(columns, json_pack("{s:s}", "name", "divergent__"));
}

static json_t *list_free_parameters(const problem *p)
{
    json_t *names = json_array();
    for (size_t slot = 0; slot < p->model->param_count; slot++)
        if (isnan(p->fixed[slot]))
            names = document_append(names, json_string(p->model->values[slot].name));
    return names;
}

json_t *variables_describe(const problem *p)
{
    json_t *summarized = json_array();
    for (size_t index = 0; index < p->model->value_count; index++) {
        const ir_var *var = p->model->values[index].var;
        size_t slot = get_element_slot(var, index - var->slot);
        if (problem_is_reported(p, slot))
            summarized = document_append(summarized, json_string(p->model->values[slot].name));
    }
    return json_pack("{s:o,s:o,s:o}", "parameters", list_free_parameters(p), "summarized",
                     summarized, "columns", describe_columns(p));
}

json_t *variables_extract(json_t *manifest)
{
    json_t *parameters, *summarized, *columns;
    if (json_unpack(manifest, "{s:o,s:o,s:o}", "parameters", &parameters, "summarized", &summarized,
                    "columns", &columns) ||
        !json_is_array(summarized) || !json_array_size(columns))
        return NULL;
    for (size_t i = 0; i < json_array_size(summarized); i++)
        if (!json_is_string(json_array_get(summarized, i)))
            return NULL;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *name, *value;
        if (json_unpack(json_array_get(columns, i), "{s:s,s?s}", "name", &name, "value", &value))
            return NULL;
    }
    return json_pack("{s:O,s:O,s:O}", "parameters", parameters, "summarized", summarized, "columns",
                     columns);
}

chain_column variables_parse_column(const json_t *column, const char **value_name)
{
    const char *name = json_string_value(json_object_get(column, "name"));
    *value_name = json_string_value(json_object_get(column, "value"));
    if (*value_name)
        return (chain_column){name, COLUMN_VALUE, 0};
    *value_name = name;
    if (!strcmp(name, "lp__"))
        return (chain_column){name, COLUMN_LP, 0};
    return (chain_column){name, strcmp(name, "loglik__") != 0 ? COLUMN_ZERO : COLUMN_LOGLIK, 0};
}

/* Maps each value's name to its slot, or to null if two values have that name. */
static json_t *index_slots(const ir_model *model)
{
    json_t *slots = json_object();
    for (size_t slot = 0; slot < model->value_count; slot++) {
        const char *name = model->values[slot].name;
        slots = document_set(slots, name,
                             json_object_get(slots, name) ? json_null()
                                                          : json_integer((json_int_t)slot));
    }
    return slots;
}

static bool report_mismatch(const fit *f, skua_error *err)
{
    return error_set(err, SKUA_ERR_DATA,
                     "%s/" STORE_MANIFEST " is corrupt: its names are not those of its model",
                     store_get_path(f->store));
}

static bool find_slot(const fit *f, const json_t *slots, const char *name, size_t *slot,
                      skua_error *err)
{
    const json_t *found = json_object_get(slots, name);
    if (!found)
        return report_mismatch(f, err);
    *slot = (size_t)json_integer_value(found);
    return json_is_integer(found) ||
           error_set(err, SKUA_ERR_MODEL,
                     "%s: `%s` is both a name and an element of an array; rename one of them",
                     f->inputs.files[SKUA_INPUT_MODEL].name, name);
}

bool variables_bind(fit *f, skua_error *err)
{
    const json_t *summarized = json_object_get(f->variables, "summarized");
    const json_t *columns = json_object_get(f->variables, "columns");
    json_t *slots = index_slots(f->problem.model), *parameters = list_free_parameters(&f->problem);
    free(f->slots);
    free(f->columns);
    f->slot_count = json_array_size(summarized);
    f->column_count = json_array_size(columns);
    f->slots = calloc(f->slot_count + 1, sizeof *f->slots);
    f->columns = calloc(f->column_count + 1, sizeof *f->columns);
    bool ok = ((f->variables && slots && parameters && f->slots && f->columns) ||
               error_out_of_memory(err)) &&
              (json_equal(parameters, json_object_get(f->variables, "parameters")) ||
               report_mismatch(f, err));
    for (size_t i = 0; ok && i < f->slot_count; i++)
        ok = find_slot(f, slots, json_string_value(json_array_get(summarized, i)), &f->slots[i],
                       err);
    for (size_t i = 0; ok && i < f->column_count; i++) {
        const char *name;
        f->columns[i] = variables_parse_column(json_array_get(columns, i), &name);
        ok = f->columns[i].source != COLUMN_VALUE ||
             find_slot(f, slots, name, &f->columns[i].slot, err);
    }
    json_decref(slots);
    json_decref(parameters);
    return ok;
}
