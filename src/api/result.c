/* Builds a result, and implements its public accessors. */
#include "api/result.h"

#include "api/syntax.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

skua_result *result_new(skua_error *err)
{
    skua_result *r = calloc(1, sizeof *r);
    if (r) {
        r->object = json_object();
        r->warnings = json_array();
    }
    if (r && r->object && r->warnings)
        return r;
    skua_result_free(r);
    error_out_of_memory(err);
    return NULL;
}

void skua_result_free(skua_result *result)
{
    if (!result)
        return;
    text_free(&result->text);
    json_decref(result->object);
    json_decref(result->warnings);
    arena_free(&result->memory);
    free(result->json);
    free(result);
}

void result_set(skua_result *r, const char *key, json_t *value)
{
    if (json_object_set_new(r->object, key, value))
        r->failed = true;
}

void result_warn(skua_result *r, const char *code, bool untrusted, const char *format, ...)
{
    text message = {0};
    va_list args;
    va_start(args, format);
    text_vprintf(&message, format, args);
    va_end(args);
    while (!message.failed && message.length && message.chars[message.length - 1] == '\n')
        message.chars[--message.length] = '\0';
    r->failed |= message.failed ||
                 json_array_append_new(r->warnings, json_pack("{s:s,s:o}", "code", code, "message",
                                                              encode_string(message.chars)));
    r->untrusted |= untrusted;
    text_free(&message);
}

void result_set_warnings(skua_result *r)
{
    json_t *messages = json_array();
    for (size_t i = 0; i < json_array_size(r->warnings); i++) {
        json_t *warning = json_array_get(r->warnings, i);
        const char *message = get_string_field(warning, "message");
        messages = document_append(messages, json_string(message));
        r->failed |= syntax_has_reference(message) &&
                     json_object_set_new(warning, "parts", syntax_split_message(message));
    }
    result_set(r, "warnings", messages);
    result_set(r, "warning_details", json_incref(r->warnings));
}

/* In 0.1.0, a warning that had a code ended its first line with it, in brackets. */
static void add_legacy_warning(skua_result *r, const char *message)
{
    const char *end = message + strcspn(message, "\n"), *start = end;
    while (start > message && start[-1] != ' ')
        start--;
    char code[32];
    if (start == end || end[-1] != ']' || sscanf(start, "[%31[a-z-]]", code) != 1)
        strcpy(code, "unspecified");
    result_warn(r, code, false, "%s", message);
}

void result_add_warnings(skua_result *r, const json_t *object)
{
    const json_t *messages = json_object_get(object, "warnings");
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *details = json_array_get(json_object_get(object, "warning_details"), i);
        const char *stored = json_string_value(json_array_get(messages, i));
        text message = {0};
        syntax_join_message(json_object_get(details, "parts"), &message);
        r->failed |= message.failed;
        if (stored && *get_string_field(details, "code"))
            result_warn(r, get_string_field(details, "code"), false, "%s",
                        message.length ? message.chars : stored);
        else if (stored)
            add_legacy_warning(r, stored);
        text_free(&message);
    }
}

const char *skua_result_text(const skua_result *result)
{
    return result->text.chars ? result->text.chars : "";
}

const char *skua_result_json(skua_result *result)
{
    /* Made on demand, because a loop over skua_loglik seldom wants it. */
    if (result->json)
        return result->json;
    if (result->is_csv)
        result_set(result, "csv", encode_string(skua_result_text(result)));
    if (!result->failed)
        result->json = json_dumps(result->object, JSON_INDENT(2));
    return result->json;
}

double skua_result_number(const skua_result *result, const char *key)
{
    return decode_number(json_object_get(result->object, key));
}

bool skua_result_trusted(const skua_result *result)
{
    return !result->untrusted;
}

const char *skua_result_warning(const skua_result *result, size_t index)
{
    return json_string_value(json_object_get(json_array_get(result->warnings, index), "message"));
}

const char *skua_result_warning_code(const skua_result *result, size_t index)
{
    return json_string_value(json_object_get(json_array_get(result->warnings, index), "code"));
}

const skua_draws *skua_result_draws(const skua_result *result)
{
    return result->draws.names ? &result->draws : NULL;
}
