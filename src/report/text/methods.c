/* Writes the methods paragraph, a sentence at a time. */
#include "report/text/methods.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/advice.h"
#include "data/cell.h"
#include "filter/filter.h"
#include "report/layout.h"
#include "report/text/commands.h"

static void append_estimator(const methods_input *in, text *out)
{
    const filter_settings *settings = &in->report->settings;
    const char *plural = settings->particles == 1 ? "" : "s";
    if (in->has_external_estimator) {
        text_printf(
            out,
            "The likelihood was estimated by the caller's unbiased estimator, with %s particle%s. ",
            layout_format_count((double)settings->particles).chars, plural);
        return;
    }
    text_printf(out,
                "The likelihood was estimated without bias, as the product over time of the mean "
                "weights of a %s filter with %s particle%s and %s resampling",
                filter_get_traits(settings->kind)->method,
                layout_format_count((double)settings->particles).chars, plural, in->resampling);
    if (settings->resample_below == 1)
        text_printf(out, " at every observation");
    else if (settings->resample_below == DBL_MIN)
        text_printf(out, " switched off");
    else if (settings->resample_below > 0)
        text_printf(out, " when the weights' effective number fell below %g of the particles",
                    settings->resample_below);
    text_printf(out, ". ");
}

static void append_noise(const sampler_report *report, json_t *at, text *out)
{
    if (!isnan(report->loglik_sd)) {
        text_printf(out, "The log of the estimate had a standard deviation of %.2g at ",
                    report->loglik_sd);
        describe_point(at, out);
        text_printf(out, ". ");
    }
    text_printf(out, report->exact
                         ? "The estimate at the current point was kept until a proposal was "
                           "accepted, never refreshed, so the chains target the exact "
                           "posterior. "
                         : "The estimate at the current point was refreshed at every "
                           "iteration, so THE RESULT IS NOT EXACT. ");
}

static void append_likelihood(const methods_input *in, text *out)
{
    if (!draw_set_get_estimator(in->report->draws)->is_exact) {
        append_estimator(in, out);
        append_noise(in->report, in->noise_point, out);
        return;
    }
    const filter_traits *traits = filter_get_traits(in->report->settings.kind);
    text_printf(out, "The likelihood was computed exactly ");
    if (in->has_external_estimator)
        text_printf(out, "by the caller's function");
    else if (traits->omits_process_noise)
        text_printf(out, "for the model's deterministic counterpart");
    else
        text_printf(out, "by the %s filter", traits->method);
    text_printf(out, ", with no particles and no noise. ");
}

static void append_chains(const sampler_report *report, text *out)
{
    size_t chain_count = report->draws->chain_count;
    text_printf(out, "We kept %s draws from %s%zu chain%s, after %s iterations of warm-up",
                layout_format_count((double)report->iterations).chars,
                chain_count == 1 ? "" : "each of ", chain_count, chain_count == 1 ? "" : "s",
                layout_format_count((double)report->warmup).chars);
    if (report->draws->run.proposal == PROPOSAL_FIXED)
        text_printf(out, ", with a fixed random walk");
    else if (report->independent_fraction > 0)
        text_printf(
            out,
            "; %.0f%% of proposals came from a mixture of t distributions and the rest from "
            "a random walk, both tuned in warm-up only",
            100 * report->independent_fraction);
    else
        text_printf(out, ", with a random walk adapted in warm-up only (Vihola 2012)");
    text_printf(out, ". The acceptance rate was %.3g%%. ", 100 * report->acceptance);
}

static void append_errors(const sampler_report *report, text *out)
{
    double rhat = NAN, bulk = NAN, tail = NAN, error = NAN;
    for (size_t i = 0; i < prior_dimension(report->draws->target->prior); i++) {
        const sampler_summary *s = &report->summaries[prior_slot(report->draws->target->prior, i)];
        rhat = fmax(rhat, s->rhat);
        bulk = fmin(bulk, s->ess_bulk);
        tail = fmin(tail, s->ess_tail);
        error = fmax(error, s->mcse / s->sd);
    }
    if (!isnan(rhat + bulk + tail + error))
        text_printf(out,
                    "Over the parameters, R-hat was at most %.3f, the bulk and tail effective "
                    "sample sizes were at least %s and %s (Vehtari et al. 2021), and the Monte "
                    "Carlo standard errors of the means were at most %.2g posterior standard "
                    "deviations. ",
                    rhat, layout_format_count(bulk).chars, layout_format_count(tail).chars, error);
}

/* The model's text alone does not show these. */
static void append_overrides(const methods_input *in, text *out)
{
    for (size_t i = 0; i < in->override_count; i++)
        text_printf(out, "%s%s = %s", i ? ", " : "We fixed ", in->overrides[i].name,
                    cell_format_number(in->overrides[i].value, ROUND_TRIP_DIGITS).chars);
    if (in->override_count)
        text_printf(out, " (" OPTION("set") "), overriding the model's text. ");
}

void describe_methods(const methods_input *in, text *out)
{
    text_printf(out, "We sampled the posterior by %s, with skua %s and seed %" PRIu64 ". ",
                !draw_set_get_estimator(in->report->draws)->is_exact
                    ? "particle marginal Metropolis-Hastings (Andrieu, Doucet and Holenstein 2010)"
                    : "Metropolis-Hastings",
                SKUA_VERSION, in->seed);
    append_overrides(in, out);
    if (in->data_options)
        text_printf(out, "The data were read with%s. ", in->data_options);
    append_likelihood(in, out);
    append_chains(in->report, out);
    append_errors(in->report, out);
    if (!in->report->trusted)
        text_printf(out, "The run did not pass its checks, and should not be relied on. ");
    if (!out->failed)
        out->chars[--out->length] = '\0';
}
