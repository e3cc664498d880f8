/* A fit's model as `predict` changes it: with other values, and rows into the future. */
#pragma once

#include "analysis/replicate.h"
#include "api/fit.h"

/* A zeroed one is empty. */
typedef struct {
    scenario scenario;
    problem problem;
    arena memory;
} scenario_model;

/* Applies the job's --set, --ahead and --covariates. With `keep_states` the model must go on from
 * the fit's states. Free it even on failure. */
MUST_CHECK bool scenario_model_create(skua_job *job, fit *f, bool keep_states, scenario_model *c,
                                      skua_error *err);

/* The model `c` with NaN for the value of `item`, one of the job's --set. NaN propagates, so its
 * output differs from c's wherever that value is read. It borrows from `c`. Free it even on
 * failure, which means that the value determines the model's structure. */
MUST_CHECK bool scenario_model_create_with_nan(skua_job *job, fit *f, const scenario_model *c,
                                               const lang_override *item,
                                               scenario_model *perturbed);

/* Fails with the reason why `item` has no effect, and what to set instead. */
MUST_CHECK bool scenario_model_reject_ineffective(const scenario_model *c,
                                                  const lang_override *item, bool keep_states,
                                                  skua_error *err);
void scenario_model_free(scenario_model *c);
