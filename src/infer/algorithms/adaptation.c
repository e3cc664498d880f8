#include "infer/algorithms/adaptation.h"

#include <gsl/gsl_math.h>

#include "infer/tuning/noise.h"

static const struct adaptation_config {
    double min_window_draws, draws_per_dimension, min_window_cost, min_window_length, window_margin;
    double memory, climbing_memory, resumed_memory, climb, min_fitted_points;
    double fixed_walk_points, min_walk_points, walk_points_per_dimension, walk_goal_fraction;
    double good_efficiency, poor_efficiency, min_advantage, clear_advantage, min_round_cost;
    size_t short_lookahead, multimodal_lookahead, long_lookahead, probe_interval;
    size_t max_pilots, min_iteration_limit;
    double pilot_acceptance, hopeless_acceptance, hopeless_noise_level;
} CONFIG = {
    /* The shortest window: enough draws to measure efficiencies, and enough cost to repay a fit. */
    .min_window_draws = 400,
    .draws_per_dimension = 30,
    .min_window_cost = 5e5,
    .min_window_length = 32,
    .window_margin = 1.1, /* on the length that should give the points still lacking */
    /* The weight left to earlier points after a window, after one in which the chains were still
     * climbing, and after a return from a later stage. */
    .memory = 0.8,
    .climbing_memory = 0.05,
    .resumed_memory = 0.5,
    /* Nats, plus sqrt(dimension): at equilibrium the log density has an sd of about
     * sqrt(dimension / 2), and more with noise. */
    .climb = 2,
    .min_fitted_points = 4,
    /* Independent points needed for the checks alone, and for a walk's covariance. */
    .fixed_walk_points = 10,
    .min_walk_points = 40,
    .walk_points_per_dimension = 8,
    .walk_goal_fraction = 0.15, /* of the goal's ESS, spent in case independence moves take over */
    /* Effective draws per independence move that leave the walk little to add, and much. */
    .good_efficiency = 0.15,
    .poor_efficiency = 0.01,
    /* Their efficiency over the walk's, for them to be used at all, and for most moves. */
    .min_advantage = 0.7,
    .clear_advantage = 2,
    .short_lookahead = 3,
    .multimodal_lookahead = 7, /* only independence moves cross between modes */
    .long_lookahead = 31,
    .min_round_cost = 1e6, /* that repays sharing a round among threads */
    .probe_interval = 8,   /* rounds between independence moves, while the walk does better */
    .max_pilots = 8,
    .min_iteration_limit = 2000,
    .pilot_acceptance = 0.03, /* below which the particles are tuned again */
    /* With both, an effective draw would take millions of iterations. */
    .hopeless_acceptance = 0.01,
    .hopeless_noise_level = 5,
};

static bool is_random_walk(const pmmh_context *c)
{
    return c->kernel.lookahead == 0;
}

static void request_pilot(adaptation *stage, pmmh_context *c)
{
    stage->is_pilot_due = false;
    if (is_noisy(c) && stage->pilot_count++ < CONFIG.max_pilots)
        tuner_start_pilot(&c->tuner, 1, is_random_walk(c));
}

/* The independent points that the approximation should be fitted to. A fit's error costs sampling a
 * fraction of about its parameters over its points, and this balances that against their cost. */
static double get_required_points(const pmmh_context *c)
{
    double d = (double)c->evaluator.dimension;
    if (d == 0 || c->options.proposal == PROPOSAL_FIXED)
        return d > 0 ? CONFIG.fixed_walk_points : 0;
    size_t components = mixture_count_components(c->kernel.independence.fitted->mixture);
    double parameter_count = d * (d + 3) * (double)(1 + components);
    double balanced = fmin(sqrt(parameter_count * get_goal_ess(c)), WEIGHTED_SAMPLE_CAPACITY);
    if (is_random_walk(c))
        balanced = uses_independence_moves(c)
                       ? fmin(balanced, CONFIG.walk_goal_fraction * get_goal_ess(c))
                       : 0;
    return fmax(fmax(CONFIG.min_walk_points, CONFIG.walk_points_per_dimension * d), balanced) *
           (double)(1 + 2 * c->draws->run.restart.count);
}

static double predict_window_length(const pmmh_context *c)
{
    double lacking =
        get_required_points(c) - CONFIG.memory * weighted_sample_get_total(&c->posterior);
    return CONFIG.window_margin * lacking / chain_kernel_get_efficiency(&c->kernel) /
           (double)c->options.chains;
}

static size_t get_remaining_iterations(const adaptation *stage)
{
    return stage->iteration_limit - GSL_MIN(stage->iterations, stage->iteration_limit);
}

