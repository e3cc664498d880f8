/* FROZEN. This file records what 0.1.0 did, so it repeats that version's defaults and rules and
 * must not use today's. */
#include "api/format_1.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/document.h"

/* Those that are not listed were unset, or chosen while running. */
static const char *const default_options[][2] = {
    {"filter", "auto"},
    {"deterministic", "false"},
    {"resampling", "systematic"},
    {"chains", "4"},
    {"ess", "1000"},
    {"max-iterations", "1000000"},
    {"paths", "1000"},
    {"inexact-refresh", "false"},
    {"no-report", "false"},
};

enum { MIN_RETAINED_DRAWS = 4000 };

/* The command is `skua fit ... --seed N`, then `; skua resume NAME-fit --OPTION NUMBER ...` for
 * each extension. */
static json_t *split_command(const char *command)
{
    static const char separator[] = "; skua resume ";
    const char *end = command;
    for (const char *at = command; (at = strstr(at, " --seed ")); at++) {
        const char *after = at + strlen(" --seed ");
        after += strspn(after, "0123456789");
        if (!*after || !strncmp(after, separator, strlen(separator)))
            end = after;
    }
    json_t *history = json_pack("[s%]", command, (size_t)(end - command));
    while (history && *end) {
        const char *next = strstr(end + 1, separator), *changes = NULL;
        next = next ? next : end + strlen(end);
        for (const char *at = end; (at = strstr(at, "-fit")) && at < next; at++)
            changes = at + strlen("-fit") + (at[strlen("-fit")] == '\'');
        history = document_append(history,
                                  changes ? json_stringn(changes, (size_t)(next - changes)) : NULL);
        end = next;
    }
    return history;
}

bool format_1_convert_manifest(json_t *manifest)
{
    const char *command, *name;
    json_t *resolved, *value;
    if (json_unpack(manifest, "{s:s,s:o}", "command", &command, "options", &resolved))
        return false;
    json_t *given = json_array();
    json_object_foreach(resolved, name, value) given = document_append(given, json_string(name));
    bool failed = json_object_set_new(manifest, "given", given);
    for (size_t i = 0; i < sizeof default_options / sizeof *default_options; i++)
        if (!json_object_get(resolved, default_options[i][0]))
            failed |= json_object_set_new(resolved, default_options[i][0],
                                          json_string(default_options[i][1])) != 0;
    const char *paths = json_string_value(json_object_get(resolved, "paths"));
    if (failed || !paths)
        return false;
    double retained_draws = fmin(fmax(strtod(paths, NULL), MIN_RETAINED_DRAWS), 1e5);
    return !json_object_set_new(manifest, "retained_draws",
                                json_integer((json_int_t)retained_draws)) &&
           !json_object_set_new(manifest, "history", split_command(command));
}

json_t *format_1_describe_columns(json_t *summarized)
{
    json_t *columns = json_pack("[{s:s},{s:s}]", "name", "lp__", "name", "loglik__"), *unused;
    const char *name;
    json_object_foreach(summarized, name, unused)
    {
        /* C[1,2] was C.1.2, and nothing else was escaped. */
        text header = {0};
        text_append(&header, "", 0);
        for (const char *c = name; *c; c++)
            text_append(&header, *c == '[' || *c == ',' ? "." : c, *c != ']');
        columns =
            document_append(columns, json_pack("{s:s,s:s}", "name",
                                               header.failed ? NULL : header.chars, "value", name));
        text_free(&header);
    }
    return columns;
}

/* The free parameters and each scalar that depends on a parameter, with matrices in column-major
 * order. */
json_t *format_1_describe_variables(const problem *p)
{
    const ir_model *model = p->model;
    json_t *parameters = json_array(), *summarized = json_array(), *keys = json_object();
    for (size_t index = 0; index < model->value_count; index++) {
        const ir_var *var = model->values[index].var;
        size_t k = index - var->slot;
        size_t slot = var->slot + k % var->extent[0] * var->extent[1] + k / var->extent[0];
        bool is_parameter = index < model->param_count;
        if (is_parameter && isnan(p->fixed[index]))
            parameters = document_append(parameters, json_string(model->values[index].name));
        if (is_parameter
                ? isnan(p->fixed[slot])
                : !var->rank && (var->varies & VARIES_PARAM) && var != model->extra_loglik) {
            summarized = document_append(summarized, json_string(model->values[slot].name));
            keys = document_set(keys, model->values[slot].name, json_true());
        }
    }
    json_t *variables =
        json_pack("{s:o,s:o,s:o}", "parameters", parameters, "summarized", summarized, "columns",
                  keys ? format_1_describe_columns(keys) : NULL);
    json_decref(keys);
    return variables;
}
