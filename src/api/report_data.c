/* Runs the analyses that report.html shows, and builds its JSON document. */
#include "api/report_data.h"

#include <string.h>

#include "api/syntax.h"
#include "base/memory_limit.h"
#include "report/charts.h"
#include "report/page.h"

bool report_draw_paths(const fit *f, const posterior *p, series_summary *s, skua_result *result,
                       skua_error *err)
{
    if (!f->problem.plan || !f->options.paths)
        return true;
    size_t count = f->options.given[OPTION_PATHS] ? f->options.paths : series_get_default_count(p);
    count = count < p->draw_set->retained.count ? count : p->draw_set->retained.count;
    /* As text, they take about three times the memory. */
    double copies = f->options.given[OPTION_PATHS] ? 4 : 1;
    if (!memory_check(copies * series_get_bytes(p, count), "the paths",
                      "fit again with fewer " OPTION("paths"), err) ||
        !series_add_paths(p, count, s, err))
        return false;
    analyses_add_path_warning(&s->paths, result);
    return true;
}

static json_t *describe_timeline(const posterior *p, series_summary *s, size_t fits,
                                 skua_error *err)
{
    if (!ssm_get_plan(p->model))
        return json_null();
    /* Without process noise, the three kinds of replicate are the same. */
    bool is_deterministic =
        filter_get_traits(draw_set_get_settings(p->draw_set).kind)->omits_process_noise;
    if (!analyses_check(p, 0, s, err) ||
        (s->states && (!is_deterministic || fits > 1) &&
         !series_add_replicates(p, FROM_FITTED, 0, s, err)) ||
        ((!is_deterministic || fits > 1) &&
         !series_add_replicates(p, FROM_PREVIOUS, s->replicate_count, s, err)))
        return NULL;
    return chart_build_timeline(p, s, fits, err);
}

static const char *get_file_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path ? path : "";
}

json_t *report_describe(const fit *f, const posterior *p, series_summary *s, size_t fits,
                        skua_error *err)
{
    json_t *timeline = describe_timeline(p, s, fits, err);
    json_t *marginals =
        timeline ? chart_build_parameters(p, f->slots, f->slot_count, fits == 1, err) : NULL;
    json_t *noise = !marginals  ? NULL
                    : fits == 1 ? chart_build_noise(p, &f->report, err)
                                : json_null();
    bool has_charts = noise;
    const char *set = f->options.given[OPTION_SET];
    json_t *described = json_pack(
        "{s:o,s:o,s:o,s:o,s:o,s:O,s:o,s:o,s:o}", "timeline", timeline, "marginals", marginals,
        "noise", noise, "name", encode_string(fits > 1 ? store_get_path(f->store) : f->name.chars),
        "data", encode_string(get_file_name(f->inputs.files[SKUA_INPUT_DATA].name)), "summary",
        f->summary, "model", encode_string(f->problem.model->source), "set",
        encode_string(set ? set : ""), "checks", analyses_encode_checks(&f->problem, s->checks));
    if (has_charts && !described)
        error_out_of_memory(err);
    return described;
}

bool report_build_page(json_t *fits, json_t *comparison, text *page, skua_error *err)
{
    json_t *report = json_pack("{s:s,s:o,s:O*}", "version", SKUA_VERSION, "fits", fits,
                               "comparison", comparison);
    json_t *copy = json_deep_copy(report);
    bool ok = copy && syntax_format_json(copy, SKUA_SYNTAX_COMMAND_LINE)
                  ? page_write(copy, page, err)
                  : error_out_of_memory(err);
    json_decref(copy);
    json_decref(report);
    return ok;
}
