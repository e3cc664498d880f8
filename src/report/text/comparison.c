/* Ranks fits by their evidence and DIC, and lays out the comparison. */
#include "report/text/comparison.h"
#include "analysis/criteria.h"
#include "report/document.h"
#include "report/layout.h"
#include "report/text/commands.h"
#include <math.h>

bool has_biased_dic(const json_t *figures)
{
    return get_number_field(figures, "dic_bias") > DEVIANCE_MAX_BIAS;
}

bool has_negative_pd(const json_t *figures)
{
    const double rounding = 1e-6;
    return get_number_field(figures, "p_d") < -2 * get_number_field(figures, "p_d_se") - rounding;
}

static bool has_unreliable_dic(const json_t *figures)
{
    return has_biased_dic(figures) || has_negative_pd(figures);
}

bool has_unreliable_evidence(const json_t *figures)
{
    return get_number_field(figures, "pareto_k") > EVIDENCE_MAX_PARETO_K ||
           !(get_number_field(figures, "log_evidence_se") < 0.5);
}

typedef struct {
    const char *key, *se_key, *name, *comparative;
    double sign;          /* that makes higher better */
    double thresholds[2]; /* the differences at which support becomes moderate, and strong */
    bool (*is_unreliable)(const json_t *figures);
} criterion;

static bool is_trusted(const json_t *figures)
{
    return get_bool_field(figures, "trusted");
}

static bool is_ranked(const json_t *figures, const criterion *c)
{
    return is_trusted(figures) && !c->is_unreliable(figures) &&
           isfinite(get_number_field(figures, c->key) + get_number_field(figures, c->se_key));
}

/* Says why a fit is missing from a ranking. */
static json_t *append_exclusions(json_t *verdict, const json_t *figures, const criterion *rankings,
                                 size_t criterion_count)
{
    const char *name = get_string_field(figures, "directory");
    if (!is_trusted(figures))
        return document_append(
            verdict, json_sprintf("%s is not ranked: it should not be trusted, so neither "
                                  "should its evidence or its DIC.",
                                  name));
    for (const criterion *c = rankings; c < rankings + criterion_count; c++)
        if (!is_ranked(figures, c))
            verdict = document_append(
                verdict,
                json_sprintf("%s is not ranked by %s: the estimate is unreliable.", name, c->name));
    return verdict;
}

static void append_difference(text *out, const criterion *c, const json_t *best,
                              const json_t *other)
{
    double difference =
        c->sign * (get_number_field(best, c->key) - get_number_field(other, c->key));
    double se = hypot(get_number_field(best, c->se_key), get_number_field(other, c->se_key));
    text_printf(out, "The %s of %s is %s than that of %s by %.2f ± %.2f, ", c->name,
                get_string_field(best, "directory"), c->comparative,
                get_string_field(other, "directory"), difference, se);
    if (!(difference > 2 * se)) {
        text_printf(out,
                    "which is within twice its Monte Carlo error: it does not tell them apart.");
        return;
    }
    text_printf(out, "which exceeds its Monte Carlo error. That is %s support",
                difference < c->thresholds[0]   ? "only slight"
                : difference < c->thresholds[1] ? "moderate"
                                                : "strong");
    if (c->sign > 0 && difference < log(1000))
        text_printf(out, ", a Bayes factor of about %.*f", difference < log(10), exp(difference));
    text_printf(out, ".");
}

json_t *build_comparison_verdict(const json_t *fits)
{
    /* The thresholds are those of Kass and Raftery (1995) and of Spiegelhalter et al. (2002). */
    static const criterion rankings[] = {
        {"log_evidence",
         "log_evidence_se",
         "log evidence",
         "higher",
         1,
         {1, 3},
         has_unreliable_evidence},
        {"dic", "dic_se", "DIC", "lower", -1, {3, 7}, has_unreliable_dic}};
    json_t *verdict = json_array();
    const size_t criterion_count = sizeof rankings / sizeof *rankings;
    for (size_t i = 0; i < json_array_size(fits); i++)
        verdict = append_exclusions(verdict, json_array_get(fits, i), rankings, criterion_count);
    for (const criterion *c = rankings; c < rankings + criterion_count; c++) {
        const json_t *best = NULL;
        for (size_t i = 0; i < json_array_size(fits); i++) {
            double value = get_number_field(json_array_get(fits, i), c->key);
            if (is_ranked(json_array_get(fits, i), c) &&
                (!best || c->sign * (value - get_number_field(best, c->key)) > 0))
                best = json_array_get(fits, i);
        }
        for (size_t i = 0; i < json_array_size(fits); i++) {
            const json_t *other = json_array_get(fits, i);
            if (other == best || !is_ranked(other, c))
                continue;
            text sentence = {0};
            append_difference(&sentence, c, best, other);
            verdict =
                document_append(verdict, sentence.failed ? NULL : json_string(sentence.chars));
            text_free(&sentence);
        }
    }
    return document_append(verdict, json_string("DIC is a rough guide, and the evidence depends "
                                                "on the priors. Neither says that a model "
                                                "is good: see the predictive checks."));
}

static void describe_criteria(const json_t *fits, text *out)
{
    text cells = {0};
    text_printf(&cells, "fit\tlog evidence\tse\tDIC\tse\tpD\tse\n");
    for (size_t i = 0; i < json_array_size(fits); i++) {
        const json_t *f = json_array_get(fits, i);
        text_printf(&cells, "%s\t%.2f\t%.2f\t%.1f\t%.1f\t%.1f\t%.1f\n",
                    get_string_field(f, "directory"), get_number_field(f, "log_evidence"),
                    get_number_field(f, "log_evidence_se"), get_number_field(f, "dic"),
                    get_number_field(f, "dic_se"), get_number_field(f, "p_d"),
                    get_number_field(f, "p_d_se"));
    }
    layout_append_table(out, &cells);
}

void describe_comparison(const json_t *comparison, text *out)
{
    const json_t *fits = json_object_get(comparison, "fits");
    const json_t *verdict = json_object_get(comparison, "verdict");
    describe_criteria(fits, out);
    describe_compared_checks(fits, out);
    for (size_t i = 0; i < json_array_size(verdict); i++) {
        text_printf(out, "\n");
        layout_append_paragraph(out, json_string_value(json_array_get(verdict, i)));
    }
}
