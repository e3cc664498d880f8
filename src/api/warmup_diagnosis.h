/* The diagnosis of a fit without draws: its best point, its noise, and the rows that cause it. */
#pragma once

#include "api/fit.h"

/* Appends nothing for a fit that has draws or no starting point. It runs a few small filters, even
 * if the job was cancelled. */
MUST_CHECK bool describe_warmup(skua_job *job, fit *f, text *out, skua_error *err);
