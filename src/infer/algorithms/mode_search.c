#include "infer/algorithms/mode_search.h"

#include <gsl/gsl_math.h>

#include "infer/algorithms/hill_climb.h"

enum { MAX_CANDIDATES = 256 };

/* The budgets and counts were set on the tuning models of `make reliability`. */
static const struct mode_search_config {
    double cheap_cost, cheap_evaluations, run_fraction, max_planned_ess;
    double multimodal_cost, multimodal_evaluations, multimodal_run_fraction, found_factor,
        disagreement_factor;
    double tempering_fraction, noisy_particle_fraction;
    size_t min_members, members_per_dimension, max_members, min_starts;
    size_t local_members, local_temperatures, local_steps_per_dimension;
    double max_depth, max_depth_per_sd, agreed_fraction, max_evidence_excess;
    size_t agreeing_searches;
} CONFIG = {
    /* The budget: this cost or this many evaluations per dimension, whichever is less, or this
     * fraction of a run to this ESS if that is more. */
    .cheap_cost = 1.5e8,
    .cheap_evaluations = 1.5e4,
    .run_fraction = 0.06,
    .max_planned_ess = 1000,
    /* The same where a parameter enters a comparison or a periodic function, with evaluations per
     * squared dimension. The cost doubles for two or more such parameters. */
    .multimodal_cost = 8e8,
    .multimodal_evaluations = 4e4,
    .multimodal_run_fraction = 0.15,
    /* Its multiples once a second mode is known, and while the searches disagree. */
    .found_factor = 1.5,
    .disagreement_factor = 12,
    .tempering_fraction = 0.2,       /* of the budget; the rest is for climbing */
    .noisy_particle_fraction = 0.25, /* of the chains' count: tempering need only find the way */
    .min_members = 32,
    .members_per_dimension = 4,
    .max_members = 512,
    .min_starts = 128,
    .local_members = 64,     /* plus members_per_dimension, twice */
    .local_temperatures = 4, /* rounds of fitting and sweeping, all at the posterior itself */
    .local_steps_per_dimension = 4,
    /* Nats, and multiples of sqrt(dimension), under the heaviest mode's density: a climber that
     * ends lower is in a mode too light to matter. */
    .max_depth = 10,
    .max_depth_per_sd = 2,
    /* Each mode with this fraction of the mass must be reached by this many searches. */
    .agreed_fraction = 0.02,
    .agreeing_searches = 2,
    /* Nats over the known modes' mass. A population's evidence is nearly unbiased, so by Markov's
     * inequality it is that high under once in 1,000 times. */
    .max_evidence_excess = 7,
};

bool mode_search_init(mode_search *stage, const prior *p, arena *memory, skua_error *err)
{
    stage->modes.representatives = population_new(p, MAX_MODES, memory);
    stage->candidates = population_new(p, MAX_CANDIDATES, memory);
    stage->scratch = population_new(p, SMC_MAX_MEMBERS, memory);
    return smc_init(&stage->smc, p, memory, err);
}

void mode_search_free(mode_search *stage)
{
    mode_set_clear(&stage->modes);
    smc_free(&stage->smc);
}

void mode_search_reset(mode_search *stage, double evaluations_per_member)
{
    mode_set_clear(&stage->modes);
    smc_clear(&stage->smc);
    stage->phase = SEARCH_NOT_STARTED;
    stage->candidates.count = stage->search_count = 0;
    stage->tempering_cost = stage->climbing_cost = 0;
    stage->evaluations_per_member = evaluations_per_member;
    stage->max_log_evidence = -INFINITY;
}

static double choose_budget(const pmmh_context *c)
{
    const point_evaluator *e = &c->evaluator;
    double planned = e->cost.recent * predict_proposal_count(c) *
                     fmin(CONFIG.max_planned_ess / get_goal_ess(c), 1);
    double run_cost = e->cost.total + planned, d = (double)e->dimension;
    double marked_count = 0;
    for (size_t j = 0; j < e->dimension; j++)
        marked_count += prior_is_multimodal(e->target.prior, j);
    if (marked_count > 0)
        return fmax(fmin(CONFIG.multimodal_cost * fmin(marked_count, 2),
                         CONFIG.multimodal_evaluations * d * d * e->cost.recent),
                    CONFIG.multimodal_run_fraction * run_cost);
    return fmax(fmin(CONFIG.cheap_cost, CONFIG.cheap_evaluations * d * e->cost.recent),
                CONFIG.run_fraction * run_cost);
}

