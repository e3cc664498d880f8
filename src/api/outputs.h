/* What a fit writes after sampling: states.csv, paths.csv and report.html. */
#pragma once

#include "api/fit.h"

/* The fit has draws and a summary. Its options say which files to write. */
MUST_CHECK bool outputs_write(skua_job *job, fit *f, skua_result *result, skua_error *err);
