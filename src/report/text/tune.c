/* The text of `tune`: a table of the particle curve, with bar charts. */
#include <math.h>

#include "base/advice.h"
#include "report/document.h"
#include "report/layout.h"
#include "report/text/commands.h"

enum { BAR_WIDTH = 20 };

/* The sd of a full bar. It is fixed, so that the noisiest levels do not flatten the rest. */
static const double MAX_BAR_SD = 5;

static void append_bar(text *cells, double fraction)
{
    int length = fraction > 0 ? (int)lround(fmin(fraction, 1) * BAR_WIDTH) : 0;
    text_printf(cells, "\t%-*.*s", BAR_WIDTH, length, "####################");
}

static void append_field(text *cells, const json_t *level, const char *key)
{
    text_printf(cells, "\t%s", layout_format_rounded(get_number_field(level, key), 0.02).chars);
}

static double get_particle_count(const json_t *curve, size_t index)
{
    return get_number_field(json_array_get(curve, index), "particles");
}

/* On a log scale: the chosen count may lie between two levels. */
static size_t find_nearest_level(const json_t *curve, double chosen)
{
    size_t i = 0;
    while (get_particle_count(curve, i) * get_particle_count(curve, i + 1) < chosen * chosen)
        i++;
    return i;
}

static void describe_curve(const json_t *curve, double chosen, text *out)
{
    text cells = {0};
    text_printf(&cells, "particles\tsd\t+-\t%-*s\tdispersed\tworst\tzeros\tefficiency\t\t\n",
                BAR_WIDTH, "0    at centre     5");
    for (size_t i = 0; i < json_array_size(curve); i++) {
        const json_t *level = json_array_get(curve, i);
        text_printf(&cells, "%.0f", get_particle_count(curve, i));
        append_field(&cells, level, "sd");
        append_field(&cells, level, "sd_se");
        append_bar(&cells, get_number_field(level, "sd") / MAX_BAR_SD);
        append_field(&cells, level, "sd_dispersed");
        append_field(&cells, level, "sd_worst");
        text_printf(&cells, "\t%.0f%%", 100 * get_number_field(level, "zero_share"));
        append_field(&cells, level, "efficiency");
        append_bar(&cells, get_number_field(level, "efficiency"));
        text_printf(&cells, "\t%s\n", i == find_nearest_level(curve, chosen) ? "<" : "");
    }
    layout_append_table(out, &cells);
}

void describe_tuning(const json_t *tuning, double target_sd, text *out)
{
    const json_t *curve = json_object_get(tuning, "curve");
    const char *name = get_string_field(tuning, "filter");
    double particles = get_number_field(tuning, "particles");
    if (!json_array_size(curve)) {
        text_printf(out,
                    "The likelihood is exact and has no noise, so there is nothing to tune.\n");
        return;
    }
    text_printf(out, "The sd of the %s filter's log-likelihood at ", name);
    describe_point(json_object_get(tuning, "at"), out);
    text_printf(out, "\n\n");
    describe_curve(curve, particles, out);
    text_printf(
        out, "\n`dispersed` and `worst` are the median and the largest sd at points spread wider "
             "than the posterior.\n`efficiency` is the predicted effective draws for the "
             "work, against the best.\n\n");
    text_printf(out, "Use " OPTION_VALUE("filter", "%s") " " OPTION_VALUE("particles", "%.0f"),
                name, particles);
    if (target_sd > 0)
        text_printf(out, ", the fewest with an sd of at most %g", target_sd);
    text_printf(out, ". The seed was %.0f.\n", get_number_field(tuning, "seed"));
}
