/* The ranking of compared fits, in words. A fit's `figures` are its item in the list "fits". */
#pragma once

#include <jansson.h>

#include "base/text.h"

bool has_biased_dic(const json_t *figures);
bool has_negative_pd(const json_t *figures);
bool has_unreliable_evidence(const json_t *figures);

/* Returns a list of sentences, or NULL if memory runs out. */
json_t *build_comparison_verdict(const json_t *fits);

/* Appends the text of `compare`. */
void describe_comparison(const json_t *comparison, text *out);
