/* R's values as the text that the library reads, with a decimal point whatever the locale. */
#pragma once

#include "convert.h"

/* Strings that read back as the same doubles. */
SEXP format_numbers(SEXP numbers);

/* Replaces the job's options with a named list's. With `seeded`, a seed that the list lacks comes
 * from R's generator. */
bool options_apply(skua_job *job, SEXP options, bool seeded, skua_error *err);
