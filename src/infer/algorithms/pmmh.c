#include "infer/algorithms/pmmh.h"

#include <assert.h>
#include <gsl/gsl_math.h>
#include <stdlib.h>

#include "base/advice.h"
#include "infer/algorithms/adaptation.h"
#include "infer/algorithms/checks.h"
#include "infer/algorithms/initialization.h"
#include "infer/algorithms/mode_search.h"
#include "infer/algorithms/sampling.h"

/* Raise it with any change to what warm-up stores, or to the estimators that it may use. A warm-up
 * of another version is started again. */
enum { WARMUP_VERSION = 1 };

enum { MIN_TRIALS_PER_CHAIN = 17, PRIOR_TRIES = 1000 };

typedef enum {
    STAGE_INITIALIZE,
    STAGE_ADAPT,
    STAGE_VALIDATE,
    STAGE_SEARCH_MODES,
    STAGE_CHECK_MISSED_MASS,
    STAGE_SAMPLE,
    STAGE_TEST,
    STAGE_DONE
} pmmh_stage;

typedef struct {
    sampler base;
    arena memory;
    prior *prior; /* non-centred */
    pmmh_context context;
    pmmh_stage stage;
    size_t step_count;

    initialization initialization;
    adaptation adaptation;
    mode_search mode_search;
    missed_mass_stage missed_mass;
    sampling sampling;
} pmmh;

static pmmh_stage choose_next_stage(pmmh_stage current, stage_outcome outcome)
{
    switch (outcome) {
    case OUTCOME_FAILED:
    case OUTCOME_CONTINUE:
        break;
    case OUTCOME_COMPLETE:
        return current + 1;
    case OUTCOME_START_AGAIN:
        return STAGE_INITIALIZE;
    case OUTCOME_ADAPT_AGAIN:
        return STAGE_ADAPT;
    case OUTCOME_SAMPLE_MORE:
        return STAGE_SAMPLE;
    case OUTCOME_GIVE_UP:
        return STAGE_DONE;
    }
    return current;
}

static void enter_stage(pmmh *s, pmmh_stage next)
{
    pmmh_context *c = &s->context;
    if (next == s->stage)
        return;
    if (next == STAGE_INITIALIZE) {
        initialization_begin(&s->initialization);
    } else if (next == STAGE_ADAPT && s->stage == STAGE_INITIALIZE) {
        const tempered_smc *first = &s->initialization.smc;
        mode_search_reset(&s->mode_search,
                          (double)(first->temperature_count * first->sweep_count) + 1);
        s->missed_mass = (missed_mass_stage){0};
        c->min_ess = 0;
        adaptation_begin(&s->adaptation, c);
    } else if (next == STAGE_ADAPT) {
        adaptation_resume(&s->adaptation, c);
    } else if (next == STAGE_SAMPLE && s->stage < STAGE_SAMPLE) {
        sampling_begin(&s->sampling, c);
    }
    s->stage = next;
}

static const population *get_current_points(const pmmh *s)
{
    return s->stage == STAGE_INITIALIZE ? &s->initialization.smc.members : &s->context.chains;
}

/* Tuning the estimator interrupts whichever stage asked for it. */
static stage_outcome run_stage(pmmh *s, sk_key key, sampler_slice *slice, skua_error *err)
{
    pmmh_context *c = &s->context;
    if (s->stage == STAGE_SAMPLE)
        return sampling_step(&s->sampling, c, key, slice, err);
    rng r;
    rng_start(&r, key);
    if (c->tuner.pilot.is_running)
        return continue_if(tuner_step(&c->tuner, &c->posterior, &r, err));
    if (s->stage <= STAGE_ADAPT && get_current_points(s)->count > 0 &&
        tuner_needs_feasibility_check(&c->tuner)) {
        bool is_feasible;
        if (!tuner_check_feasibility(&c->tuner, draw_set_get_point(c->draws, POINT_BEST), &r,
                                     &is_feasible, err))
            return OUTCOME_FAILED;
        return is_feasible ? OUTCOME_CONTINUE : OUTCOME_GIVE_UP;
    }
    switch (s->stage) {
    case STAGE_INITIALIZE:
        return initialization_step(&s->initialization, c, &r, err);
    case STAGE_ADAPT:
        return adaptation_step(&s->adaptation, c, &r, err);
    case STAGE_VALIDATE:
        return validation_step(c, &r, err);
    case STAGE_SEARCH_MODES:
        return mode_search_step(&s->mode_search, c, &r, err);
    case STAGE_CHECK_MISSED_MASS:
        return missed_mass_step(&s->missed_mass, c, &r, err);
    case STAGE_TEST:
        return sampling_test(&s->sampling, c, &r, err);
    case STAGE_SAMPLE:
    case STAGE_DONE:
        break;
    }
    assert(false);
    return OUTCOME_FAILED;
}

