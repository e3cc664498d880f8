/* A file of numbers, such as a contact matrix or a covariance. */
#pragma once

#include "base/arena.h"
#include "data/source.h"

typedef struct {
    size_t rows, columns;
    double *values;     /* by rows; all finite */
    const char **names; /* of the columns, or NULL if the file has no header */
    /* Its first row or column could as well be numeric labels, such as ages. */
    bool has_ambiguous_header, has_ambiguous_labels;
} matrix;

/* A header and a first column of labels are optional, and not counted. The result lives in
 * `memory`. Invalid contents fail with the code SKUA_ERR_DATA. */
MUST_CHECK bool matrix_parse(const data_source *source, arena *memory, matrix *result,
                             skua_error *err);

/* Drops the first row, the first column or both if they can be labels and that leaves this size.
 * Returns whether the matrix now has it. */
MUST_CHECK bool matrix_drop_labels(matrix *m, size_t rows, size_t columns);
