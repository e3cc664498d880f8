/* The command `compare`: ranks fits to the same data. */
#include "api/comparison.h"
#include "report/text/comparison.h"

static bool run_compare(skua_job *job, const void *argument, skua_result *result, skua_error *err)
{
    fit_list list = *(const fit_list *)argument;
    if (list.count == 0)
        return error_set(err, SKUA_ERR_ARGUMENT, "name the fits to compare");
    bool ok = fit_list_open(job, &list, err) && fit_list_check_comparable(&list, err);
    for (size_t i = 0; ok && i < list.count; i++) {
        posterior p = analyses_get_posterior(job, &list.fits[i]);
        series_summary s = {0};
        ok = comparison_add(result, &list.fits[i], &p, &s, err);
        analyses_add_fit_warning(&list.fits[i], result);
        series_free(&s);
    }
    if (ok) {
        comparison_finish(result, &list);
        describe_comparison(result->object, &result->text);
    }
    fit_list_free(&list);
    return ok;
}

skua_result *skua_compare(skua_job *job, const char *const *directories, size_t count,
                          skua_error *err)
{
    return job_run(job, "compare", run_compare, &(fit_list){directories, count, NULL}, err);
}
