#include "infer/algorithms/initialization.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_statistics_double.h>

#include "base/advice.h"
#include "infer/moves/multiscale.h"

static const struct initialization_config {
    size_t min_members, max_affordable_members, given_start_tries, min_rounds, max_rounds;
    double sweep_cost, valid_fraction, max_draw_cost, guessed_scale, guessed_weight;
    double pilot_acceptance, noise_weight, min_independence_acceptance;
    size_t initial_lookahead;
} CONFIG = {
    /* A cheap likelihood can afford a larger population, which loses fewer modes. */
    .min_members = 128,
    .max_affordable_members = 1024,
    .sweep_cost = 5e7,
    .valid_fraction = 0.25, /* of a population: the draws with a likelihood that start tempering */
    .given_start_tries = 8,
    /* Rounds of prior draws before few valid ones will do, and before none is a failure. */
    .min_rounds = 12,
    .max_rounds = 200,
    .max_draw_cost = 3e9,
    .guessed_scale = 0.1,     /* of the prior's interquartile range, with no population to fit */
    .guessed_weight = 1e-3,   /* in independent points: all but nothing */
    .pilot_acceptance = 0.08, /* below which noise is suspected, and the particles are tuned */
    .noise_weight = 0.6, /* less than sampling would give, as tempering need only find the way */
    .min_independence_acceptance = 0.02, /* for the chains to start with independence moves */
    .initial_lookahead = 15,
};

void initialization_begin(initialization *stage)
{
    smc_clear(&stage->smc);
    stage->is_tempering = false;
    stage->draw_rounds = stage->piloted_temperature = 0;
}

static size_t choose_member_count(const point_evaluator *e)
{
    double affordable = e->cost.recent > 0 ? CONFIG.sweep_cost / e->cost.recent : 0;
    size_t for_covariance = GSL_MIN(e->dimension * e->dimension / 2, SMC_MAX_MEMBERS);
    return GSL_MAX(GSL_MAX(CONFIG.min_members, for_covariance),
                   (size_t)fmin(affordable, (double)CONFIG.max_affordable_members));
}

static void guess_approximation(approximation *a, const pmmh_context *c, const double *center)
{
    double centers[MIXTURE_MAX_DIMENSION], scales[MIXTURE_MAX_DIMENSION];
    get_prior_ranges(a->prior, centers, scales, get_member_values(&c->evaluator.trials, 0));
    for (size_t j = 0; j < a->dimension; j++)
        scales[j] = CONFIG.guessed_scale * fmin(scales[j], 1);
    approximation_reset(a, center, scales);
}

/* The most probable member first, and then either those farthest from it and from each other, or
 * the next most probable. */
static void choose_starts(const population *members, bool is_dispersed, pmmh_context *c)
{
    double variances[MIXTURE_MAX_DIMENSION], scores[SMC_MAX_MEMBERS];
    for (size_t j = 0; j < members->dimension; j++)
        variances[j] = gsl_stats_variance(&get_member(members, 0)->coordinates[j],
                                          members->stride / sizeof(double), members->count);
    for (size_t i = 0; i < members->count; i++)
        scores[i] = get_log_target(get_member(members, i));
    c->chains.count = 0;
    for (size_t chain = 0; chain < c->options.chains; chain++) {
        size_t best = gsl_stats_max_index(scores, 1, members->count);
        population_append(&c->chains, members, best);
        scores[best] = -INFINITY;
        for (size_t i = 0; is_dispersed && i < members->count; i++) {
            double distance = 0;
            for (size_t j = 0; j < members->dimension; j++)
                if (variances[j] > 0)
                    distance += gsl_pow_2(get_member(members, i)->coordinates[j] -
                                          get_member(members, best)->coordinates[j]) /
                                variances[j];
            scores[i] = chain == 0 ? distance : fmin(scores[i], distance);
        }
    }
}

static stage_outcome start_chains(tempered_smc *smc, bool is_tempered, pmmh_context *c,
                                  skua_error *err)
{
    chain_kernel *k = &c->kernel;
    const population *members = &smc->members;
    choose_starts(members, is_tempered, c);
    independence_clear_modes(&k->independence);
    k->efficiency = NAN;
    k->lookahead = c->reference_points.count = c->posterior.count = 0;
    if (is_tempered) {
        smc_get_sample(smc, &c->posterior);
        approximation_copy(k->independence.fitted, smc->independence.fitted);
        if (!fit_kernel(c, err))
            return OUTCOME_FAILED;
        if (uses_independence_moves(c) &&
            smc->independence_acceptance > CONFIG.min_independence_acceptance)
            k->lookahead = CONFIG.initial_lookahead;
        size_t count = GSL_MIN(members->count, MAX_REFERENCE_POINTS / 2);
        for (size_t i = 0; i < count; i++)
            population_append(&c->reference_points, members, i * members->count / count);
    } else {
        guess_approximation(k->independence.fitted, c, get_member(&c->chains, 0)->coordinates);
        for (size_t chain = 0; chain < c->chains.count; chain++)
            weighted_sample_add(&c->posterior, get_member(&c->chains, chain)->coordinates,
                                CONFIG.guessed_weight);
    }
    random_walk_reset(&k->walk);
    c->tuner.has_changed = true;
    smc->members.count = 0;
    return OUTCOME_COMPLETE;
}

