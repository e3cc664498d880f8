/* Records the shell commands that reproduce a fit. */
#include "api/reproduce.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "api/syntax.h"

void reproduce_append_word(text *out, const char *word)
{
    text_printf(out, " ");
    syntax_append_shell_word(out, word);
}

void reproduce_append_option(text *out, const options *o, option_id id)
{
    const string_list *list = options_get_list(o, id);
    for (size_t i = 0; o->given[id] && i < (list ? list->count : 1); i++) {
        text_printf(out, " --%s", skua_option_at(id)->name);
        if (skua_option_at(id)->argument)
            reproduce_append_word(out, list ? list->items[i] : o->given[id]);
    }
}

/* Frees `entry`. */
static bool append_history(fit *f, text *entry, skua_error *err)
{
    bool ok = !entry->failed &&
              (!entry->length || !json_array_append_new(f->history, encode_string(entry->chars)));
    text_free(entry);
    return ok ? reproduce_format_command(f, err) : error_out_of_memory(err);
}

bool reproduce_record_fit(fit *f, skua_error *err)
{
    static const char *const prefixes[SKUA_INPUT_COUNT] = {"", "", " --covariates", " --proposal"};
    text line = {0};
    text_printf(&line, "skua fit");
    for (size_t i = 0; i < SKUA_INPUT_COUNT; i++)
        if (f->inputs.files[i].name) {
            text_printf(&line, "%s", prefixes[i]);
            reproduce_append_word(&line, f->inputs.files[i].name);
        }
    bool has_proposal_file = f->inputs.files[SKUA_INPUT_PROPOSAL].name;
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (id != OPTION_COVARIATES && !(id == OPTION_PROPOSAL && has_proposal_file))
            reproduce_append_option(&line, &f->options, id);
    text_printf(&line, " --seed %" PRIu64, f->seed);
    f->history = json_array();
    return append_history(f, &line, err);
}

/* Tuning depends on the stopping rule, so an extended fit differs from one that had the new rule
 * from the start. */
bool reproduce_record_extension(const options *requested, fit *f, skua_error *err)
{
    static const option_id rules[] = {OPTION_ESS, OPTION_ITERATIONS, OPTION_MAX_ITERATIONS};
    text changes = {0};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        const char *previous = f->options.given[rules[i]], *current = requested->given[rules[i]];
        /* The other two end a fixed --iterations, even with their previous values. */
        bool ends_fixed_length = f->options.iterations && rules[i] != OPTION_ITERATIONS;
        if (current && (ends_fixed_length || !previous || strcmp(current, previous) != 0))
            reproduce_append_option(&changes, requested, rules[i]);
    }
    return append_history(f, &changes, err);
}

bool reproduce_is_valid(const json_t *history)
{
    for (size_t i = 0; i < json_array_size(history); i++)
        if (!json_is_string(json_array_get(history, i)))
            return false;
    return json_array_size(history) > 0;
}

/* The fit's directory as an operand that `fit -o` can create. */
static void format_directory(const fit *f, text *out)
{
    const char *path = store_get_path(f->store);
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    char *resolved = path[length - 1] == '.' ? realpath(path, NULL) : NULL;
    if (resolved)
        text_printf(out, "%s", resolved);
    else
        text_printf(out, "%s%.*s", *path == '-' ? "./" : "", (int)length, path);
    free(resolved);
}

bool reproduce_format_command(fit *f, skua_error *err)
{
    size_t count = json_array_size(f->history);
    text *out = &f->command, directory = {0};
    out->length = 0;
    text_printf(out, "%s", json_string_value(json_array_get(f->history, 0)));
    if (count > 1)
        format_directory(f, &directory);
    if (directory.failed) {
        text_free(&directory);
        return error_out_of_memory(err);
    }
    if (count > 1) {
        text_printf(out, " -o");
        reproduce_append_word(out, directory.chars);
    }
    for (size_t i = 1; i < count; i++) {
        /* If `fit` refuses the directory, it holds another fit, which must not be extended. */
        text_printf(out, " || [ $? = 3 ] && skua resume");
        reproduce_append_word(out, directory.chars);
        text_printf(out, "%s", json_string_value(json_array_get(f->history, i)));
    }
    text_free(&directory);
    return !out->failed || error_out_of_memory(err);
}
