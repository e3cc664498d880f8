/* Converts the fit.json of skua 0.1.0, in memory, to format 2. */
#pragma once

#include "api/problem.h"

/* Adds all that format 2 has, except the dialects and the variables. False if the manifest is
 * malformed. */
MUST_CHECK bool format_1_convert_manifest(json_t *manifest);

/* The variables (see variables.h) that 0.1.0 chose. Both return NULL if memory runs out. */
json_t *format_1_describe_variables(const problem *p);

/* Their columns alone, without the model: from an object whose keys are the summarized names. */
json_t *format_1_describe_columns(json_t *summarized);