static bool is_start_given(const pmmh_context *c)
{
    const double *init = c->options.init;
    for (size_t j = 0; j < c->evaluator.dimension; j++)
        if (!init || isnan(init[prior_slot(c->evaluator.target.prior, j)]))
            return false;
    return true;
}

static bool report_no_start(const tempered_smc *smc, const pmmh_context *c, skua_error *err)
{
    if (is_start_given(c))
        return error_set(err, SKUA_ERR_FAILED,
                         "the likelihood is 0 at the given parameters, in each of %zu tries",
                         smc->draw_count);
    return error_set(err, SKUA_ERR_FAILED,
                     "found no starting point: the likelihood is 0 at each of %zu draws from the "
                     "prior; give one with " OPTION("init") ", or check the model against the data",
                     smc->draw_count);
}

/* The population spreads out from a given start, unless the user also sets the warm-up or the walk:
 * the chains then begin exactly there. */
static stage_outcome begin_tempering(initialization *stage, pmmh_context *c, skua_error *err)
{
    const sampler_options *o = &c->options;
    tempered_smc *smc = &stage->smc;
    if (c->evaluator.dimension == 0 ||
        (o->init && (o->has_warmup || o->proposal == PROPOSAL_FIXED)))
        return start_chains(smc, false, c, err);
    guess_approximation(smc->independence.fitted, c, get_member(&smc->members, 0)->coordinates);
    if (o->init)
        smc_replicate_members(smc, choose_member_count(&c->evaluator));
    else if (!smc_raise_temperature(smc, &c->evaluator, choose_member_count(&c->evaluator), err))
        return OUTCOME_FAILED;
    stage->is_tempering = true;
    c->tuner.has_changed = false;
    return OUTCOME_CONTINUE;
}

static stage_outcome draw_from_prior(initialization *stage, pmmh_context *c, rng *r,
                                     skua_error *err)
{
    point_evaluator *e = &c->evaluator;
    const population *members = &stage->smc.members;
    size_t count = is_start_given(c) ? GSL_MAX(c->options.chains, CONFIG.given_start_tries)
                                     : choose_member_count(e);
    size_t required = is_start_given(c) ? 1 : (size_t)(CONFIG.valid_fraction * (double)count);
    bool has_tried = stage->draw_rounds >= CONFIG.min_rounds;
    if (members->count >= required || (members->count > 0 && has_tried))
        return begin_tempering(stage, c, err);
    if (has_tried &&
        (e->cost.total > CONFIG.max_draw_cost || stage->draw_rounds >= CONFIG.max_rounds))
        return continue_if(report_no_start(&stage->smc, c, err));

    if (!smc_draw_from_prior(&stage->smc, e, c->options.init, count, tuner_get_settings(&c->tuner),
                             r, err))
        return OUTCOME_FAILED;
    for (size_t i = 0; i < count && members->count == 0; i++) {
        if (get_member(&e->trials, i)->prior.declared > -INFINITY) {
            copy_member(&c->draws->points, POINT_ZERO, &e->trials, i);
            c->draws->findings.has_zero_point = true;
        }
    }
    /* The zeros may be the filter's. */
    stage->draw_rounds++;
    if (2 * members->count <= required && stage->draw_rounds % 2 == 0 &&
        stage->draw_rounds < CONFIG.min_rounds) {
        if (e->target.estimators.may_switch)
            c->tuner.current.index = 1;
        tuner_multiply_particles(&c->tuner, 2);
    }
    return OUTCOME_CONTINUE;
}

static stage_outcome temper(initialization *stage, pmmh_context *c, rng *r, skua_error *err)
{
    tempered_smc *smc = &stage->smc;
    point_evaluator *e = &c->evaluator;
    if (c->tuner.has_changed) {
        if (!refresh_estimates(&smc->members, e, tuner_get_settings(&c->tuner), r, err))
            return OUTCOME_FAILED;
        c->tuner.has_changed = false;
        smc->sweep_count = 0;
        return OUTCOME_CONTINUE;
    }
    if (!smc_has_mixed(smc))
        return continue_if(
            smc_sweep(smc, e, tuner_get_settings(&c->tuner), rng_key(r), &c->round, err));
    if (smc->acceptance < CONFIG.pilot_acceptance && tuner_can_add_particles(&c->tuner) &&
        stage->piloted_temperature != smc->temperature_count) {
        stage->piloted_temperature = smc->temperature_count;
        smc_get_sample(smc, &c->posterior);
        tuner_start_pilot(&c->tuner, CONFIG.noise_weight * smc->inverse_temperature, false);
        return OUTCOME_CONTINUE;
    }
    if (smc->inverse_temperature < 1)
        return continue_if(smc_raise_temperature(smc, e, choose_member_count(e), err));
    return start_chains(smc, true, c, err);
}

stage_outcome initialization_step(initialization *stage, pmmh_context *c, rng *r, skua_error *err)
{
    return stage->is_tempering ? temper(stage, c, r, err) : draw_from_prior(stage, c, r, err);
}

void initialization_serialize(initialization *stage, serializer *s)
{
    serializer_open_group(s, "initialization");
    smc_serialize(&stage->smc, s);
    SERIALIZE_FIELD(s, stage, is_tempering);
    SERIALIZE_FIELD(s, stage, draw_rounds);
    SERIALIZE_FIELD(s, stage, piloted_temperature);
    serializer_close_group(s);
}
