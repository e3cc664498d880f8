/* Formats the references to options and commands in a message. A front end is one row of
 * `formatters`. */
#include "api/syntax.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/options.h"
#include "report/document.h"

enum { MARKER_LENGTH = sizeof ADVICE_END_MARKER - 1 };

/* `value` is NULL if the reference has none. */
typedef void reference_formatter(text *out, const char *name, const char *value);

void syntax_append_shell_word(text *out, const char *word)
{
    static const char unquoted[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/";
    if (*word && !word[strspn(word, unquoted)]) {
        text_printf(out, "%s", word);
        return;
    }
    text_printf(out, "'");
    for (; *word; word++)
        text_append(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    text_printf(out, "'");
}

/* A string literal of C or R. */
static void append_string_literal(text *out, const char *value)
{
    text_printf(out, "\"");
    for (; *value; value++)
        text_printf(out, "%s%c", *value == '"' || *value == '\\' ? "\\" : "", *value);
    text_printf(out, "\"");
}

/* `operands` is NULL, or has ADVICE_VALUE_MARKER between its items. */
static void append_operands(text *out, const char *operands, const char *separator,
                            void (*append)(text *, const char *))
{
    while (operands) {
        const char *end = strstr(operands, ADVICE_VALUE_MARKER);
        char *operand = end ? strndup(operands, (size_t)(end - operands)) : strdup(operands);
        out->failed |= !operand;
        append(out, operand ? operand : "");
        text_printf(out, "%s", end ? separator : "");
        free(operand);
        operands = end ? end + MARKER_LENGTH : NULL;
    }
}

static void format_shell_option(text *out, const char *name, const char *value)
{
    if (!strcmp(name, "output"))
        text_printf(out, "-o");
    else
        text_printf(out, "--%s", name);
    if (!value)
        return;
    text_printf(out, *value == '-' ? "=" : " ");
    syntax_append_shell_word(out, value);
}

static void format_shell_command(text *out, const char *name, const char *operands)
{
    text_printf(out, operands ? "skua %s " : "`skua %s`", name);
    append_operands(out, operands, " ", syntax_append_shell_word);
}

static void format_c_option(text *out, const char *name, const char *value)
{
    text_printf(out, "\"%s\"", name);
    if (!value)
        return;
    text_printf(out, " = ");
    append_string_literal(out, value);
}

static void format_c_command(text *out, const char *name, const char *operands)
{
    text_printf(out, "skua_%s()%s", name, operands ? " on " : "");
    append_operands(out, operands, " and ", append_string_literal);
}

static bool is_decimal_number(const char *value)
{
    char *end;
    (void)strtod(value, &end);
    return end != value && !*end && !value[strspn(value, "0123456789+-.e")];
}

static void format_r_option(text *out, const char *name, const char *value)
{
    text_printf(out, "`");
    for (const char *c = name; *c; c++)
        text_append(out, *c == '-' ? "_" : c, 1);
    option_id id;
    if (value && is_decimal_number(value)) {
        text_printf(out, " = %s", value);
    } else if (value) {
        text_printf(out, " = ");
        append_string_literal(out, value);
    } else if (options_find(name, &id, NULL) && !skua_option_at(id)->argument) {
        text_printf(out, " = TRUE");
    }
    text_printf(out, "`");
}

static void format_r_command(text *out, const char *name, const char *operands)
{
    /* R's summary() of a fit is only the table of parameters. */
    const char *function = !strcmp(name, "summary") ? "read" : name;
    const char *quote = operands ? "" : "`";
    text_printf(out, "%s%s%s(", quote, !strcmp(name, "predict") ? "" : "skua_", function);
    append_operands(out, operands, ", ", append_string_literal);
    text_printf(out, ")%s", quote);
}

static const struct {
    reference_formatter *option, *command;
} formatters[] = {
    [SKUA_SYNTAX_C] = {format_c_option, format_c_command},
    [SKUA_SYNTAX_COMMAND_LINE] = {format_shell_option, format_shell_command},
    [SKUA_SYNTAX_R] = {format_r_option, format_r_command},
};

/* Returns the first opening marker, or NULL. */
static const char *find_reference(const char *message)
{
    const char *option = strstr(message, ADVICE_OPTION_MARKER);
    const char *command = strstr(message, ADVICE_COMMAND_MARKER);
    return !option || (command && command < option) ? command : option;
}

bool syntax_has_reference(const char *message)
{
    return find_reference(message);
}

typedef struct {
    const char *start, *end; /* in the message, with the markers */
    bool is_option;
    char *name; /* the caller frees it; NULL if memory ran out */
    const char *value;
} reference;

/* Returns false if the message has no complete reference. */
static bool parse_reference(const char *message, reference *r)
{
    const char *start = find_reference(message);
    const char *end = start ? strstr(start, ADVICE_END_MARKER) : NULL;
    if (!end)
        return false;
    char *name = strndup(start + MARKER_LENGTH, (size_t)(end - start) - MARKER_LENGTH);
    char *separator = name ? strstr(name, ADVICE_VALUE_MARKER) : NULL;
    if (separator)
        *separator = '\0';
    *r = (reference){start, end + MARKER_LENGTH,
                     !strncmp(start, ADVICE_OPTION_MARKER, MARKER_LENGTH), name,
                     separator ? separator + MARKER_LENGTH : NULL};
    return true;
}

void syntax_append_message(text *out, skua_syntax syntax, const char *message)
{
    for (reference r; parse_reference(message, &r); message = r.end) {
        text_append(out, message, (size_t)(r.start - message));
        reference_formatter *format =
            r.is_option ? formatters[syntax].option : formatters[syntax].command;
        if (r.name)
            format(out, r.name, r.value);
        else
            out->failed = true;
        free(r.name);
    }
    text_append(out, message, strlen(message));
}

json_t *syntax_split_message(const char *message)
{
    json_t *parts = json_array();
    for (reference r; parse_reference(message, &r); message = r.end) {
        if (r.start > message)
            parts = document_append(parts, json_stringn(message, (size_t)(r.start - message)));
        parts = document_append(parts, json_pack("{s:s,s:s*}", r.is_option ? "option" : "command",
                                                 r.name, "value", r.value));
        free(r.name);
    }
    return *message ? document_append(parts, json_string(message)) : parts;
}

void syntax_join_message(const json_t *parts, text *out)
{
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        const char *option = get_string_field(part, "option");
        const char *command = get_string_field(part, "command");
        const char *value = json_string_value(json_object_get(part, "value"));
        if (json_is_string(part))
            text_printf(out, "%s", json_string_value(part));
        else if (*option || *command)
            text_printf(out, "%s%s%s%s" ADVICE_END_MARKER,
                        *option ? ADVICE_OPTION_MARKER : ADVICE_COMMAND_MARKER,
                        *option ? option : command, value ? ADVICE_VALUE_MARKER : "",
                        value ? value : "");
    }
}

void syntax_format_text(text *message, skua_syntax syntax)
{
    if (message->failed || !message->chars || !find_reference(message->chars))
        return;
    text formatted = {0};
    syntax_append_message(&formatted, syntax, message->chars);
    text_free(message);
    *message = formatted;
}

void syntax_format_error(skua_error *err, skua_syntax syntax)
{
    if (!err || !find_reference(err->message))
        return;
    text formatted = {0};
    syntax_append_message(&formatted, syntax, err->message);
    if (formatted.failed)
        error_out_of_memory(err);
    else
        snprintf(err->message, sizeof err->message, "%s", formatted.chars);
    text_free(&formatted);
}

bool syntax_format_json(json_t *value, skua_syntax syntax)
{
    bool ok = true;
    if (json_is_string(value) && find_reference(json_string_value(value))) {
        text formatted = {0};
        syntax_append_message(&formatted, syntax, json_string_value(value));
        ok = !formatted.failed && !json_string_set(value, formatted.chars);
        text_free(&formatted);
    }
    for (size_t i = 0; ok && i < json_array_size(value); i++)
        ok = syntax_format_json(json_array_get(value, i), syntax);
    for (void *at = json_object_iter(value); ok && at; at = json_object_iter_next(value, at))
        ok = syntax_format_json(json_object_iter_value(at), syntax);
    return ok;
}
