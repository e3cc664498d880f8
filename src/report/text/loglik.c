/* The text of `loglik`. */
#include <math.h>

#include "plan/describe.h"
#include "report/document.h"
#include "report/layout.h"
#include "report/text/commands.h"

static void describe_rows(const ir_model *model, const plan *p, const json_t *rows, text *out)
{
    text cells = {0};
    text_printf(&cells, "time\tloglik\teffective particles\n");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        text_printf(&cells, "%s\t%s\t%s\n",
                    plan_format_time(model, p->has_dates, get_number_field(row, "time")).chars,
                    layout_format_rounded(get_number_field(row, "loglik"), 0.002).chars,
                    layout_format_rounded(get_number_field(row, "ess"), 0.2).chars);
    }
    layout_append_table(out, &cells);
    text_printf(out, "\n");
}

void describe_loglik(const ir_model *model, const plan *p, const json_t *loglik, text *out)
{
    if (json_object_get(loglik, "rows"))
        describe_rows(model, p, json_object_get(loglik, "rows"), out);
    const char *name = get_string_field(loglik, "filter");
    double value = get_number_field(loglik, "loglik"), se = get_number_field(loglik, "se");
    double sd = get_number_field(loglik, "sd"), exact = get_number_field(loglik, "exact");
    double particles = get_number_field(loglik, "particles");
    double runs = get_number_field(loglik, "runs");
    if (isnan(particles)) {
        text_printf(out, "log-likelihood  %.10g\nfilter          %s, with no noise\n", value, name);
        return;
    }
    text_printf(out, "log-likelihood  %s",
                layout_format_rounded(value, se > 0 ? se / 3 : 0.01).chars);
    if (!isnan(se))
        text_printf(out, " (standard error %.2g)", se);
    if (!isnan(exact))
        text_printf(out, "\nexact           %.10g, by the Kalman filter", exact);
    if (!isnan(sd))
        text_printf(out, "\none run's log   has mean %s and sd %.3g",
                    layout_format_rounded(get_number_field(loglik, "mean"), sd / 10).chars, sd);
    text_printf(out, "\nfilter          %s, %.0f particle%s, %.0f run%s in %.2g s, seed %.0f\n",
                name, particles, particles == 1 ? "" : "s", runs, runs == 1 ? "" : "s",
                get_number_field(loglik, "seconds"), get_number_field(loglik, "seed"));
}
