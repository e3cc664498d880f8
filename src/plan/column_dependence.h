/* Which observed columns depend on a covariate. */
#pragma once

#include "ir/ir.h"

/* By variable id: whether an observed column's density may depend on the covariate. Returns NULL if
 * memory runs out. */
MUST_CHECK const bool *find_dependent_columns(const ir_model *model, const ir_var *covariate,
                                              arena *memory);
