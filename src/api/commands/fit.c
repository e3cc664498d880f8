/* The command `fit`: samples a new fit into a directory. */
#include "api/manifest.h"
#include "api/sampling.h"

static bool create_store(sampling_session *s, const char *directory, skua_error *err)
{
    text path = {0};
    text_printf(&path, "%s%s", directory ? directory : s->fit.name.chars, directory ? "" : "-fit");
    while (path.length > 1 && path.chars[path.length - 1] == '/')
        path.chars[--path.length] = '\0';
    if (path.failed)
        return error_out_of_memory(err);
    s->fit.store = store_create(path.chars, s->job->options.force, err);
    text_free(&path);
    return s->fit.store;
}

static bool run_fit(skua_job *job, const void *directory, skua_result *result, skua_error *err)
{
    sampling_session s = {.job = job, .start_time = clock_get_seconds()};
    bool ok = manifest_init_from_job(job, &s.fit, err) && fit_prepare(job, &s.fit, err) &&
              create_store(&s, directory, err) &&
              (store_has_file(s.fit.store, STORE_MANIFEST) || sampling_claim_directory(&s, err)) &&
              sampling_run(&s, result, err);
    sampling_free(&s);
    return ok;
}

skua_result *skua_fit(skua_job *job, const char *directory, skua_error *err)
{
    return job_run(job, "fit", run_fit, directory, err);
}
