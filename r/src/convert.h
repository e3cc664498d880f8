/* The library's values as R's. */
#pragma once

#define R_NO_REMAP
#include <Rinternals.h>
#include <skua.h>

SEXP convert_string(const char *text);

/* list(text, values, warnings, draws). `values` is the JSON object, or NULL for CSV. */
SEXP convert_result(skua_result *result, bool has_json);

/* list(status, message) */
SEXP convert_error(const skua_error *err);
