/* The text of a fit's summary: its verdict, table and methods paragraph. */
#include "report/document.h"
#include "report/layout.h"
#include "report/text/commands.h"

enum { MAX_SHOWN_VALUES = 12 };

void describe_point(json_t *point, text *out)
{
    const char *name;
    json_t *value;
    size_t shown_count = 0;
    json_object_foreach(point, name, value)
    {
        if (shown_count == MAX_SHOWN_VALUES) {
            text_printf(out, " and %zu more", json_object_size(point) - shown_count);
            return;
        }
        text_printf(out, "%s%s = %.4g", shown_count++ ? ", " : "", name, decode_number(value));
    }
    if (!shown_count)
        text_printf(out, "the model's constants");
}

static void describe_verdict(const json_t *summary, text *out)
{
    const char *verdict = "converged";
    if (!get_bool_field(summary, "finished"))
        verdict = "NOT FINISHED";
    else if (!get_bool_field(summary, "trusted"))
        verdict = "SHOULD NOT BE TRUSTED";
    else if (!get_bool_field(summary, "converged"))
        verdict = "finished, short of the convergence targets";
    text_printf(out, "%s: %s%s\n", get_string_field(summary, "model"), verdict,
                get_bool_field(summary, "exact") ? ""
                                                 : "; NOT EXACT, as the likelihood was refreshed");
    if (!(get_number_field(summary, "iterations") > 0)) {
        text_printf(out, get_bool_field(summary, "finished")
                             ? "No draws: warm-up stopped.\n"
                             : "No draws yet: the chains are in warm-up.\n");
        if (*get_string_field(summary, "diagnosis"))
            text_printf(out, "%s\n", get_string_field(summary, "diagnosis"));
        return;
    }
    double chains = get_number_field(summary, "chains"),
           particles = get_number_field(summary, "particles");
    text_printf(out, "%g chain%s of %s draws, %.0f%% accepted; %s likelihood", chains,
                chains == 1 ? "" : "s",
                layout_format_count(get_number_field(summary, "iterations")).chars,
                100 * get_number_field(summary, "acceptance"), get_string_field(summary, "filter"));
    if (particles > 0)
        text_printf(out, " with %s particle%s, sd of its log %.2g",
                    layout_format_count(particles).chars, particles == 1 ? "" : "s",
                    get_number_field(summary, "loglik_sd"));
    text_printf(out, "\n");
}

static void describe_parameters(json_t *parameters, text *out)
{
    text cells = {0};
    text_printf(&cells, "\tmean\tmcse\tsd\t2.5%%\t50%%\t97.5%%\tess_bulk\tess_tail\trhat\n");
    const char *name;
    json_t *parameter;
    json_object_foreach(parameters, name, parameter)
    {
        double mcse = get_number_field(parameter, "mcse"),
               rhat = get_number_field(parameter, "rhat");
        text_printf(&cells, "%s", name);
        static const char *const rounded_keys[] = {"mean", "mcse", "sd", "q2.5", "q50", "q97.5"};
        for (size_t i = 0; i < sizeof rounded_keys / sizeof *rounded_keys; i++)
            text_printf(
                &cells, "\t%s",
                layout_format_rounded(get_number_field(parameter, rounded_keys[i]), mcse).chars);
        text_printf(&cells, "\t%s\t%s\t%s\n",
                    layout_format_count(get_number_field(parameter, "ess_bulk")).chars,
                    layout_format_count(get_number_field(parameter, "ess_tail")).chars,
                    layout_format_rounded(rhat, 0.002).chars);
    }
    layout_append_table(out, &cells);
}

void describe_summary(const json_t *summary, text *out)
{
    describe_verdict(summary, out);
    if (!(get_number_field(summary, "iterations") > 0))
        return;
    text_printf(out, "\n");
    describe_parameters(json_object_get(summary, "parameters"), out);
    text_printf(out, "\n");
    layout_append_paragraph(out, get_string_field(summary, "methods"));
}
