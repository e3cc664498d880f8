/* Connects a fit to the analyses, and encodes their results. */
#include "api/analyses.h"

#include <math.h>

#include "base/memory_limit.h"
#include "plan/describe.h"
#include "report/document.h"

static bool report_progress(void *job, const char *stage, double fraction, skua_error *err)
{
    return job_report_stage(job, stage, fraction, err);
}

posterior analyses_get_posterior(skua_job *job, const fit *f)
{
    return (posterior){
        .model = f->problem.ssm,
        .target = &f->engine.target,
        .draw_set = fit_get_draws(f),
        .key = job_derive_key(f->seed, KEY_OUTPUTS),
        .summaries = f->report.summaries,
        .progress = report_progress,
        .context = job,
    };
}

void analyses_add_fit_warning(const fit *f, skua_result *result)
{
    const char *path = store_get_path(f->store);
    if (!f->report.exact)
        result_warn(result, "inexact", false,
                    "%s was made with " OPTION("inexact-refresh") ", so this is not exact", path);
    if (!f->report.trusted)
        result_warn(
            result, "untrusted-fit", true,
            "%s should not be trusted, and so neither should this; " COMMAND("summary") " says why",
            path);
}

void analyses_add_path_warning(const path_set *paths, skua_result *result)
{
    if (paths->approximate)
        result_warn(result, "approximate-paths", false,
                    "%zu paths come from a new, larger filter, and are only nearly exact: this "
                    "machine does not repeat the fit's own filters bit for bit",
                    paths->approximate);
}

bool analyses_check(const posterior *p, size_t count, series_summary *s, skua_error *err)
{
    if (s->checks || !ssm_get_plan(p->model))
        return true;
    if (!count)
        count = series_get_default_count(p);
    return memory_check(
               series_get_bytes(p, count), "the replicates",
               "use " COMMAND("predict") " with " OPTION("checks") " and fewer " OPTION("draws"),
               err) &&
           series_add_replicates(p, FROM_INITIAL, count, s, err);
}

static json_t *encode_check_value(const problem *p, check_kind kind, double value)
{
    if (kind == CHECK_PEAK_TIME && p->plan->has_dates) {
        plan_label label = plan_format_time(p->model, true, value);
        return json_string(label.chars);
    }
    return encode_number(value);
}

json_t *analyses_encode_checks(const problem *p, const predictive_check *checks)
{
    json_t *list = json_array();
    for (size_t i = 0; checks && i < p->model->column_count * CHECK_COUNT; i++) {
        const predictive_check *c = &checks[i];
        check_kind kind = i % CHECK_COUNT;
        if (!isnan(c->p))
            list = document_append(list,
                                   json_pack("{s:s,s:s,s:s,s:o,s:o,s:o,s:o,s:f}", "column",
                                             p->model->columns[i / CHECK_COUNT].name, "check",
                                             check_get_key(kind), "label", check_get_label(kind),
                                             "observed", encode_check_value(p, kind, c->observed),
                                             "q2.5", encode_check_value(p, kind, c->low), "q50",
                                             encode_check_value(p, kind, c->median), "q97.5",
                                             encode_check_value(p, kind, c->high), "p", c->p));
    }
    return list;
}
