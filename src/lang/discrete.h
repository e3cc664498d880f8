/* Whether a model has a meaningful deterministic counterpart. */
#pragma once

#include "base/error.h"
#include "ir/ir.h"

/* Fails if an operation needs the integer value of a discrete draw, which its mean lacks. */
MUST_CHECK bool discrete_check_means(const ir_model *model, skua_error *err);
