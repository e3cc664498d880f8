/* The command `report`: writes the HTML page of one fit, or of several. */
#include "api/comparison.h"
#include "api/report_data.h"
#include "base/file.h"
#include "report/page.h"
#include "sys/stat.h"

enum { MAX_OVERLAID = 8, MAX_PAGE_BYTES = 64 << 20 };

static bool check_destination(const char *path, skua_error *err)
{
    struct stat status;
    if (stat(path, &status) || (S_ISREG(status.st_mode) && status.st_size == 0))
        return true;
    text existing = {0};
    bool is_report = S_ISREG(status.st_mode) &&
                     file_read(path, MAX_PAGE_BYTES, SKUA_ERR_ARGUMENT, &existing, NULL) &&
                     page_is_report(existing.chars, existing.length);
    text_free(&existing);
    return is_report ||
           error_set(
               err, SKUA_ERR_ARGUMENT,
               "%s exists and is not a report of skua's; name another file with " OPTION("output"),
               path);
}

static bool add_fit(skua_job *job, const fit_list *list, size_t index, json_t *described,
                    skua_result *compared, skua_result *result, skua_error *err)
{
    const fit *f = &list->fits[index];
    posterior p = analyses_get_posterior(job, f);
    series_summary s = {0};
    json_t *entry = NULL;
    if (report_draw_paths(f, &p, &s, result, err))
        entry = report_describe(f, &p, &s, list->count, err);
    bool ok = entry && (!json_array_append_new(described, entry) || error_out_of_memory(err)) &&
              (!compared || comparison_add(compared, f, &p, &s, err));
    series_free(&s);
    analyses_add_fit_warning(f, result);
    return ok;
}

/* Fits to different observations can still be overlaid, with the reason in place of their table. */
static bool build_page(skua_job *job, const fit_list *list, text *page, skua_result *result,
                       skua_error *err)
{
    skua_error difference;
    bool has_several = list->count > 1,
         comparable = has_several && fit_list_check_comparable(list, &difference);
    skua_result *compared = result_new(err);
    json_t *described = json_array();
    bool ok = compared;
    for (size_t i = 0; ok && i < list->count; i++)
        ok = add_fit(job, list, i, described, comparable ? compared : NULL, result, err);
    if (ok && has_several) {
        if (comparable)
            comparison_finish(compared, list);
        else
            result_warn(compared, "not-comparable", false, "%s", difference.message);
        result_set_warnings(compared);
        ok = !compared->failed || error_out_of_memory(err);
    }
    ok = ok && report_build_page(json_incref(described), has_several ? compared->object : NULL,
                                 page, err);
    skua_result_free(compared);
    json_decref(described);
    return ok;
}

static bool run_report(skua_job *job, const void *argument, skua_result *result, skua_error *err)
{
    fit_list list = *(const fit_list *)argument;
    if (list.count == 0 || list.count > MAX_OVERLAID)
        return error_set(err, SKUA_ERR_ARGUMENT, "a report shows from 1 to %d fits", MAX_OVERLAID);
    const char *file = job->options.given[OPTION_OUTPUT];
    if (!file && list.count > 1)
        file = "comparison.html";
    text page = {0}, path = {0};
    bool ok = (!file || check_destination(file, err)) && fit_list_open(job, &list, err) &&
              build_page(job, &list, &page, result, err) &&
              (file ? file_replace(file, page.chars, page.length, err)
                    : store_write(list.fits[0].store, REPORT_FILE, page.chars, page.length, err));
    if (ok) {
        text_printf(&path, "%s%s", file ? file : store_get_path(list.fits[0].store),
                    file ? "" : "/" REPORT_FILE);
        result_set(result, "file", path.failed ? NULL : encode_string(path.chars));
        text_printf(&result->text, "The report is in %s\n", path.failed ? "" : path.chars);
    }
    text_free(&path);
    text_free(&page);
    fit_list_free(&list);
    return ok;
}

skua_result *skua_report(skua_job *job, const char *const *directories, size_t count,
                         skua_error *err)
{
    return job_run(job, "report", run_report, &(fit_list){directories, count, NULL}, err);
}
