/* The names that drive a fit's summary and chain files. They are chosen once, for a new fit, and
 * stored in fit.json, so a later version that would choose differently still continues the same
 * files. f->variables is an object of three arrays:
 *
 *     parameters   the free parameters' names, in the model's order
 *     summarized   the names of the values in the summary
 *     columns      {"name": "b.2", "value": "b[2]"}; the sampler's own have no "value" */
#pragma once

#include "api/fit.h"

/* Chooses them for a new fit. NULL if memory runs out. */
json_t *variables_describe(const problem *p);

/* Takes them from a manifest. NULL if they are absent or malformed. */
json_t *variables_extract(json_t *manifest);

/* Sets f->slots and f->columns from f->variables, by looking each name up in the model. */
MUST_CHECK bool variables_bind(fit *f, skua_error *err);

/* Parses one of the columns, but for its slot. `value_name` is the model's name for its value, or
 * the header's for a column of the sampler's. */
chain_column variables_parse_column(const json_t *column, const char **value_name);
