/* The definition of each filter, by kind. */
#pragma once

#include "filter/core/definition.h"
#include "filter/filter.h"

const filter_definition *filter_get_definition(skua_filter kind);

/* support.c: false, with the reason, unless the filter applies and its kernel is loaded. */
MUST_CHECK bool ssm_check_enabled(const ssm *s, skua_filter kind, skua_error *err);