double adaptation_predict_iterations(const adaptation *stage, const pmmh_context *c)
{
    double remaining = (double)get_remaining_iterations(stage);
    if (c->options.has_warmup)
        return remaining;
    double length = fmax(predict_window_length(c), (double)stage->window.length);
    return fmin(length - (double)stage->window.iterations, remaining);
}

static void open_window(adaptation *stage, const pmmh_context *c)
{
    const point_evaluator *e = &c->evaluator;
    double min_draws =
        fmax(fmax(CONFIG.min_window_draws, CONFIG.draws_per_dimension * (double)e->dimension),
             CONFIG.min_window_cost / e->cost.recent);
    double min_length = fmax(min_draws / (double)c->options.chains, CONFIG.min_window_length);
    double length = 2 * (double)stage->window.length;
    if (!c->options.has_warmup && stage->window_count > 0 && !stage->is_climbing)
        length = fmin(length, predict_window_length(c));
    window_open(&stage->window, &c->chains,
                GSL_MIN((size_t)fmax(length, min_length), get_remaining_iterations(stage)));
}

static void extend_limit(adaptation *stage, const sampler_options *o)
{
    size_t typical = o->iterations ? 2 * o->iterations : o->max_iterations / 4;
    stage->iteration_limit = o->has_warmup
                                 ? o->warmup
                                 : stage->iterations + GSL_MAX(typical, CONFIG.min_iteration_limit);
}

void adaptation_begin(adaptation *stage, pmmh_context *c)
{
    /* Chains that were not tempered into place count as climbing in their first window. */
    *stage = (adaptation){.window = stage->window,
                          .mean_log_target = c->reference_points.count ? NAN : -GSL_DBL_MAX,
                          .acceptance = NAN};
    stage->window.length = 0;
    c->kernel.walk.proposal_count = c->kernel.walk.window_proposal_count = 0;
    request_pilot(stage, c);
    extend_limit(stage, &c->options);
    open_window(stage, c);
}

void adaptation_resume(adaptation *stage, pmmh_context *c)
{
    weighted_sample_scale(&c->posterior, CONFIG.resumed_memory);
    if (uses_independence_moves(c) && c->kernel.independence.mode_count > 0)
        c->kernel.lookahead = GSL_MAX(c->kernel.lookahead, CONFIG.multimodal_lookahead);
    c->kernel.walk.window_proposal_count = 0;
    extend_limit(stage, &c->options);
    open_window(stage, c);
}

static size_t choose_lookahead(const window_statistics *found, double round_cost)
{
    double efficiency = found->independence_efficiency;
    double advantage = efficiency / found->walk_efficiency;
    bool is_good = efficiency >= CONFIG.good_efficiency;
    if (!is_good && !(advantage > CONFIG.min_advantage))
        return 0;
    if (!is_good && (advantage < CONFIG.clear_advantage || efficiency < CONFIG.poor_efficiency))
        return CONFIG.short_lookahead;
    size_t length = CONFIG.long_lookahead + 1;
    while (is_good && length <= MAX_LOOKAHEAD &&
           (double)length * round_cost < CONFIG.min_round_cost)
        length *= 2;
    return length - 1;
}

static bool close_window(adaptation *stage, pmmh_context *c, skua_error *err)
{
    chain_kernel *k = &c->kernel;
    size_t dimension = c->evaluator.dimension;
    window_statistics found = window_close(&stage->window, &c->chains);
    stage->is_climbing =
        found.mean_log_target - stage->mean_log_target > CONFIG.climb + sqrt((double)dimension);
    stage->mean_log_target = found.mean_log_target;
    stage->acceptance = found.acceptance;
    stage->window_count++;
    weighted_sample_scale(&c->posterior,
                          stage->is_climbing ? CONFIG.climbing_memory : CONFIG.memory);
    window_merge(&stage->window, &found, &c->posterior);

    k->efficiency = fmax(found.chain_ess, 1) / (double)(c->chains.count * stage->window.iterations);
    size_t lookahead = 0;
    if (uses_independence_moves(c)) {
        lookahead = choose_lookahead(&found, c->evaluator.cost.recent * (double)c->chains.count);
        if (stage->is_climbing)
            lookahead = GSL_MIN(lookahead, 1);
        if (k->independence.mode_count > 0)
            lookahead = GSL_MAX(lookahead, CONFIG.multimodal_lookahead);
    }
    if (lookahead > k->lookahead && dimension > 0)
        k->efficiency = fmax(k->efficiency, found.independence_efficiency / 2);
    k->lookahead = lookahead;
    k->walk.window_proposal_count = 0;
    if (weighted_sample_get_total(&c->posterior) < CONFIG.min_fitted_points)
        return true;
    if (!fit_kernel(c, err))
        return false;
    /* The fit has changed the local coordinates that the walk steps in. */
    if (prior_has_effects(c->evaluator.target.prior))
        random_walk_reset(&k->walk);
    return true;
}

