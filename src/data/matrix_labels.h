/* Whether a matrix's first row or column of numbers may be labels. */
#pragma once

#include "data/matrix.h"
#include "data/records.h"

/* Sets m->has_ambiguous_header and m->has_ambiguous_labels. The values begin at record `first`,
 * after `label_count` columns of labels. */
void matrix_flag_numeric_labels(matrix *m, const records *r, size_t first, size_t label_count);
