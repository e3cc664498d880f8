/* A model compiled, bound to its data, and with some of its parameters fixed. */
#pragma once

#include "api/inputs.h"
#include "api/options.h"
#include "api/result.h"
#include "filter/filter.h"
#include "likelihood/evaluator.h"
#include "target/prior.h"

typedef struct {
    inputs *inputs;
    assignments set;
    const char *time_column, *times;
    column_rules rules, future_rules;
    bool deterministic;
    bool is_simulation;     /* as in plan_input */
    bool declarations_only; /* for the caller's own estimator */
    size_t ahead;
    data_source future_covariates;
    const atomic_bool *cancel;
} problem_spec;

/* Finding which filters apply takes longer than running a small one, so loglik caches it. */
typedef struct {
    bool is_valid;
    skua_filter requested; /* with the next field, the cache's key */
    bool has_particle_count;
    estimator chosen;
    bool has_caveat;          /* by ssm_has_caveat */
    skua_filter exact_filter; /* by select_exact_filter */
} cached_filter_choice;

/* A zeroed one is empty. */
typedef struct {
    const inputs *inputs; /* borrowed */
    ir_model *model;
    plan *plan; /* NULL without data or times */
    ssm *ssm;
    prior *prior;
    double *fixed;  /* for each parameter; NaN where it is free */
    filter *filter; /* see problem_get_filter */
    text signature; /* all in the spec that shapes the model, but for the inputs */
    cached_filter_choice filter_choice;
} problem;

problem_spec problem_spec_create(inputs *in, const options *o, const atomic_bool *cancel);

/* Loads an empty problem. Given one that was loaded from the same inputs, it keeps what it can:
 * new values of parameters cost microseconds. On failure the problem is left empty. */
MUST_CHECK bool problem_load(problem *p, const problem_spec *spec, skua_error *err);
void problem_free(problem *p);

/* Fills values[param_count] with what the list assigns, and NaN elsewhere. An array's name stands
 * for all its elements. With `strict`, a name that is not a parameter's is an error. */
MUST_CHECK bool problem_assign(const ir_model *model, const assignments *list, bool strict,
                               double *values, skua_error *err);

/* A workspace for the calling thread, which the problem owns. */
MUST_CHECK filter *problem_get_filter(problem *p, skua_error *err);

/* Whether summaries show a value: it is a free parameter, or a scalar derived from parameters. */
bool problem_is_reported(const problem *p, size_t slot);

/* Passes on the warnings about the model and its tables. */
void problem_warn(const problem *p, skua_result *result);