static run_status get_status(const pmmh *s)
{
    if (s->stage == STAGE_DONE)
        return s->context.draws->iterations > 0 ? RUN_FINISHED : RUN_INFEASIBLE;
    return s->stage < STAGE_SAMPLE ? RUN_WARMING_UP : RUN_SAMPLING;
}

/* The draws carry what analyses need to know of the run. */
static void update_record(pmmh *s)
{
    pmmh_context *c = &s->context;
    run_record *run = &c->draws->run;
    run->status = get_status(s);
    run->estimator_index = c->tuner.current.index;
    run->particles = c->tuner.current.particles;
    run->noise_level = c->tuner.current.noise_level;
    run->independence_fraction = 1 - 1 / (double)(limit_lookahead(c, c->kernel.lookahead) + 1);
    run->warmup_acceptance = s->adaptation.acceptance;
    run->warmup_iterations = s->adaptation.iterations;
    run->evaluations = c->evaluator.cost.evaluations;
    const population *current = get_current_points(s);
    if (s->stage <= STAGE_SAMPLE && c->draws->iterations == 0 && current->count > 0) {
        copy_member(&c->draws->points, POINT_BEST, current, population_find_best(current));
        c->draws->findings.has_best_point = true;
    }
}

static bool step(sampler *self, sampler_slice *slice, skua_error *err)
{
    pmmh *s = (pmmh *)self;
    pmmh_context *c = &s->context;
    *slice = (sampler_slice){.first = c->draws->iterations,
                             .draws = s->sampling.draws,
                             .settings = tuner_get_settings(&c->tuner)};
    if (s->stage == STAGE_DONE)
        return true;
    cost_counter before = c->evaluator.cost;
    stage_outcome outcome =
        run_stage(s, sk_key_child(c->options.key, 0, s->step_count), slice, err);
    if (outcome == OUTCOME_FAILED) {
        c->evaluator.cost = before;
        return false;
    }
    slice->discard = s->stage == STAGE_TEST && outcome == OUTCOME_ADAPT_AGAIN;
    enter_stage(s, choose_next_stage(s->stage, outcome));
    s->step_count++;
    update_record(s);
    return true;
}

static double predict_cost_left(const pmmh *s)
{
    const pmmh_context *c = &s->context;
    if (s->stage == STAGE_DONE)
        return 0;
    if (s->stage == STAGE_INITIALIZE || (s->stage == STAGE_ADAPT && s->adaptation.is_climbing) ||
        (s->stage < STAGE_SAMPLE && isnan(c->kernel.efficiency)))
        return NAN;
    double iterations =
        fmax(sampling_predict_iterations(&s->sampling, c) - (double)c->draws->iterations, 0);
    if (s->stage == STAGE_ADAPT)
        iterations += adaptation_predict_iterations(&s->adaptation, c);
    return iterations * (double)c->options.chains * c->evaluator.cost.recent +
           mode_search_predict_cost(&s->mode_search, c);
}

static sampler_progress get_progress(const sampler *self)
{
    static const sampler_phase phases[] = {[STAGE_INITIALIZE] = SAMPLER_SEARCHING,
                                           [STAGE_ADAPT] = SAMPLER_ADAPTING,
                                           [STAGE_VALIDATE] = SAMPLER_TUNING,
                                           [STAGE_SEARCH_MODES] = SAMPLER_SEARCHING,
                                           [STAGE_CHECK_MISSED_MASS] = SAMPLER_TUNING,
                                           [STAGE_SAMPLE] = SAMPLER_SAMPLING,
                                           [STAGE_TEST] = SAMPLER_SAMPLING,
                                           [STAGE_DONE] = SAMPLER_DONE};
    const pmmh *s = (const pmmh *)self;
    const pmmh_context *c = &s->context;
    bool is_sampling = s->stage >= STAGE_SAMPLE;
    return (sampler_progress){
        .phase = c->tuner.pilot.is_running ? SAMPLER_TUNING : phases[s->stage],
        .iterations = is_sampling ? c->draws->iterations : s->adaptation.iterations,
        .evaluations = c->evaluator.cost.evaluations,
        .cost_done = c->evaluator.cost.total,
        .cost_left = predict_cost_left(s),
        .particles = c->tuner.current.particles,
        .best_loglik = c->draws->findings.has_best_point
                           ? get_member(&c->draws->points, POINT_BEST)->loglik
                           : -INFINITY,
        .ess = is_sampling ? s->sampling.ess : NAN,
        .rhat = is_sampling ? s->sampling.rhat : NAN};
}

static const draw_set *get_draws(const sampler *self)
{
    return ((const pmmh *)self)->context.draws;
}

