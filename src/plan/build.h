/* Builds a plan from a model and its files. */
#pragma once

#include "data/source.h"
#include "plan/plan.h"

enum {
    PLAN_MAX_STEPS = 10000000,
    PLAN_MAX_CELLS = 50000000 /* steps and rows, times covariates; also rows times columns */
};

/* Give `data` or `times`. The rest is optional. */
typedef struct {
    data_source data;
    const char *times; /* `1:60`, `0:10:0.5` (from, to, by), `1,2,5`, or dates in place of times */
    data_source covariates;
    const char *time_column;
    column_rules rules;
    const table_dialect *data_dialect, *covariate_dialect; /* in place of detection */
    bool is_simulation; /* only the data's times are used, so observed columns may be absent */
    bool skip_guards;   /* as in lang_input */

    /* Rows to add after the last, at the median gap. They observe nothing, and the rows and steps
     * before them are those of the plan without them. */
    size_t ahead;
    data_source future_covariates; /* from their first time on, for the added rows */
    column_rules future_rules;     /* for that file, besides `rules` */
} plan_input;

/* The plan borrows nothing. On failure returns NULL. */
MUST_CHECK plan *plan_new(const ir_model *model, const plan_input *input, skua_error *err);
