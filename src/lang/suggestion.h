/* "Did you mean" hints for unknown names. */
#pragma once

#include "lang/diagnostics.h"

/* Add each valid name as a candidate; `best` is the closest to `unknown_name`, or NULL. */
typedef struct {
    const char *unknown_name, *best;
    size_t distance;
} name_suggestion;

void suggestion_add_candidate(name_suggestion *n, const char *candidate);
/* "; did you mean `BEST`?", or "". */
const char *suggestion_format_hint(diagnostics *d, const name_suggestion *n);
