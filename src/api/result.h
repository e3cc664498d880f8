/* What a command builds: text for people, JSON for programs, and warnings. */
#pragma once

#include <jansson.h>

#include "base/advice.h"
#include "base/arena.h"
#include "base/text.h"
#include "report/document.h"

/* Building one needs no checks: running out of memory is noticed once, when the command ends. */
struct skua_result {
    text text;
    json_t *object;
    json_t *warnings; /* a list of {code, message} */
    bool untrusted, failed;
    bool is_csv; /* the text is a table, which the JSON then carries as "csv" */
    char *json;
    arena memory; /* for the draws */
    skua_draws draws;
};

MUST_CHECK skua_result *result_new(skua_error *err);

/* Takes the value. A NULL one counts as running out of memory. */
void result_set(skua_result *r, const char *key, json_t *value);

/* `code` is listed in docs/warnings.md. With `untrusted`, the exit status becomes 3. */
void result_warn(skua_result *r, const char *code, bool untrusted, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Sets the object's "warnings" and "warning_details" from the warnings so far. */
void result_set_warnings(skua_result *r);

/* Adds the warnings of an object that has those keys, or only the first as in 0.1.0. */
void result_add_warnings(skua_result *r, const json_t *object);