static bool is_hopeless(const adaptation *stage, const pmmh_context *c)
{
    return !c->options.iterations && !c->options.has_warmup && stage->pilot_count > 1 &&
           stage->acceptance < CONFIG.hopeless_acceptance &&
           c->tuner.current.noise_level > CONFIG.hopeless_noise_level;
}

static stage_outcome plan_next_window(adaptation *stage, pmmh_context *c)
{
    double point_count = weighted_sample_get_total(&c->posterior);
    stage->is_pilot_due |=
        stage->is_climbing || is_random_walk(c) != c->tuner.pilot.goal.is_random_walk;
    bool needs_pilot = stage->is_pilot_due && is_noisy(c) && stage->pilot_count < CONFIG.max_pilots;
    bool is_ready = !c->options.has_warmup && !stage->is_climbing && !needs_pilot &&
                    point_count >= get_required_points(c);
    if (is_ready || get_remaining_iterations(stage) == 0) {
        stage->window.proposed.count = stage->window.visited.count = 0;
        return OUTCOME_COMPLETE;
    }
    if (is_hopeless(stage, c))
        return OUTCOME_GIVE_UP;
    /* Twice the points that a covariance needs, and a few more. */
    if (point_count >= 2 * ((double)c->evaluator.dimension + CONFIG.min_fitted_points))
        random_walk_reset(&c->kernel.walk);
    if ((stage->is_pilot_due && !stage->is_climbing) || stage->acceptance < CONFIG.pilot_acceptance)
        request_pilot(stage, c);
    open_window(stage, c);
    return OUTCOME_CONTINUE;
}

static bool run_round(adaptation *stage, pmmh_context *c, rng *r, skua_error *err)
{
    adaptation_window *w = &stage->window;
    size_t lookahead = c->kernel.lookahead;
    if (lookahead == 0 && uses_independence_moves(c) && w->rounds % CONFIG.probe_interval == 0)
        lookahead = 1;
    transition used;
    if (!advance_chains(c, lookahead, w->length - w->iterations, rng_key(r), &used, err))
        return false;
    window_record_round(w, &c->round, &c->evaluator.trials);
    stage->iterations += c->round.length;

    double noise_level = c->tuner.current.noise_level;
    c->kernel.walk.target_acceptance =
        predict_walk_acceptance(used.refreshes ? 0 : noise_level, c->evaluator.dimension);
    /* Refreshed noise is accepted half the time at any scale, so it cannot steer the walk. */
    if (c->options.proposal != PROPOSAL_FIXED && c->evaluator.dimension > 0 &&
        !(used.refreshes && noise_level > 1))
        adapt_transition(&used, &c->round, c->chains.count);
    return true;
}

stage_outcome adaptation_step(adaptation *stage, pmmh_context *c, rng *r, skua_error *err)
{
    if (c->tuner.has_changed) {
        if (!restart_chains(&c->chains, &c->evaluator, tuner_get_settings(&c->tuner), r, err))
            return OUTCOME_FAILED;
        c->tuner.has_changed = false;
        return OUTCOME_CONTINUE;
    }
    if (stage->window.iterations < stage->window.length)
        return continue_if(run_round(stage, c, r, err));
    if (stage->window.length > 0 && !close_window(stage, c, err))
        return OUTCOME_FAILED;
    return plan_next_window(stage, c);
}

void adaptation_serialize(adaptation *stage, pmmh_context *c, serializer *s)
{
    serializer_open_group(s, "adaptation");
    window_serialize(&stage->window, s);
    SERIALIZE_FIELD(s, stage, window_count);
    SERIALIZE_FIELD(s, stage, iteration_limit);
    SERIALIZE_FIELD(s, stage, pilot_count);
    SERIALIZE_FIELD(s, stage, is_pilot_due);
    SERIALIZE_FIELD(s, stage, mean_log_target);
    SERIALIZE_FIELD(s, stage, is_climbing);
    SERIALIZE_FIELD(s, &c->kernel, walk.proposal_count);
    SERIALIZE_FIELD(s, &c->kernel, walk.window_proposal_count);
    serializer_close_group(s);
}
