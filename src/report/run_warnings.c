#include "report/run_warnings.h"

#include "base/advice.h"
#include "infer/tuning/noise.h"

enum { MAX_SHOWN_PARAMETERS = 8 };

/* Where advice turns from the proposal to the particles: an sd, and an acceptance rate. */
static const double NOISY_LEVEL = 1.5, LOW_ACCEPTANCE = 0.05;

const char *get_fault_code(run_fault fault)
{
    static const char *const codes[RUN_FAULT_COUNT] = {[FAULT_INEXACT] = "inexact",
                                                       [FAULT_UNFINISHED] = "unfinished",
                                                       [FAULT_INFEASIBLE] = "too-noisy",
                                                       [FAULT_STUCK] = "stuck",
                                                       [FAULT_MODES] = "modes",
                                                       [FAULT_RHAT] = "disagree",
                                                       [FAULT_LOW_ESS] = "low-ess",
                                                       [FAULT_ITERATION_LIMIT] = "limit",
                                                       [FAULT_MISSED_MASS] = "hidden-mass",
                                                       [FAULT_VALIDATION] = "twisting",
                                                       [FAULT_UNKNOWN_WEIGHT] = "unknown-weight",
                                                       [FAULT_LOST_WEIGHT] = "lost-weight",
                                                       [FAULT_CHANGED_LIKELIHOOD] = "changed",
                                                       [FAULT_RESTARTED] = "restarted"};
    return codes[fault];
}

static void append_point(const draw_set *d, diagnostic_point point, text *out)
{
    const prior *p = d->target->prior;
    for (size_t j = 0; j < prior_dimension(p) && j < MAX_SHOWN_PARAMETERS; j++)
        text_printf(out, "%s%s = %.4g", j ? ", " : "", prior_name(p, prior_slot(p, j)),
                    draw_set_get_point(d, point)[prior_slot(p, j)]);
    text_printf(out, "%s", prior_dimension(p) > MAX_SHOWN_PARAMETERS ? ", ..." : "");
}

static void append_mixing_advice(const sampler_report *report, text *out)
{
    if (estimate_noise_level(report->noise, 1, report->noise_count) > NOISY_LEVEL)
        text_printf(
            out,
            " The log-likelihood is noisy (sd %.2g with %zu particles): try more " OPTION(
                "particles") ", and see with " COMMAND("loglik") " whether one row is to blame.",
            report->loglik_sd, report->settings.particles);
    else if (report->draws->run.proposal == PROPOSAL_FIXED)
        text_printf(out, " Try a smaller covariance, or " OPTION_VALUE("proposal", "auto") ".");
    else
        text_printf(out, " Try a longer " OPTION(
                             "warmup") ", tighter priors, or less correlated parameters.");
}

static void describe_modes(const sampler_report *report, text *out)
{
    const draw_set *d = report->draws;
    switch (d->findings.modes) {
    case MODES_AGREE:
        return;
    case MODES_SEPARATED:
        text_printf(out,
                    "Each chain moves freely, but they do not meet (R-hat of %s is %.2f): the "
                    "posterior seems to have separate modes.",
                    prior_name(d->target->prior, report->worst.rhat_slot), report->worst.rhat);
        break;
    case MODES_UNVISITED:
        text_printf(out, "Warm-up found another mode, near ");
        append_point(d, POINT_MODE, out);
        text_printf(out, ", that no chain visited.");
        break;
    case MODES_UNSETTLED:
        text_printf(out, "Independent searches did not agree on the posterior's modes, so one may "
                         "be missing; one that they found is near ");
        append_point(d, POINT_MODE, out);
        text_printf(out, ".");
        break;
    }
    if (d->run.proposal == PROPOSAL_AUTO || d->findings.modes == MODES_UNSETTLED)
        text_printf(out, " Fit each mode with a prior that confines it, or constrain the "
                         "parameters so that only one remains.");
    else
        text_printf(out,
                    " Try " OPTION_VALUE("proposal", "auto") ", which can jump between modes.");
}

static void append_ess_shortfall(const sampler_report *report, text *out)
{
    const sampler_summary *worst = &report->summaries[report->worst.ess_slot];
    double goal = report->draws->run.goal.ess;
    text_printf(out, "%s has a bulk ESS of %.0f and a tail ESS of %.0f, short of %.0f and %.0f.",
                prior_name(report->draws->target->prior, report->worst.ess_slot),
                fmax(worst->ess_bulk, 0), fmax(worst->ess_tail, 0), goal, TAIL_ESS_FRACTION * goal);
}

static void describe_missed_mass(const draw_set *d, text *out)
{
    const missed_mass_finding *found = &d->findings.missed_mass;
    text_printf(out,
                found->outcome == CHECK_FAILED
                    ? "Noise hides about %.2g%% of the posterior from the chains"
                    : "Noise may hide up to %.2g%% of the posterior from the chains",
                100 * found->fraction);
    text_printf(out,
                ", which R-hat cannot see%s: with %zu particles the log-likelihood has an sd of "
                "about %.2g near ",
                found->outcome == CHECK_FAILED ? "" : " and larger filters could not rule out",
                d->run.particles, found->sd);
    append_point(d, POINT_MISSED_MASS, out);
    text_printf(out, ". Try more " OPTION(
                         "particles") ", or an observation distribution with heavier tails.");
}

