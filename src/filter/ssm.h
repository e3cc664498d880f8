/* A state-space model ready to run: its IR, its plan and its compiled kernels. */
#pragma once

#include <stdatomic.h>

#include "base/pool.h"
#include "base/text.h"
#include "likelihood/likelihood.h"
#include "plan/plan.h"
#include "runtime/declare.h"

typedef struct ssm ssm;

/* Compiles the bootstrap filter's kernel, or with `deterministic` the noise-free counterpart's,
 * which then serves for simulation too. Borrows the model, the plan (NULL will do for
 * ssm_declare) and `cancel` (may be NULL), which makes running filters fail promptly. */
MUST_CHECK ssm *ssm_new(const ir_model *model, const plan *p, bool deterministic,
                        const atomic_bool *cancel, skua_error *err);
void ssm_free(ssm *s); /* accepts NULL */

const ir_model *ssm_get_model(const ssm *s);
const plan *ssm_get_plan(const ssm *s);

/* Whether a filter is unbiased for the model. Appends to `reason` (may be NULL) why it is, or the
 * line that prevents it. Compiles nothing. */
bool ssm_supports(const ir_model *model, skua_filter kind, text *reason);

/* For a filter that applies: whether it could still miss part of the likelihood undetected. Appends
 * to `reason` (may be NULL) the line that is the cause. */
bool ssm_has_caveat(const ir_model *model, skua_filter kind, text *reason);

/* Whether each observation is provably log-concave in the states. If not, the bootstrap filter can
 * miss a mode of the path while its variance is small. Needs the twisted filter enabled. */
bool ssm_is_log_concave(const ssm *s);

/* Compiles what that filter needs. Call it before threads share `s`. */
MUST_CHECK bool ssm_enable(ssm *s, skua_filter kind, skua_error *err);

/* Lets a large filter divide its particles among the pool's threads, which changes no result. It
 * borrows the pool until it is called again with NULL. No filter may be running. */
void ssm_use_threads(ssm *s, pool *threads);

/* Fills values[value_count]: the parameters from `get_parameter`, and the rest from them. Gives in
 * log_densities[param_count] each prior's log density, not yet renormalised for truncation. */
void ssm_declare(const ssm *s, sk_parameter_callback *get_parameter, void *context, double *values,
                 double *log_densities);

/* Its workspaces are `filter`s. */
likelihood ssm_get_likelihood(ssm *s);
