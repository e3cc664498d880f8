/* Formats a summary of a model. Its notes and warnings are in ir_model.diagnostics. */
#pragma once

#include "base/text.h"
#include "ir/ir.h"

/* Appends complete lines, "LABEL  TEXT", on the states, counters, dynamics, start, time unit,
 * covariates, observed columns and derived values. Priors are left to the caller. */
void lang_describe(const ir_model *model, text *out);

/* Appends the prior of the parameter in that slot as it was written, on one line:
 * "normal(3, 2) in (1, inf)". */
void lang_describe_prior(const ir_model *model, size_t slot, text *out);
