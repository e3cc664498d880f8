#include "infer/algorithms/checks.h"

#include "infer/diagnostics/validation.h"

static const struct checks_config {
    double tolerance, increased_tolerance_ratio, recheck_tolerance_ratio, increased_memory;
    size_t max_increases, dispersed_points, expensive_noise_runs;
    double cheap_cost;
} CONFIG = {
    /* Over sqrt(ESS): this fraction, 2.5 sds out, shifts a mean by its standard error. */
    .tolerance = 0.4,
    /* After a particle increase the estimator is still heavy-tailed there, so just passing is not
     * enough. */
    .increased_tolerance_ratio = 1.0 / 3,
    .recheck_tolerance_ratio = 0.7, /* twice the ESS */
    .increased_memory = 0.2,        /* the weight left to a sample that lacks the missed mass */
    .max_increases = 3,
    .dispersed_points = VALIDATION_POINT_COUNT / 3,
    /* Runs at the centre, for an error of 7% in the reported sd; MAX_NOISE_RUNS if they are cheap.
     */
    .expensive_noise_runs = 100,
    .cheap_cost = 5e4,
};

static stage_outcome handle_failed_validation(pmmh_context *c)
{
    c->draws->findings.failed_validation = !tuner_fall_back(&c->tuner);
    return c->draws->findings.failed_validation ? OUTCOME_COMPLETE : OUTCOME_START_AGAIN;
}

stage_outcome validation_step(pmmh_context *c, rng *r, skua_error *err)
{
    point_evaluator *e = &c->evaluator;
    if (!tuner_get_estimator(&c->tuner)->needs_validation)
        return OUTCOME_COMPLETE;
    const double *values[VALIDATION_POINT_COUNT];
    size_t count = draw_overdispersed_trials(e, c->kernel.independence.fitted,
                                             CONFIG.dispersed_points, r, values);
    select_trials(e, &c->posterior, CONFIG.dispersed_points, VALIDATION_POINT_COUNT - count,
                  values + count);
    validation_query query = {values, c->tuner.current.index, c->tuner.current.particles,
                              e->cost.recent * predict_proposal_count(c)};
    bool falls_short;
    if (!validate_estimator(e, &query, r, &falls_short, err))
        return OUTCOME_FAILED;
    c->draws->findings.failed_validation = false;
    return falls_short ? handle_failed_validation(c) : OUTCOME_COMPLETE;
}

static double get_tolerance(const pmmh_context *c)
{
    return CONFIG.tolerance / sqrt(get_goal_ess(c));
}

static bool run_check(pmmh_context *c, double tolerance, rng *r, missed_mass_finding *finding,
                      skua_error *err)
{
    *finding = (missed_mass_finding){.tolerance = tolerance};
    missed_mass_query query = {.fitted = c->kernel.independence.fitted,
                               .posterior = &c->posterior,
                               .estimator_index = c->tuner.current.index,
                               .particles = c->tuner.current.particles,
                               .proposal_count = predict_proposal_count(c),
                               .tolerance = tolerance,
                               .worst_values =
                                   get_member_values(&c->draws->points, POINT_MISSED_MASS)};
    return !is_noisy(c) || c->evaluator.dimension == 0 || c->options.inexact_refresh ||
           find_missed_mass(&query, &c->evaluator, r, finding, err);
}

bool recheck_missed_mass(pmmh_context *c, rng *r, skua_error *err)
{
    missed_mass_finding *finding = &c->draws->findings.missed_mass, repeated;
    double tolerance = get_tolerance(c);
    if (finding->outcome != CHECK_PASSED ||
        (finding->fraction <= tolerance &&
         tolerance >= CONFIG.recheck_tolerance_ratio * finding->tolerance))
        return true;
    if (!run_check(c, tolerance, r, &repeated, err))
        return false;
    *finding = repeated;
    return true;
}

static bool measure_central_noise(pmmh_context *c, rng *r, skua_error *err)
{
    draw_set *d = c->draws;
    evaluated_point *center = get_member(&d->points, POINT_CENTER);
    double *values = get_member_values(&d->points, POINT_CENTER);
    center->prior =
        approximation_get_center(c->kernel.independence.fitted, center->coordinates, values);
    if (center->prior.declared == -INFINITY)
        copy_member(&d->points, POINT_CENTER, &c->chains, 0);
    size_t runs =
        c->evaluator.cost.recent < CONFIG.cheap_cost ? MAX_NOISE_RUNS : CONFIG.expensive_noise_runs;
    replicate_request job = {&(const double *){values}, 1, is_noisy(c) ? runs : 0,
                             tuner_get_settings(&c->tuner), .logliks = d->findings.noise};
    if (!evaluate_replicates(&c->evaluator, &job, r, err))
        return false;
    d->findings.noise_count = job.repeats;
    return true;
}

/* What was learnt lacks the missed mass, so the proposal must reach out and learn again. */
static stage_outcome add_particles(pmmh_context *c, size_t multiplier, skua_error *err)
{
    weighted_points known = get_weighted_points(&c->posterior, (double)c->posterior.count);
    if (!approximation_fit(c->kernel.independence.fitted, &known, 1, err))
        return OUTCOME_FAILED;
    weighted_sample_scale(&c->posterior, CONFIG.increased_memory);
    tuner_multiply_particles(&c->tuner, multiplier);
    c->tuner.min_particles = c->tuner.current.particles;
    return OUTCOME_ADAPT_AGAIN;
}

stage_outcome missed_mass_step(missed_mass_stage *stage, pmmh_context *c, rng *r, skua_error *err)
{
    bool may_increase =
        stage->increase_count < CONFIG.max_increases && tuner_can_add_particles(&c->tuner);
    double tolerance = get_tolerance(c);
    bool is_strict = may_increase && stage->increase_count > 0;
    missed_mass_finding finding;
    if (!run_check(c, tolerance * (is_strict ? CONFIG.increased_tolerance_ratio : 1), r, &finding,
                   err))
        return OUTCOME_FAILED;
    if (finding.particle_multiplier && may_increase) {
        stage->increase_count++;
        return add_particles(c, finding.particle_multiplier, err);
    }
    if (finding.fraction <= tolerance)
        finding.outcome = CHECK_PASSED;
    /* More particles would not help, so the estimator itself may be at fault. */
    if (finding.outcome != CHECK_PASSED && !finding.particle_multiplier &&
        tuner_get_estimator(&c->tuner)->needs_validation && tuner_fall_back(&c->tuner))
        return OUTCOME_START_AGAIN;
    if (!measure_central_noise(c, r, err))
        return OUTCOME_FAILED;
    c->draws->findings.missed_mass = finding;
    return OUTCOME_COMPLETE;
}
