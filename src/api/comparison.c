/* Estimates or reloads the figures by which fits are compared. */
#include "api/comparison.h"

#include <math.h>

#include "analysis/criteria.h"
#include "report/document.h"
#include "report/text/comparison.h"

#define ANALYSIS_FILE "analysis.json"

static json_t *estimate_figures(const fit *f, const posterior *p, series_summary *s,
                                skua_error *err)
{
    criteria c;
    if (!criteria_estimate(p, &c, err) || !analyses_check(p, 0, s, err))
        return NULL;
    json_t *figures = json_pack(
        "{s:o,s:o,s:o,s:o,s:o,s:I,s:o,s:o,s:o,s:I,s:I,s:o}", "dic", encode_number(c.deviance.dic),
        "dic_se", encode_number(c.deviance.dic_se), "p_d", encode_number(c.deviance.p_d), "p_d_se",
        encode_number(c.deviance.p_d_se), "dic_bias", encode_number(c.deviance.bias),
        "dic_particles", (json_int_t)c.deviance.particles, "log_evidence",
        encode_number(c.evidence.log_evidence), "log_evidence_se", encode_number(c.evidence.se),
        "pareto_k", encode_number(c.evidence.pareto_k), "evidence_draws",
        (json_int_t)c.evidence.draws, "evidence_particles", (json_int_t)c.evidence.particles,
        "checks", analyses_encode_checks(&f->problem, s->checks));
    if (!figures)
        error_out_of_memory(err);
    return figures;
}

/* The cache is keyed by the draws, since a run in progress adds to them. */
static json_t *load_or_estimate_figures(const fit *f, const posterior *p, series_summary *s,
                                        skua_result *c, skua_error *err)
{
    json_t *draws = json_pack(
        "[IIo]", (json_int_t)f->seed, (json_int_t)f->report.iterations,
        encode_number(draw_set_get_draw(p->draw_set, p->draw_set->retained.count - 1).lp));
    skua_error ignored;
    json_t *cached = fit_read_json(f->store, ANALYSIS_FILE, &ignored);
    json_t *figures = json_incref(json_object_get(cached, "figures"));
    if (!json_is_object(figures) || !json_equal(json_object_get(cached, "draws"), draws)) {
        json_decref(figures);
        figures = estimate_figures(f, p, s, err);
        json_decref(cached);
        cached = json_pack("{s:O,s:O}", "draws", draws, "figures", figures);
        if (cached && !fit_write_json(f->store, ANALYSIS_FILE, cached, &ignored))
            result_warn(c, "not-cached", false, "the figures are not kept for next time: %s",
                        ignored.message);
    }
    json_decref(cached);
    json_decref(draws);
    return figures;
}

static void add_figure_warnings(skua_result *c, const char *name, const json_t *figures)
{
    double p_d = get_number_field(figures, "p_d"), k = get_number_field(figures, "pareto_k");
    if (!isfinite(p_d))
        result_warn(c, "no-dic", false,
                    "%s has no DIC: the data are impossible at its posterior mean, or its "
                    "filter is too noisy to tell",
                    name);
    else if (has_biased_dic(figures))
        result_warn(c, "dic-bias", true,
                    "the DIC of %s is too high by an unknown amount: even %.0f particles "
                    "leave its filter noisy",
                    name, get_number_field(figures, "dic_particles"));
    if (has_negative_pd(figures))
        result_warn(c, "negative-pd", false,
                    "%s has a negative pD, so its DIC means little: its posterior mean "
                    "fits worse than its draws do, as on a curved ridge or between modes",
                    name);
    if (has_unreliable_evidence(figures))
        result_warn(c, "evidence", true,
                    "the evidence of %s is unreliable, as a few importance weights dominate "
                    "it (Pareto k %.2f); fit it with more " OPTION(
                        "particles") " or a higher " OPTION("ess"),
                    name, k);
}

bool comparison_add(skua_result *c, const fit *f, const posterior *p, series_summary *s,
                    skua_error *err)
{
    json_t *figures = load_or_estimate_figures(f, p, s, c, err);
    if (!figures)
        return false;
    add_figure_warnings(c, store_get_path(f->store), figures);
    if (!json_object_get(c->object, "fits"))
        result_set(c, "fits", json_array());
    figures = document_set(figures, "trusted", json_boolean(f->report.trusted && f->report.exact));
    figures = document_set(figures, "directory", encode_string(store_get_path(f->store)));
    return !json_array_append_new(json_object_get(c->object, "fits"), figures) ||
           error_out_of_memory(err);
}

void comparison_finish(skua_result *c, const fit_list *list)
{
    fit_list_add_scale_warning(list, c);
    result_set(c, "verdict", build_comparison_verdict(json_object_get(c->object, "fits")));
}
