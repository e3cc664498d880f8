/* The chart of the log-likelihood's noise against the particle count. */
#include "infer/algorithms/particle_curve.h"
#include "report/charts.h"
#include "report/numbers.h"

json_t *chart_build_noise(const posterior *p, const sampler_report *report, skua_error *err)
{
    if (!posterior_is_noisy(p) || !report->noise_count)
        return json_null();
    particle_curve curve;
    if (!posterior_report_progress(p, "measuring the noise", 0, err) ||
        !particle_curve_compute_near(p->target, report->loglik_sd_at,
                                     draw_set_get_settings(p->draw_set),
                                     sk_key_child(p->key, NOISE_CURVE, 0), &curve, err))
        return NULL;
    json_t *levels = json_array();
    for (const particle_curve_level *l = curve.levels; l < curve.levels + curve.level_count; l++)
        levels = document_append(
            levels, json_pack("{s:I,s:o,s:o}", "particles", (json_int_t)l->particles, "sd",
                              chart_encode_number(l->sd), "se", chart_encode_number(l->sd_se)));
    json_t *chart =
        json_pack("{s:o,s:o}", "logliks",
                  chart_encode_numbers(report->noise, report->noise_count, 1), "curve", levels);
    if (!chart)
        error_out_of_memory(err);
    return chart;
}
