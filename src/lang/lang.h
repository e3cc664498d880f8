/* Model text to a checked IR. */
#pragma once

#include "base/text.h"
#include "ir/ir.h"

typedef struct {
    const char *name; /* `K`, `b[2]`, or `b` for every element */
    double value;
} lang_override;

typedef struct {
    const char *file; /* for messages */
    const char *source;
    size_t length;
    /* Those that name constants apply here. Parameters are left for the sampler to fix, and any
     * other name is an error. */
    const lang_override *overrides;
    size_t override_count;
    /* Appends the bytes of the file named in a `read("...")`. */
    bool (*read_file)(void *context, const char *name, text *contents, skua_error *err);
    void *context;
    /* The caller has its own likelihood, so the model has priors and values but no blocks. */
    bool declarations_only;
    /* The model belongs to a stored fit, which must open even if a newer guard would reject it. */
    bool skip_guards;
} lang_input;

/* On failure returns NULL, with the errors found in err. */
MUST_CHECK ir_model *lang_compile(const lang_input *input, skua_error *err);
void ir_model_free(ir_model *model); /* accepts NULL */

/* Appends "FILE:LINE:COLUMN: MESSAGE", that line of the model, and a caret under the span. */
void lang_format_diagnostic(const ir_model *model, ir_span span, const char *message, text *out);
