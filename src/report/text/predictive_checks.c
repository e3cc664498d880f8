/* Tables of posterior predictive checks. */
#include "report/document.h"
#include "report/layout.h"
#include "report/text/commands.h"
#include <math.h>
#include <string.h>

/* A number or a date. */
static void append_cell(text *out, const json_t *value)
{
    double x = json_number_value(value);
    if (json_is_string(value))
        text_printf(out, "\t%s", json_string_value(value));
    else
        text_printf(out, fabs(x) >= 100 && fabs(x) < 1e12 ? "\t%.0f" : "\t%.3g", x);
}

void describe_predictive_checks(const json_t *checks, size_t replicate_count, text *out)
{
    static const char *const keys[] = {"observed", "q2.5", "q50", "q97.5"};
    text cells = {0};
    text_printf(&cells, "feature\tdata\t2.5%%\tmedian\t97.5%%\tp\n");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *c = json_array_get(checks, i);
        text_printf(&cells, "%s: %s", get_string_field(c, "column"), get_string_field(c, "label"));
        for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
            append_cell(&cells, json_object_get(c, keys[k]));
        text_printf(&cells, "\t%.3f\n", get_number_field(c, "p"));
    }
    layout_append_table(out, &cells);
    text_printf(out,
                "\np is the share of %s replicates that exceed the data; near 0 or 1, the model "
                "misses the feature.\n",
                layout_format_count((double)replicate_count).chars);
}

static const json_t *find_check(const json_t *f, const json_t *pattern)
{
    const json_t *checks = json_object_get(f, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *c = json_array_get(checks, i);
        if (!strcmp(get_string_field(c, "column"), get_string_field(pattern, "column")) &&
            !strcmp(get_string_field(c, "check"), get_string_field(pattern, "check")))
            return c;
    }
    return NULL;
}

/* The row of a check that fit `first` has, unless an earlier fit has it too. */
static void append_check_row(text *cells, const json_t *fits, size_t first, const json_t *c)
{
    for (size_t i = 0; i < first; i++)
        if (find_check(json_array_get(fits, i), c))
            return;
    text_printf(cells, "\n%s: %s", get_string_field(c, "column"), get_string_field(c, "label"));
    append_cell(cells, json_object_get(c, "observed"));
    for (size_t i = 0; i < json_array_size(fits); i++) {
        const json_t *match = find_check(json_array_get(fits, i), c);
        if (match)
            text_printf(cells, "\t%.3f", get_number_field(match, "p"));
        else
            text_printf(cells, "\t-");
    }
}

void describe_compared_checks(const json_t *fits, text *out)
{
    text cells = {0};
    text_printf(&cells, "feature\tdata");
    for (size_t i = 0; i < json_array_size(fits); i++)
        text_printf(&cells, "\t%s", get_string_field(json_array_get(fits, i), "directory"));
    size_t header_length = cells.length;
    for (size_t i = 0; i < json_array_size(fits); i++) {
        const json_t *checks = json_object_get(json_array_get(fits, i), "checks");
        for (size_t k = 0; k < json_array_size(checks); k++)
            append_check_row(&cells, fits, i, json_array_get(checks, k));
    }
    if (cells.length > header_length) {
        text_printf(out, "\nThe share of replicates that exceed the data; near 0 or 1, a model "
                         "misses the feature:\n\n");
        text_printf(&cells, "\n");
        layout_append_table(out, &cells);
    }
    text_free(&cells);
}