/* Sets `mode` to one that too few searches reached, or to the heaviest. */
static bool do_searches_agree(const mode_search *stage, size_t *mode)
{
    const mode_set *modes = &stage->modes;
    for (*mode = 1; *mode < modes->count; ++*mode)
        if (mode_set_get_fraction(modes, *mode) >= CONFIG.agreed_fraction &&
            modes->statistics[*mode].search_count < CONFIG.agreeing_searches)
            return false;
    *mode = mode_set_find_heaviest(modes);
    return stage->max_log_evidence <= mode_set_get_log_mass(modes) + CONFIG.max_evidence_excess;
}

static double get_current_budget(const mode_search *stage)
{
    size_t mode;
    if (!do_searches_agree(stage, &mode))
        return CONFIG.disagreement_factor * stage->budget;
    for (mode = 1; mode < stage->modes.count; mode++)
        if (mode_set_is_significant(&stage->modes, mode))
            return CONFIG.found_factor * stage->budget;
    return stage->budget;
}

static size_t get_min_members(const pmmh_context *c)
{
    return GSL_MAX(CONFIG.min_members, CONFIG.members_per_dimension * c->evaluator.dimension);
}

/* One population is tempered whatever the budget. */
double mode_search_predict_cost(const mode_search *stage, const pmmh_context *c)
{
    const cost_counter *cost = &c->evaluator.cost;
    double population_cost =
        (double)get_min_members(c) * stage->evaluations_per_member * cost->recent;
    if (stage->phase == SEARCH_NOT_STARTED || stage->phase == SEARCH_FINISHED)
        return stage->phase == SEARCH_FINISHED ? 0 : fmax(choose_budget(c), population_cost);
    double remaining = get_current_budget(stage) - (cost->total - stage->start_cost);
    /* The last temperatures are the slowest, so half of a population is always left. */
    return fmax(remaining, stage->phase == SEARCH_TEMPERING ? population_cost / 2 : 0);
}

/* Takes the points that no known mode explains, and that are at least this probable. */
static void collect_candidates(mode_search *stage, const population *points, double min_log_target)
{
    for (size_t i = 0; i < points->count; i++) {
        mode_membership membership = mode_set_classify(&stage->modes, points, i);
        if (membership.is_inside)
            mode_set_record_visit(&stage->modes, membership.mode, stage->search_count);
        if (!membership.is_explained && get_log_target(get_member(points, i)) > min_log_target)
            population_append(&stage->candidates, points, i);
    }
}

static stage_outcome begin_search(mode_search *stage, pmmh_context *c, rng *r, skua_error *err)
{
    if (c->evaluator.dimension == 0 || c->options.inexact_refresh) {
        stage->phase = SEARCH_FINISHED;
        return OUTCOME_COMPLETE;
    }
    double budget = choose_budget(c), start_cost = c->evaluator.cost.total;
    if (!mode_set_add(&stage->modes, c, c->kernel.independence.fitted, &c->posterior, 0, r, err))
        return OUTCOME_FAILED;
    stage->budget = budget;
    stage->start_cost = start_cost;
    /* Adaptation may have lost a mode that the first population had. */
    collect_candidates(stage, &c->reference_points, -INFINITY);
    stage->phase = SEARCH_CHOOSING;
    return OUTCOME_CONTINUE;
}

static filter_settings get_tempering_settings(const pmmh_context *c)
{
    filter_settings settings = tuner_get_settings(&c->tuner);
    settings.particles =
        GSL_MAX((size_t)(CONFIG.noisy_particle_fraction * (double)settings.particles),
                GSL_MIN(tuner_get_estimator(&c->tuner)->settings.particles, settings.particles));
    return settings;
}

static size_t choose_member_count(const mode_search *stage, const pmmh_context *c)
{
    double affordable = CONFIG.tempering_fraction * stage->budget /
                        (c->evaluator.cost.recent * stage->evaluations_per_member);
    return GSL_MAX(get_min_members(c), (size_t)fmin(affordable, (double)CONFIG.max_members));
}

static bool start_population(mode_search *stage, pmmh_context *c, rng *r, skua_error *err)
{
    tempered_smc *smc = &stage->smc;
    size_t count = choose_member_count(stage, c);
    smc_clear(smc);
    approximation_copy(smc->independence.fitted, stage->modes.approximations[0]);
    if (!smc_draw_from_prior(smc, &c->evaluator, NULL, count, get_tempering_settings(c), r, err) ||
        (smc->members.count > 0 && !smc_raise_temperature(smc, &c->evaluator, count, err)))
        return false;
    stage->phase = smc->members.count > 0 ? SEARCH_TEMPERING : SEARCH_CHOOSING;
    return true;
}

