/* fit.json and the copies of the inputs: all that a fit was made from. */
#pragma once

#include "api/fit.h"

/* Gives a new fit the job's inputs, options and seed, and from them its name and command. */
MUST_CHECK bool manifest_init_from_job(const skua_job *job, fit *f, skua_error *err);

/* Takes from the job the options that `resume` may change. */
MUST_CHECK bool manifest_extend(const skua_job *job, fit *f, skua_error *err);

MUST_CHECK bool manifest_write_inputs(const fit *f, skua_error *err);
MUST_CHECK bool manifest_write(const skua_job *job, const fit *f, skua_error *err);

/* Fills f->variables alone, which stays NULL for format 1. Refuses a corrupt manifest and a newer
 * format. */
MUST_CHECK bool manifest_read_variables(fit *f, skua_error *err);

/* Fills all that the manifest and the inputs hold, from f->store. Changes no file. */
MUST_CHECK bool manifest_read(const skua_job *job, fit *f, skua_error *err);