static const char *const STAGE_NAMES[] = {
    "initialize", "adapt", "validate", "search_modes", "check_missed_mass", "sample",
    "test",       "done",  NULL};

/* All that the chains need to go on, in every version. */
static void serialize_kernel(pmmh *s, serializer *output)
{
    pmmh_context *c = &s->context;
    serializer_open_group(output, "kernel");
    serialize_choice(output, "stage", STAGE_NAMES, &s->stage);
    SERIALIZE_FIELD(output, s, step_count);
    cost_counter_serialize(&c->evaluator.cost, output);
    population_serialize(&c->chains, "chains", output);
    serializer_require(output, s->stage == STAGE_INITIALIZE ||
                                   c->draws->run.status == RUN_INFEASIBLE ||
                                   c->chains.count == c->options.chains);
    chain_kernel_serialize(&c->kernel, output);
    SERIALIZE_FIELD(output, c, min_ess);
    sampling_serialize(&s->sampling, output);
    serializer_close_group(output);
}

static void serialize_warmup(pmmh *s, serializer *output)
{
    pmmh_context *c = &s->context;
    serializer_open_group(output, "warmup");
    serialize_size(output, "version", &(size_t){WARMUP_VERSION});
    tuner_serialize(&c->tuner, output);
    weighted_sample_serialize(&c->posterior, "posterior", output);
    population_serialize(&c->reference_points, "reference_points", output);
    initialization_serialize(&s->initialization, output);
    adaptation_serialize(&s->adaptation, c, output);
    mode_search_serialize(&s->mode_search, output);
    SERIALIZE_FIELD(output, s, missed_mass.increase_count);
    serializer_close_group(output);
}

static void save_state(const sampler *self, serializer *output)
{
    pmmh copy = *(const pmmh *)self; /* saving changes nothing, but shares its code with loading */
    draw_set_save(copy.context.draws, output);
    serialize_kernel(&copy, output);
    serialize_warmup(&copy, output);
}

static bool is_same_goal(sampling_goal a, sampling_goal b)
{
    return a.ess == b.ess && get_iteration_limit(a) == get_iteration_limit(b);
}

static void load_state(sampler *self, serializer *input)
{
    pmmh *s = (pmmh *)self;
    pmmh_context *c = &s->context;
    size_t version = 0;
    if (serializer_has_field(input, "warmup.version"))
        serialize_size(input, "warmup.version", &version);
    draw_set *stored = draw_set_load(&c->evaluator.target, input);
    if (!stored || !serializer_require(input, stored->chain_count == c->options.chains) ||
        (version != WARMUP_VERSION && stored->iterations == 0)) {
        draw_set_free(stored);
        return;
    }
    sampling_goal goal = c->draws->run.goal, stored_goal = stored->run.goal;
    draw_set_free(c->draws);
    c->draws = stored;
    stored->run.goal = goal;
    c->tuner.current = (estimator_option){.index = stored->run.estimator_index,
                                          .particles = stored->run.particles,
                                          .noise_level = stored->run.noise_level};
    s->adaptation.iterations = stored->run.warmup_iterations;
    s->adaptation.acceptance = stored->run.warmup_acceptance;
    s->mode_search.phase = SEARCH_FINISHED;
    serialize_kernel(s, input);
    if (version == WARMUP_VERSION)
        serialize_warmup(s, input);
    /* A finished run is tested again if its goal has changed. */
    if (s->stage == STAGE_DONE && stored->iterations > 0 &&
        stored->iterations < get_iteration_limit(goal) && !is_same_goal(goal, stored_goal))
        enter_stage(s, choose_next_stage(STAGE_SAMPLE, OUTCOME_COMPLETE));
    stored->run.status = get_status(s);
}

static void free_sampler(sampler *self)
{
    pmmh *s = (pmmh *)self;
    mode_search_free(&s->mode_search);
    smc_free(&s->initialization.smc);
    chain_kernel_free(&s->context.kernel);
    draw_set_free(s->context.draws);
    arena_free(&s->memory);
    prior_free(s->prior);
    free(s);
}

static const algorithm_ops OPS = {step,       get_progress, get_draws,
                                  save_state, load_state,   free_sampler};

static size_t get_batch_capacity(const sampler_options *options)
{
    return GSL_MAX(2 * (size_t)SMC_MAX_MEMBERS, MIN_TRIALS_PER_CHAIN * options->chains);
}