static bool start_climbers(mode_search *stage, pmmh_context *c, rng *r, skua_error *err)
{
    const point_evaluator *e = &c->evaluator;
    double affordable = mode_search_predict_cost(stage, c) /
                        (e->cost.recent * get_climb_evaluations_per_start(e->dimension));
    size_t count = (size_t)fmin(fmax(affordable, (double)CONFIG.min_starts), MAX_CLIMB_STARTS);
    if (!start_climb(&stage->smc.members, count, &stage->modes, c, r, err))
        return false;
    stage->phase = SEARCH_CLIMBING;
    return true;
}

/* Grows a local population from the most probable candidate, if a fresh estimate confirms it. */
static bool examine_candidate(mode_search *stage, pmmh_context *c, rng *r, skua_error *err)
{
    tempered_smc *smc = &stage->smc;
    population *candidates = &stage->candidates;
    size_t best = population_find_best(candidates), d = c->evaluator.dimension;
    smc_clear(smc);
    population_append(&smc->members, candidates, best);
    if (!refresh_estimates(&smc->members, &c->evaluator, tuner_get_settings(&c->tuner), r, err))
        return false;
    if (!mode_set_classify(&stage->modes, &smc->members, 0).is_explained) {
        smc_replicate_members(
            smc,
            GSL_MIN(CONFIG.local_members + 2 * CONFIG.members_per_dimension * d, SMC_MAX_MEMBERS));
        if (!climb(&smc->members, &stage->scratch, CONFIG.local_steps_per_dimension * (d + 1), 1,
                   &stage->modes, c, r, err))
            return false;
        approximation_copy(smc->independence.fitted, stage->modes.approximations[0]);
        smc->inverse_temperature = smc->renewed_fraction = 1;
        stage->phase = SEARCH_GROWING;
    }
    copy_member(candidates, best, candidates, --candidates->count);
    return true;
}

static stage_outcome finish_search(mode_search *stage, pmmh_context *c, rng *r, skua_error *err)
{
    size_t mode;
    bool do_agree = do_searches_agree(stage, &mode);
    c->draws->findings.modes = do_agree ? MODES_AGREE : MODES_UNSETTLED;
    copy_member(&c->draws->points, POINT_MODE, &stage->modes.representatives, mode);
    smc_clear(&stage->smc);
    stage->phase = SEARCH_FINISHED;
    if (!mode_set_hand_over(&stage->modes, c, r))
        return OUTCOME_COMPLETE;
    return fit_kernel(c, err) ? OUTCOME_ADAPT_AGAIN : OUTCOME_FAILED;
}

static stage_outcome choose_next_search(mode_search *stage, pmmh_context *c, rng *r,
                                        skua_error *err)
{
    double spent = c->evaluator.cost.total - stage->start_cost;
    if (stage->candidates.count > 0 && spent < CONFIG.disagreement_factor * stage->budget)
        return continue_if(examine_candidate(stage, c, r, err));
    if (stage->search_count > 0 && spent >= get_current_budget(stage))
        return finish_search(stage, c, r, err);
    bool is_tempering_due =
        stage->tempering_cost <=
        CONFIG.tempering_fraction * (stage->tempering_cost + stage->climbing_cost);
    double before = c->evaluator.cost.total;
    if (!(is_tempering_due ? start_population : start_climbers)(stage, c, r, err))
        return OUTCOME_FAILED;
    /* Even a search with no valid start must use up the budget. */
    stage->start_cost -= c->evaluator.cost.recent;
    *(is_tempering_due ? &stage->tempering_cost : &stage->climbing_cost) +=
        c->evaluator.cost.total - before + c->evaluator.cost.recent;
    stage->search_count++;
    stage->round = 0;
    return OUTCOME_CONTINUE;
}

static bool step_population(mode_search *stage, pmmh_context *c, rng *r, skua_error *err)
{
    tempered_smc *smc = &stage->smc;
    if (!smc_has_mixed(smc))
        return smc_sweep(smc, &c->evaluator, get_tempering_settings(c), rng_key(r), &c->round, err);
    if (smc->inverse_temperature < 1)
        return smc_raise_temperature(smc, &c->evaluator, smc->members.count, err);
    if (is_noisy(c) &&
        !refresh_estimates(&smc->members, &c->evaluator, tuner_get_settings(&c->tuner), r, err))
        return false;
    stage->max_log_evidence = fmax(stage->max_log_evidence, smc->log_evidence);
    collect_candidates(stage, &smc->members, -INFINITY);
    stage->phase = SEARCH_CHOOSING;
    return true;
}

