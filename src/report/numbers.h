/* Numbers for charts, with no more digits than a chart can show. */
#pragma once

#include "report/document.h"

/* Null for a number that is not finite. */
json_t *chart_encode_number(double x);

/* x[0], x[stride], ..., rounded to a hundred-thousandth of their range, or finer if that would
 * leave a number with under three digits. */
json_t *chart_encode_numbers(const double *x, size_t count, size_t stride);

/* An object {x, y} of two such arrays. */
json_t *chart_encode_curve(const double *x, const double *y, size_t count);
