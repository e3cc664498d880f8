/* Encodes a problem as a sequence of length-prefixed fields. */
#include "api/problem_message.h"

#include <string.h>

/* The options that shape the likelihood, or the memory that it may take. */
static const option_id sent_options[] = {OPTION_SET,           OPTION_TIME,
                                         OPTION_DETERMINISTIC, OPTION_PARTICLES,
                                         OPTION_FILTER,        OPTION_INEXACT_REFRESH,
                                         OPTION_THREADS,       OPTION_MISSING,
                                         OPTION_DIFFERENCE,    OPTION_ACCEPT_COLUMN};
enum { SENT_OPTION_COUNT = sizeof sent_options / sizeof *sent_options };

/* A field is its size, with its NUL, and then its bytes. Size 0 stands for NULL. */
static void append_field(text *message, const char *bytes, size_t length)
{
    uint64_t size = bytes ? length + 1 : 0;
    text_append(message, (const char *)&size, sizeof size);
    text_append(message, bytes, (size_t)size);
}

static const char *read_field(const char **at, size_t *length)
{
    uint64_t size;
    memcpy(&size, *at, sizeof size);
    *at += sizeof size + size;
    *length = size ? (size_t)size - 1 : 0;
    return size ? *at - size : NULL;
}

static void append_string(text *message, const char *string)
{
    append_field(message, string, string ? strlen(string) : 0);
}

void problem_message_encode(text *message, const inputs *in, const options *o)
{
    for (size_t i = 0; i < SENT_OPTION_COUNT; i++)
        append_string(message, o->given[sent_options[i]]);
    text_append(message, (const char *)&in->data_dialect, sizeof(table_dialect));
    text_append(message, (const char *)&in->covariate_dialect, sizeof(table_dialect));
    for (size_t i = 0; i < SKUA_INPUT_COUNT + in->read_count; i++) {
        const input_file *file = inputs_get_file(in, i);
        append_string(message, file->name);
        append_field(message, file->contents.chars, file->contents.length);
    }
}

bool problem_message_decode(const char *message, size_t size, inputs *in, options *o,
                            skua_error *err)
{
    const char *at = message;
    size_t length;
    for (size_t i = 0; i < SENT_OPTION_COUNT; i++) {
        const char *value = read_field(&at, &length);
        if (value && !options_set(o, sent_options[i], value, err))
            return false;
    }
    in->sealed = true;
    memcpy(&in->data_dialect, at, sizeof(table_dialect));
    memcpy(&in->covariate_dialect, at + sizeof(table_dialect), sizeof(table_dialect));
    at += 2 * sizeof(table_dialect);
    for (size_t i = 0; at < message + size; i++) {
        const char *name = read_field(&at, &length), *bytes = read_field(&at, &length);
        if (name && !inputs_restore(in, i, name, bytes, length, err))
            return false;
    }
    return true;
}