static bool step_climbers(mode_search *stage, pmmh_context *c, rng *r, skua_error *err)
{
    mode_set *modes = &stage->modes;
    bool is_last;
    if (!run_climb_round(&stage->smc.members, &stage->scratch, stage->round, modes,
                         stage->search_count, c, r, &is_last, err))
        return false;
    stage->round++;
    if (!is_last)
        return true;
    collect_candidates(stage, &stage->smc.members,
                       modes->statistics[mode_set_find_heaviest(modes)].log_target -
                           CONFIG.max_depth -
                           CONFIG.max_depth_per_sd * sqrt((double)c->evaluator.dimension));
    stage->phase = SEARCH_CHOOSING;
    return true;
}

/* Drops the members that have drifted into a known mode, or lag far behind the best. */
static void keep_new_members(mode_search *stage)
{
    population *members = &stage->smc.members;
    double min_log_target = get_log_target(get_member(members, population_find_best(members))) -
                            CONFIG.max_depth - (double)members->dimension;
    size_t count = members->count;
    members->count = 0;
    for (size_t i = 0; i < count; i++)
        if (get_log_target(get_member(members, i)) > min_log_target &&
            !mode_set_classify(&stage->modes, members, i).is_explained)
            population_append(members, members, i);
}

static void drop_explained_candidates(mode_search *stage)
{
    population *candidates = &stage->candidates;
    for (size_t i = candidates->count; i-- > 0;)
        if (mode_set_classify(&stage->modes, candidates, i).is_explained)
            copy_member(candidates, i, candidates, --candidates->count);
}

static bool step_local_population(mode_search *stage, pmmh_context *c, rng *r, skua_error *err)
{
    tempered_smc *smc = &stage->smc;
    if (!smc_has_mixed(smc))
        return smc_sweep(smc, &c->evaluator, tuner_get_settings(&c->tuner), rng_key(r), &c->round,
                         err);
    if (smc->temperature_count > CONFIG.local_temperatures) {
        smc_get_sample(smc, &smc->scratch);
        if (!mode_set_add(&stage->modes, c, smc->independence.fitted, &smc->scratch,
                          stage->search_count, r, err))
            return false;
        drop_explained_candidates(stage);
        stage->phase = SEARCH_CHOOSING;
        return true;
    }
    size_t count = smc->members.count;
    keep_new_members(stage);
    if (4 * smc->members.count >= count)
        return smc_raise_temperature(smc, &c->evaluator, count, err);
    /* It was a slope of a known mode, and so most likely are the others from that search. */
    stage->candidates.count /= 4;
    stage->phase = SEARCH_CHOOSING;
    return true;
}

static stage_outcome run_phase(mode_search *stage, pmmh_context *c, rng *r, skua_error *err)
{
    switch (stage->phase) {
    case SEARCH_NOT_STARTED:
        return begin_search(stage, c, r, err);
    case SEARCH_CHOOSING:
        return choose_next_search(stage, c, r, err);
    case SEARCH_TEMPERING:
        return continue_if(step_population(stage, c, r, err));
    case SEARCH_CLIMBING:
        return continue_if(step_climbers(stage, c, r, err));
    case SEARCH_GROWING:
        return continue_if(step_local_population(stage, c, r, err));
    case SEARCH_FINISHED:
        break;
    }
    return OUTCOME_COMPLETE;
}

stage_outcome mode_search_step(mode_search *stage, pmmh_context *c, rng *r, skua_error *err)
{
    cost_counter *cost = &c->evaluator.cost, before = *cost;
    mode_search_phase phase = stage->phase;
    stage_outcome outcome = run_phase(stage, c, r, err);
    /* Later stages plan by the cost at the posterior, with the chains' own particles. */
    cost->recent = before.recent;
    if (outcome != OUTCOME_FAILED && (phase == SEARCH_TEMPERING || phase == SEARCH_CLIMBING))
        *(phase == SEARCH_TEMPERING ? &stage->tempering_cost : &stage->climbing_cost) +=
            cost->total - before.total;
    return outcome;
}

void mode_search_serialize(mode_search *stage, serializer *s)
{
    static const char *const phases[] = {"not_started", "choosing", "tempering", "climbing",
                                         "growing",     "finished", NULL};
    serializer_open_group(s, "mode_search");
    serialize_choice(s, "phase", phases, &stage->phase);
    mode_set_serialize(&stage->modes, s);
    smc_serialize(&stage->smc, s);
    population_serialize(&stage->candidates, "candidates", s);
    SERIALIZE_FIELD(s, stage, search_count);
    SERIALIZE_FIELD(s, stage, round);
    SERIALIZE_FIELD(s, stage, start_cost);
    SERIALIZE_FIELD(s, stage, budget);
    SERIALIZE_FIELD(s, stage, tempering_cost);
    SERIALIZE_FIELD(s, stage, climbing_cost);
    SERIALIZE_FIELD(s, stage, evaluations_per_member);
    SERIALIZE_FIELD(s, stage, max_log_evidence);
    serializer_close_group(s);
}
