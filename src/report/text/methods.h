/* The paragraph for a paper's methods section. */
#pragma once

#include <jansson.h>

#include "infer/diagnostics/verdict.h"
#include "lang/lang.h"

typedef struct {
    const sampler_report *report; /* of at least one iteration */
    json_t *noise_point;          /* where the noise was measured, as in the summary */
    uint64_t seed;
    bool has_external_estimator;
    const char *resampling;
    const lang_override *overrides;
    size_t override_count;
    const char *data_options; /* those that changed how the data were read; NULL for none */
} methods_input;

void describe_methods(const methods_input *in, text *out);
