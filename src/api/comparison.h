/* Several fits side by side. */
#pragma once

#include "api/analyses.h"
#include "api/fit_list.h"

/* Each builds up `c`, a result of its own or the command's. The first takes the figures from the
 * fit's directory, or estimates them, with the help of `s`, and caches them there. */
MUST_CHECK bool comparison_add(skua_result *c, const fit *f, const posterior *p, series_summary *s,
                               skua_error *err);
void comparison_finish(skua_result *c, const fit_list *list);
