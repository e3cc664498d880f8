/* The command `resume`: continues or extends a stored fit. */
#include "api/manifest.h"
#include "api/sampling.h"
#include "api/variables.h"

/* Chain files that have rows keep the columns that they were started with. */
static bool update_variables(fit *f, skua_error *err)
{
    if (f->file_offsets.rows)
        return true;
    json_decref(f->variables);
    f->variables = variables_describe(&f->problem);
    return variables_bind(f, err);
}

static bool run_resume(skua_job *job, const void *directory, skua_result *result, skua_error *err)
{
    sampling_session s = {.job = job, .start_time = clock_get_seconds()};
    fit *f = &s.fit;
    f->store = store_open(directory, true, err);
    bool ok = f->store && manifest_read(job, f, err) && manifest_extend(job, f, err) &&
              fit_restore(job, f, err) && update_variables(f, err) &&
              sampling_open_chains(&s, err) &&
              (sampling_is_done(f) || store_clear_results(f->store, err)) &&
              manifest_write(job, f, err) && sampling_run(&s, result, err);
    sampling_free(&s);
    return ok;
}

skua_result *skua_resume(skua_job *job, const char *directory, skua_error *err)
{
    return job_run(job, "resume", run_resume, directory, err);
}
