/* Guards for a counter that is declared without a `window`. */
#pragma once

#include "plan/builder.h"

/* Fails unless each value that reads the counter covers one row, and the gaps are nearly equal. */
MUST_CHECK bool default_window_check(plan_builder *b, size_t counter, double median_gap);
