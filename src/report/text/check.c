/* The text of `check`: the model, the data, the priors, the filters and the notes. */
#include <math.h>

#include "filter/filter.h"
#include "lang/describe.h"
#include "plan/describe.h"
#include "report/document.h"
#include "report/layout.h"
#include "report/text/commands.h"

static void append_prior_row(const char *name, const json_t *parameter, text *cells)
{
    if (json_object_get(parameter, "fixed")) {
        text_printf(cells, "%s = %.15g\n", name, get_number_field(parameter, "fixed"));
        return;
    }
    double quantiles[] = {get_number_field(parameter, "q2.5"), get_number_field(parameter, "q50"),
                          get_number_field(parameter, "q97.5")};
    double rounding_error = 1e-12 * (quantiles[2] - quantiles[0]);
    text_printf(cells, "%s ~ %s", name, get_string_field(parameter, "prior"));
    for (size_t i = 0; i < sizeof quantiles / sizeof *quantiles; i++)
        text_printf(cells, "\t%.4g", fabs(quantiles[i]) < rounding_error ? 0 : quantiles[i]);
    text_printf(cells, "\n");
}

static void describe_priors(json_t *parameters, text *out)
{
    text cells = {0};
    text_printf(&cells, json_object_size(parameters) ? "prior\t2.5%%\t50%%\t97.5%%\n"
                                                     : "It has no parameters.\n");
    const char *name;
    json_t *parameter;
    json_object_foreach(parameters, name, parameter) append_prior_row(name, parameter, &cells);
    text_printf(out, "\n");
    layout_append_table(out, &cells);
}

static void describe_filters(const json_t *filters, text *out)
{
    text_printf(out, "\n");
    for (unsigned kind = FILTER_KIND_BEGIN; kind < FILTER_KIND_END; kind++) {
        const json_t *support = json_object_get(filters, filter_get_traits(kind)->name);
        const char *reason = get_string_field(support, "why");
        if (support)
            text_printf(out, "The %s filter %s%s%s\n", filter_get_traits(kind)->label,
                        get_bool_field(support, "applies") ? "applies" : "does not apply",
                        *reason ? ": " : ".", reason);
    }
}

void describe_check(const ir_model *model, const plan *p, json_t *check, text *out)
{
    lang_describe(model, out);
    if (p) {
        text_printf(out, "\n");
        plan_describe(model, p, out);
    }
    describe_priors(json_object_get(check, "parameters"), out);
    if (json_object_get(check, "filters"))
        describe_filters(json_object_get(check, "filters"), out);
    const json_t *notes = json_object_get(check, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        text_printf(out, "\nnote: %s", json_string_value(json_array_get(notes, i)));
        layout_end_line(out);
    }
}
