#include "infer/algorithms/sampling.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_statistics_double.h>

#include "infer/algorithms/checks.h"
#include "infer/diagnostics/unknown_region.h"
#include "infer/tuning/noise.h"
#include "numeric/sample.h"

enum { DIAGNOSIS_RUNS = 16 };

static const struct sampling_config {
    double overestimate_fraction, min_visit_test_ess, max_exact_change, max_change, change_sds;
} CONFIG = {
    /* Of the log of a rejection run's length: what an overestimate must explain to be its cause. */
    .overestimate_fraction = 0.5,
    .min_visit_test_ess = 100, /* for the draws' range to stand for their mode's */
    /* Between stored and fresh log-likelihoods: nats for an exact one, which covers an ODE solver's
     * error; and for a noisy one, nats plus this many times the noise's sd and variance. */
    .max_exact_change = 0.01,
    .max_change = 2,
    .change_sds = 3,
};

void sampling_begin(sampling *stage, pmmh_context *c)
{
    draw_set_clear(c->draws);
    stage->next_test = schedule_first_test(c->draws, chain_kernel_get_efficiency(&c->kernel));
    stage->tested_iterations = 0;
    stage->was_slow = false;
    stage->ess = stage->rhat = NAN;
}

/* A correction to the likelihood since the draws were made would mix two posteriors. */
static stage_outcome verify_likelihood(sampling *stage, pmmh_context *c, skua_error *err)
{
    draw_set *d = c->draws;
    const population *stored = d->retained.count ? &d->retained : &c->chains;
    point_evaluator *e = &c->evaluator;
    for (size_t i = 0; i < DIAGNOSIS_RUNS; i++) {
        copy_member(&e->trials, i, stored, i * stored->count / DIAGNOSIS_RUNS);
        get_member(&e->trials, i)->loglik = NAN;
    }
    if (!evaluate_trials(e, DIAGNOSIS_RUNS, tuner_get_settings(&c->tuner), err))
        return OUTCOME_FAILED;
    double changes[DIAGNOSIS_RUNS];
    for (size_t i = 0; i < DIAGNOSIS_RUNS; i++)
        changes[i] = fabs(get_member(&e->trials, i)->loglik -
                          get_member(stored, i * stored->count / DIAGNOSIS_RUNS)->loglik);
    double sd = estimate_noise_level(d->findings.noise, 1, d->findings.noise_count);
    d->findings.has_changed_likelihood =
        gsl_stats_median(changes, 1, DIAGNOSIS_RUNS) >
        (is_noisy(c) ? CONFIG.max_change + CONFIG.change_sds * sd * (1 + sd)
                     : CONFIG.max_exact_change);
    stage->needs_verification = false;
    return OUTCOME_CONTINUE;
}

stage_outcome sampling_step(sampling *stage, pmmh_context *c, sk_key key, sampler_slice *slice,
                            skua_error *err)
{
    draw_set *d = c->draws;
    if (stage->needs_verification)
        return verify_likelihood(stage, c, err);
    if (d->findings.has_changed_likelihood)
        return OUTCOME_GIVE_UP;
    size_t limit = get_iteration_limit(d->run.goal);
    transition used;
    if (d->iterations < limit) {
        if (!advance_chains(c, c->kernel.lookahead, limit - d->iterations, key, &used, err))
            return OUTCOME_FAILED;
        draw_set_append(d, &c->evaluator.trials, c->round.visited, c->round.length, stage->draws);
        slice->count = c->round.length;
    }
    bool is_test_due = !d->run.goal.iterations && d->iterations >= stage->next_test;
    return d->iterations >= limit || is_test_due ? OUTCOME_COMPLETE : OUTCOME_CONTINUE;
}

/* A chain sticks either to an overestimate or to a point that the proposal neglects. */
static bool diagnose_restart(pmmh_context *c, rng *r, restart_record *restart, skua_error *err)
{
    const draw_set *d = c->draws;
    *restart = (restart_record){
        .count = d->run.restart.count + 1,
        .cause = c->options.proposal == PROPOSAL_FIXED ? RESTART_NONE : RESTART_FOR_PROPOSAL,
        .rejection_run = d->max_run_length};
    if (!tuner_can_add_particles(&c->tuner))
        return true;
    const double *values = draw_set_get_point(d, POINT_STUCK);
    double logliks[DIAGNOSIS_RUNS];
    replicate_request job = {&values, 1, DIAGNOSIS_RUNS, tuner_get_settings(&c->tuner),
                             .logliks = logliks};
    if (!evaluate_replicates(&c->evaluator, &job, r, err))
        return false;
    restart->overestimate = get_member(&d->points, POINT_STUCK)->loglik -
                            sample_log_mean_exp(logliks, DIAGNOSIS_RUNS).value;
    if (restart->overestimate > CONFIG.overestimate_fraction * log((double)d->max_run_length))
        restart->cause = RESTART_FOR_NOISE;
    return true;
}

