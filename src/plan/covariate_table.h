/* One covariate's column in one file, and how it aligns with the plan's steps and rows. */
#pragma once

#include "plan/builder.h"

typedef struct {
    const time_series *series; /* NULL if no file has it */
    size_t column;
    const double *values;
    const double *times; /* the series' own, but for those that the file rounded */
} covariate_table;

/* Fills source->times. A time that is a step's or a row's, rounded to a few decimals, becomes that
 * time. Rows after `last_time` do not affect how earlier ones are aligned. */
MUST_CHECK bool covariate_table_align(plan_builder *b, covariate_table *source, bool is_constant,
                                      double last_time);

bool is_category_code(double value); /* a small integer */

/* Whether the values are those of a switch or a code, for which a value between two is an error. */
bool covariate_table_is_categorical(const plan_builder *b, const covariate_table *source,
                                    size_t slot);

/* The first row, within steps [first_step, end_step), that no step reads although its value is a
 * pulse that the steps on both sides miss; else SIZE_MAX. Sets *step to the step that contains it.
 * `end_value` is the covariate at the end of the last step, or NaN. */
size_t covariate_table_find_unread_row(const plan_builder *b, const covariate_table *source,
                                       size_t slot, size_t first_step, size_t end_step,
                                       double end_value, size_t *step);

/* The maximum floating-point error between a step's time and the time of `row`. */
double covariate_table_get_tolerance(const covariate_table *source, size_t row);