static void describe_unknown_weight(const sampler_report *report, text *out)
{
    if (report->draws->findings.has_unknown_neighbor) {
        text_printf(out, "The likelihood is unknown at ");
        append_point(report->draws, POINT_UNKNOWN, out);
        text_printf(out, ", where a limit of skua's was reached, and the posterior has not died "
                         "away beside it.");
    } else {
        text_printf(out,
                    "A fraction %.2g of the filter's weight, summed over the rows, reached a limit "
                    "of skua's, so the likelihood is only a lower bound.",
                    report->unknown_weight);
    }
    text_printf(out, " Bound the prior away from there, or use a model with fewer events or slower "
                     "rates.");
}

void describe_restart(const draw_set *d, text *out)
{
    const restart_record *restart = &d->run.restart;
    if (restart->cause != RESTART_FOR_NOISE)
        text_printf(out, "the ESS was far below what warm-up predicted");
    else if (restart->rejection_run == 0)
        text_printf(out, "a chain's log-likelihood was overestimated");
    else
        text_printf(out,
                    "a chain rejected %zu consecutive proposals: its log-likelihood was "
                    "overestimated by %.2g",
                    restart->rejection_run, restart->overestimate);
    text_printf(out, "; the draws were discarded and warm-up restarted%s",
                restart->cause == RESTART_FOR_NOISE ? " with more particles" : "");
}

void describe_fault(const sampler_report *report, run_fault fault, text *out)
{
    const draw_set *d = report->draws;
    switch (fault) {
    case FAULT_INEXACT:
        text_printf(out,
                    "The current likelihood was estimated again at each iteration "
                    "(" OPTION("inexact-refresh") "), so these are not draws from the posterior.");
        break;
    case FAULT_UNFINISHED:
        text_printf(out, "The run has not finished: %s. Go on with " COMMAND("resume") ".",
                    d->run.status == RUN_WARMING_UP ? "it is still warming up"
                                                    : "it has too few draws");
        break;
    case FAULT_INFEASIBLE:
        text_printf(out,
                    "Warm-up stopped: with %zu particles the log-likelihood is far too noisy for "
                    "the chains to move, %s.",
                    d->run.particles,
                    d->target->estimators.fixed_particles
                        ? "so give more " OPTION("particles") " or let skua choose"
                        : "and no count that tuning may choose would be enough");
        break;
    case FAULT_STUCK:
        text_printf(out, "A chain stayed for %zu of its %zu iterations at ", d->max_run_length,
                    d->iterations);
        append_point(d, POINT_STUCK, out);
        text_printf(out, ".");
        append_mixing_advice(report, out);
        break;
    case FAULT_MODES:
        describe_modes(report, out);
        break;
    case FAULT_RHAT:
        text_printf(out,
                    "The chains do not agree on %s: its R-hat is %.3f, and should be at most %.2f. "
                    "Run them for longer with " COMMAND("resume") ".",
                    prior_name(d->target->prior, report->worst.rhat_slot), report->worst.rhat,
                    MAX_RHAT);
        break;
    case FAULT_LOW_ESS:
        append_ess_shortfall(report, out);
        text_printf(out, " Add draws with " COMMAND("resume") ".");
        break;
    case FAULT_ITERATION_LIMIT:
        text_printf(out, "At the limit of %zu iterations, ", d->iterations);
        append_ess_shortfall(report, out);
        text_printf(out,
                    " Go on with " COMMAND("resume") " and a larger " OPTION("max-iterations") ".");
        if (report->acceptance < LOW_ACCEPTANCE)
            append_mixing_advice(report, out);
        break;
    case FAULT_MISSED_MASS:
        describe_missed_mass(d, out);
        break;
    case FAULT_VALIDATION:
        text_printf(out,
                    "The %s filter's estimates fall short of the %s filter's, as they do when the "
                    "hidden states have more than one mode. %s",
                    draw_set_get_estimator(d)->name,
                    get_reference_estimator(&d->target->estimators, d->run.estimator_index)->name,
                    d->target->estimators.may_fall_back
                        ? "Neither finds them all: constrain the states so that one mode remains."
                        : "Use " OPTION_VALUE("filter", "auto") ".");
        break;
    case FAULT_UNKNOWN_WEIGHT:
        describe_unknown_weight(report, out);
        break;
    case FAULT_LOST_WEIGHT:
        text_printf(out,
                    "Invalid arguments cost the filter a fraction %.2g of its weight, summed over "
                    "the rows, so the model that was fitted is not quite the one that was written.",
                    report->lost_weight);
        break;
    case FAULT_CHANGED_LIKELIHOOD:
        text_printf(out, "An earlier skua made these draws, from a likelihood that has since been "
                         "corrected. They are kept as they are; fit the model again.");
        break;
    case FAULT_RESTARTED:
        text_printf(out, "Sampling began again %s: ", d->run.restart.count == 1 ? "once" : "twice");
        describe_restart(d, out);
        text_printf(out, ".");
        break;
    case RUN_FAULT_COUNT:
        break;
    }
}
