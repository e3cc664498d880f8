/* Selects a table's time column. */
#pragma once

#include "data/table.h"
#include "ir/ir.h"

typedef struct {
    const char *name; /* or NULL */
    bool required;    /* otherwise a missing column falls back to the default */
} time_choice;

/* With `skip_guards` the rules are those of 0.1.0, whose fits do not record the column. */
MUST_CHECK bool time_column_find(const table *t, const ir_model *model, time_choice choice,
                                 bool skip_guards, size_t *column, skua_error *err);

/* Whether the cells are dates, as opposed to numbers. */
bool time_column_has_dates(const cell_column *c);