static void add_draws_to_posterior(pmmh_context *c, double total_weight)
{
    const population *retained = &c->draws->retained;
    for (size_t i = 0; i < retained->count; i++)
        weighted_sample_add(&c->posterior, get_member(retained, i)->coordinates,
                            total_weight / (double)retained->count);
}

static stage_outcome discard_draws(pmmh_context *c, restart_record restart)
{
    add_draws_to_posterior(c, fmax(weighted_sample_get_total(&c->posterior), 1));
    draw_set_clear(c->draws);
    c->draws->run.restart = restart;
    tuner_multiply_particles(&c->tuner, restart.cause == RESTART_FOR_NOISE ? 2 : 1);
    c->tuner.min_particles = c->tuner.current.particles;
    return OUTCOME_ADAPT_AGAIN;
}

/* Repeating these after a failure finds the same again. */
static bool run_final_checks(pmmh_context *c, convergence current, rng *r, skua_error *err)
{
    draw_set *d = c->draws;
    if (c->posterior.count == 0)
        add_draws_to_posterior(c, current.ess + 1);
    rng own;
    rng_start(&own, rng_key(r));
    if (c->evaluator.cost.unknown_count > 0 && c->evaluator.dimension > 0 &&
        !find_unknown_neighbor(d, &c->evaluator, c->kernel.independence.fitted, &own, err))
        return false;
    if (!recheck_missed_mass(c, r, err))
        return false;
    size_t index;
    if (d->findings.modes == MODES_AGREE && current.ess >= CONFIG.min_visit_test_ess &&
        (c->kernel.lookahead == 0 || c->kernel.independence.mode_count > 0) &&
        find_unvisited_point(d, &c->reference_points, &index)) {
        d->findings.modes = MODES_UNVISITED;
        copy_member(&d->points, POINT_MODE, &c->reference_points, index);
    }
    return true;
}

stage_outcome sampling_test(sampling *stage, pmmh_context *c, rng *r, skua_error *err)
{
    draw_set *d = c->draws;
    double efficiency = chain_kernel_get_efficiency(&c->kernel);
    if (!monitor_summarize(d->monitor, c->evaluator.dimension, c->evaluator.target.threads,
                           stage->summaries, err))
        return OUTCOME_FAILED;
    convergence current = measure_convergence(d, stage->summaries);
    current.goal_fraction = fmin(current.goal_fraction, current.ess / c->min_ess);
    bool has_fixed_length = d->run.goal.iterations > 0;
    bool is_separated = are_chains_separated(d, current, efficiency);
    bool is_over = d->iterations >= get_iteration_limit(d->run.goal) ||
                   (!has_fixed_length && current.goal_fraction >= 1 && current.rhat <= MAX_RHAT &&
                    !is_stuck(d));
    /* One long rejection run can ruin the ESS at one test, and be diluted by the next. */
    bool is_slow = should_restart(d, current, efficiency);
    if (is_slow && stage->was_slow && !is_over && !has_fixed_length && !stage->has_finished &&
        !c->options.has_warmup) {
        restart_record restart;
        if (!diagnose_restart(c, r, &restart, err))
            return OUTCOME_FAILED;
        if (restart.cause != RESTART_NONE)
            return discard_draws(c, restart);
    }
    is_over |= is_separated && !has_fixed_length;
    if (d->findings.modes != MODES_UNSETTLED)
        d->findings.modes = is_separated ? MODES_SEPARATED : MODES_AGREE;
    if (is_over && !run_final_checks(c, current, r, err))
        return OUTCOME_FAILED;
    stage->was_slow = is_slow;
    stage->ess = current.ess;
    stage->rhat = current.rhat;
    stage->goal_fraction = current.goal_fraction;
    stage->tested_iterations = d->iterations;
    stage->next_test = schedule_next_test(d, current);
    stage->has_finished |= is_over;
    return is_over ? OUTCOME_COMPLETE : OUTCOME_SAMPLE_MORE;
}

double sampling_predict_iterations(const sampling *stage, const pmmh_context *c)
{
    sampling_goal goal = c->draws->run.goal;
    double required = predict_proposal_count(c) / (double)c->options.chains;
    if (c->draws->iterations > 0 && stage->tested_iterations > 0)
        required =
            fmax((double)stage->tested_iterations / stage->goal_fraction, (double)stage->next_test);
    return goal.iterations ? (double)goal.iterations : fmin(required, (double)goal.max_iterations);
}

void sampling_serialize(sampling *stage, serializer *s)
{
    SERIALIZE_FIELD(s, stage, next_test);
    SERIALIZE_FIELD(s, stage, tested_iterations);
    SERIALIZE_FIELD(s, stage, ess);
    SERIALIZE_FIELD(s, stage, rhat);
    SERIALIZE_FIELD(s, stage, goal_fraction);
    SERIALIZE_FIELD(s, stage, was_slow);
    SERIALIZE_FIELD(s, stage, has_finished);
    SERIALIZE_FIELD(s, stage, needs_verification);
}
