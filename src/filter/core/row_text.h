/* Text that identifies a row of the data in a message. */
#pragma once

#include "filter/core/model.h"

/* Appends "PREFIX at FILE, row N (time T)". */
void describe_data_row(const ssm *s, size_t row, const char *prefix, text *out);
/* Begins a line with the cell's value, unless it is missing. Returns whether it did. */
bool describe_data_cell(const ssm *s, size_t row, size_t column, text *out);
