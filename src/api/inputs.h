/* The files that define a problem, held as bytes. A zeroed one is empty. */
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "data/dialect.h"

typedef struct {
    char *name; /* NULL for no file */
    text contents;
} input_file;

typedef struct {
    input_file files[SKUA_INPUT_COUNT];
    input_file *reads; /* what the model's read("...") named, by that name */
    size_t read_count;
    bool sealed; /* read("...") finds only those, as it must in someone else's fit */
    /* As problem_load last resolved them. Sealed inputs are read with them. */
    table_dialect data_dialect, covariate_dialect;
} inputs;

void inputs_free(inputs *in);

/* As skua_job_input. Sets `changed` unless the name and bytes are those already held. */
MUST_CHECK bool inputs_put(inputs *in, skua_input which, const char *name, const char *bytes,
                           size_t length, bool *changed, skua_error *err);

/* The files, and then the reads, share one numbering. They are restored in that order. */
const input_file *inputs_get_file(const inputs *in, size_t index);
MUST_CHECK bool inputs_restore(inputs *in, size_t index, const char *name, const char *bytes,
                               size_t length, skua_error *err);

/* A lang_input's read_file, with an `inputs` for context. */
MUST_CHECK bool inputs_read(void *context, const char *name, text *contents, skua_error *err);

/* The dialects as an object keyed by table. Returns NULL if memory runs out. */
json_t *inputs_encode_dialects(const inputs *in);
/* The reverse. Accepts NULL, for a fit that records none. Returns false if they are corrupt. */
MUST_CHECK bool inputs_decode_dialects(inputs *in, const json_t *dialects);

data_source inputs_get_source(const inputs *in, skua_input which);

/* Appends the model's file name without its directory or extension. */
void inputs_format_model_name(const inputs *in, text *out);
