/* Equalities on time that the plan's steps or rows cannot satisfy. */
#pragma once

#include "base/error.h"
#include "plan/plan.h"

/* Fails if the model has an event such as `if t == 10` that lies between two steps or rows.
 * `fixed` has each parameter's value, or NaN where it is free. */
MUST_CHECK bool equalities_check(const ir_model *model, const plan *p, const double *fixed,
                                 skua_error *err);
