/* The command `summary`: a stored fit's verdict and table. */
#include "api/summary.h"

static bool run_summary(skua_job *job, const void *directory, skua_result *result, skua_error *err)
{
    fit f = {0};
    bool ok = summary_show_stored(job, directory, &f, result, err);
    fit_free(&f);
    return ok;
}

skua_result *skua_summary(skua_job *job, const char *directory, skua_error *err)
{
    return job_run(job, "summary", run_summary, directory, err);
}
