/* The text of `grid`. */
#include "report/document.h"
#include "report/layout.h"
#include "report/text/commands.h"

static void describe_moments(json_t *parameters, text *out)
{
    text cells = {0};
    text_printf(&cells, "parameter\tmean\tsd\n");
    const char *name;
    json_t *moments;
    json_object_foreach(parameters, name, moments)
    {
        double sd = get_number_field(moments, "sd");
        text_printf(&cells, "%s\t%s\t%s\n", name,
                    layout_format_rounded(get_number_field(moments, "mean"), sd / 500).chars,
                    layout_format_rounded(sd, sd / 500).chars);
    }
    layout_append_table(out, &cells);
}

void describe_grid(const prior *p, json_t *grid, text *out)
{
    describe_moments(json_object_get(grid, "parameters"), out);
    text_printf(out, "\n");
    const json_t *correlation = json_object_get(grid, "correlation");
    for (size_t j = 0; j < prior_dimension(p); j++)
        for (size_t k = j + 1; k < prior_dimension(p); k++)
            text_printf(out, "Correlation of %s and %s: %.3f\n", prior_name(p, prior_slot(p, j)),
                        prior_name(p, prior_slot(p, k)),
                        decode_number(json_array_get(json_array_get(correlation, j), k)));
    text_printf(out,
                "Log evidence: %.4f\nThe grid has %s points, with %.1g of the mass at its edge.\n",
                get_number_field(grid, "log_evidence"),
                layout_format_count(get_number_field(grid, "points")).chars,
                get_number_field(grid, "edge_mass"));
}