size_t pmmh_get_max_bytes(const target *t, const sampler_options *options)
{
    enum { POPULATIONS = 4, SAMPLES = 5, APPROXIMATIONS = 5 + MAX_MODES, BYTES_PER_TRIAL = 192 };
    const size_t diagnostic_bytes = 16 << 20; /* for each thread at work on them */
    size_t d = prior_dimension(t->prior);
    size_t points = get_batch_capacity(options) + POPULATIONS * (size_t)SMC_MAX_MEMBERS;
    size_t numbers =
        (SAMPLES * (d + 1) + 2 * (size_t)MIXTURE_MAX_COMPONENTS + 1) * WEIGHTED_SAMPLE_CAPACITY +
        APPROXIMATIONS * (size_t)(MIXTURE_MAX_COMPONENTS + 2) * d * (d + 1);
    return sizeof(pmmh) + points * (population_get_stride(t->prior) + BYTES_PER_TRIAL) +
           numbers * sizeof(double) +
           draw_set_get_max_bytes(t->prior, options->chains, options->keep) +
           GSL_MIN(pool_get_thread_count(t->threads), prior_value_count(t->prior)) *
               diagnostic_bytes;
}

static bool allocate_state(pmmh *s, const target *t, skua_error *err)
{
    arena *memory = &s->memory;
    pmmh_context *c = &s->context;
    const prior *p = s->prior;
    size_t chain_count = c->options.chains, capacity = get_batch_capacity(&c->options);
    if (!chain_kernel_init(&c->kernel, p, chain_count, memory, err) ||
        !smc_init(&s->initialization.smc, p, memory, err) ||
        !mode_search_init(&s->mode_search, p, memory, err))
        return false;
    target noncentered = *t;
    noncentered.prior = p;
    point_evaluator_init(&c->evaluator, &noncentered, capacity, memory);
    metropolis_round_init(&c->round, capacity, memory);
    c->tuner = tuner_new(&c->evaluator);
    c->chains = population_new(p, chain_count, memory);
    c->reference_points = population_new(p, MAX_REFERENCE_POINTS, memory);
    weighted_sample_init(&c->posterior, prior_dimension(p), memory);
    window_init(&s->adaptation.window, chain_count, prior_dimension(p), memory);
    s->adaptation.acceptance = NAN;
    s->sampling.draws = ARENA_NEW(memory, sampler_draw, capacity);
    s->sampling.summaries = ARENA_NEW(memory, sampler_summary, prior_value_count(p));
    double *init = ARENA_NEW(memory, double, prior_param_count(p));
    if (memory->is_exhausted)
        return error_out_of_memory(err);
    if (c->options.init)
        c->options.init = memcpy(init, c->options.init, prior_param_count(p) * sizeof *init);
    c->draws = draw_set_new(&c->evaluator.target, chain_count, c->options.keep, err);
    return c->draws;
}

/* A prior, or a start, that has no valid point is the user's mistake and not a failed search. */
static bool check_prior(const pmmh_context *c, skua_error *err)
{
    const prior *p = c->evaluator.target.prior;
    double *values = get_member_values(&c->evaluator.trials, 0);
    rng r;
    rng_start(&r, sk_key_from_seed(0));
    for (int i = 0; i < PRIOR_TRIES; i++)
        if (prior_draw(p, &r, c->options.init, NULL, values).declared > -INFINITY)
            return true;
    text reason = {0};
    prior_explain(p, values, &reason);
    if (reason.failed)
        error_out_of_memory(err);
    else if (c->options.init)
        error_record(err, SKUA_ERR_ARGUMENT, "cannot start from " OPTION("init") ": %s",
                     reason.chars);
    else
        error_record(err, SKUA_ERR_MODEL, "cannot draw from the prior: %s", reason.chars);
    text_free(&reason);
    return false;
}

sampler *pmmh_new(const target *t, const sampler_options *options, skua_error *err)
{
    assert(options->chains >= 1 && options->chains <= MAX_CHAIN_COUNT && options->ess > 0);
    assert(options->iterations > 0 || options->max_iterations > 0);
    assert(options->proposal != PROPOSAL_FIXED || options->covariance);
    pmmh *s = calloc(1, sizeof *s);
    if (!s) {
        error_out_of_memory(err);
        return NULL;
    }
    pmmh_context *c = &s->context;
    s->base.ops = &OPS;
    c->options = *options;
    c->options.covariance = NULL;
    s->prior = prior_new_noncentered(t->prior, err);
    if (!s->prior || !allocate_state(s, t, err) || !check_prior(c, err) ||
        (options->proposal == PROPOSAL_FIXED &&
         !random_walk_set_covariance(&c->kernel.walk, options->covariance, err))) {
        free_sampler(&s->base);
        return NULL;
    }
    c->draws->run =
        (run_record){.goal = {options->ess, options->max_iterations, options->iterations},
                     .proposal = options->proposal,
                     .refreshes = options->inexact_refresh};
    update_record(s);
    return &s->base;
}

pmmh_context *pmmh_get_context(sampler *s)
{
    assert(s->ops == &OPS);
    return &((pmmh *)s)->context;
}
