#include "infer/diagnostics/missed_mass.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

#include "infer/tuning/noise.h"
#include "numeric/sample.h"
#include "numeric/selection.h"

enum { MIN_POINTS = 160, MAX_POINTS = 640, BASE_RUNS = 8, MAX_RUNS = 5 };

/* Each level of refinement: its multiple of the particles, its runs, and how many points take it at
 * once. The runs of the first two add up to BASE_RUNS. */
static const struct {
    size_t multiplier, runs, point_count;
} LEVELS[] = {{1, 3, MAX_POINTS}, {1, 5, MAX_POINTS}, {8, 4, 8}, {64, 4, 4}, {512, 4, 1}};

enum { FIRST_LARGE_LEVEL = 2, LEVEL_COUNT = sizeof LEVELS / sizeof *LEVELS };

/* The thresholds were set on the noisy tails of tests/infer/test_verdict.c. Removing any one rule
 * changes the particle counts or the outcomes there. */
static const struct missed_mass_config {
    double min_cost, proposal_fraction, max_filter_cost, log_envelope_factor;
    double harmless_ratio, min_harmless_level, max_typical_level;
    double resolved_ratio, min_resolved_level, max_resolved_level;
    double nearby_fraction, min_nearby_proposals, max_point_fraction, min_depth;
    size_t deep_point_divisor, bisection_count, max_multiplier;
} CONFIG = {
    .min_cost = 2e7,           /* of one estimate at every point: 20 ms */
    .proposal_fraction = 0.01, /* or as many points as this fraction of the chains' proposals */
    .max_filter_cost = 2e10,   /* of one refined estimate: 20 s */
    /* Where noise cuts a tail short, a symmetric fit reaches past the cut with about half of what
     * is there. */
    .log_envelope_factor = M_LN2,
    /* Noise does harm by being greater in one part of the posterior than in the rest: by this
     * ratio over the typical level, and over this level. */
    .harmless_ratio = 1.6,
    .min_harmless_level = 0.6,
    .max_typical_level = 3,
    /* Where one particle carries the estimate, the noise can be small while the estimate is far too
     * low. So it must come within this ratio of falling as 1 / sqrt(particles), between these sds.
     */
    .resolved_ratio = 1.4,
    .min_resolved_level = 0.3,
    .max_resolved_level = 1.2,
    .nearby_fraction = 0.1, /* of the chains' proposals, that land near a given point */
    .min_nearby_proposals = 100,
    /* Of the tolerance. Importance weights are erratic, so no outcome rests on under three points.
     */
    .max_point_fraction = 0.4,
    .min_depth = 7,           /* nats under the envelope, for a point to be moved */
    .deep_point_divisor = 16, /* one point in this many is, and stands for the others */
    .bisection_count = 4,
    .max_multiplier = 16,
};

typedef struct {
    size_t trial;
    double log_ratio;               /* the prior over the density that it was drawn from */
    double log_envelope;            /* the most weight that it is believed to have, over the mean */
    double base_logliks[BASE_RUNS]; /* with the chains' own particle count */
    size_t level, base_run_count;
    double median_loglik, noise_level; /* of those */
    double loglik;                     /* from the last level */
    bool may_be_low;                   /* `loglik` may be far too low */
} importance_point;

typedef struct {
    const missed_mass_query *query;
    point_evaluator *evaluator;
    rng *random;
    const approximation *symmetric;
    size_t count, drawn_count, level_count;
    double log_total;      /* of the weights */
    double harmless_level; /* of noise */
    importance_point points[MAX_POINTS];
} mass_check;

double get_overdispersion(size_t dimension)
{
    return 1 + 1 / sqrt((double)dimension + 1);
}

size_t draw_overdispersed_trials(const point_evaluator *e, const approximation *fitted,
                                 size_t count, rng *r, const double **values)
{
    size_t valid_count = 0;
    for (size_t i = 0; i < count; i++) {
        double *trial_values = get_member_values(&e->trials, i);
        if (approximation_draw(fitted, get_overdispersion(e->dimension), r,
                               get_member(&e->trials, i)->coordinates, trial_values)
                .declared > -INFINITY)
            values[valid_count++] = trial_values;
    }
    return valid_count;
}

static evaluated_point *get_trial(const mass_check *c, size_t trial)
{
    return get_member(&c->evaluator->trials, trial);
}

static void get_log_densities(const mass_check *c, size_t trial, double inflation, double result[2])
{
    for (size_t i = 0; i < 2; i++)
        result[i] = approximation_log_density(i ? c->symmetric : c->query->fitted, inflation,
                                              get_trial(c, trial)->coordinates,
                                              get_member_values(&c->evaluator->trials, trial));
}

static double get_log_envelope(const mass_check *c, size_t trial)
{
    double log_densities[2];
    get_log_densities(c, trial, 1, log_densities);
    return CONFIG.log_envelope_factor + fmax(log_densities[0], log_densities[1]);
}

static void draw_points(mass_check *c)
{
    double inflation = get_overdispersion(c->evaluator->dimension), log_densities[2];
    for (size_t i = 0; i < c->drawn_count; i++) {
        evaluated_point *trial = get_trial(c, i);
        trial->prior =
            approximation_draw(i % 2 ? c->symmetric : c->query->fitted, inflation, c->random,
                               trial->coordinates, get_member_values(&c->evaluator->trials, i));
        if (trial->prior.declared == -INFINITY)
            continue;
        get_log_densities(c, i, inflation, log_densities);
        double log_proposal = sample_log_mean_exp(log_densities, 2).value;
        c->points[c->count++] =
            (importance_point){.trial = i,
                               .log_ratio = get_log_prior(trial) - log_proposal,
                               .log_envelope = get_log_envelope(c, i) - log_proposal};
    }
}

static void record_base_runs(importance_point *p, const double *logliks, size_t runs)
{
    double sorted[BASE_RUNS];
    memcpy(p->base_logliks + p->base_run_count, logliks, runs * sizeof *logliks);
    p->base_run_count += runs;
    memcpy(sorted, p->base_logliks, sizeof sorted);
    p->median_loglik = gsl_stats_median(sorted, 1, p->base_run_count);
    p->loglik = sample_log_mean_exp(p->base_logliks, p->base_run_count).value;
    p->noise_level = estimate_noise_level(p->base_logliks, 1, p->base_run_count);
}

static void record_large_runs(importance_point *p, const double *logliks, size_t runs)
{
    p->loglik = sample_log_mean_exp(logliks, runs).value;
    double expected = p->noise_level / sqrt((double)LEVELS[p->level].multiplier);
    double max_level = fmin(fmax(CONFIG.resolved_ratio * expected, CONFIG.min_resolved_level),
                            CONFIG.max_resolved_level);
    p->may_be_low = p->loglik > -INFINITY && estimate_noise_level(logliks, 1, runs) > max_level;
}

/* The points are all at the same level. */
static bool refine_points(mass_check *c, importance_point *const *points, size_t count,
                          skua_error *err)
{
    if (count == 0)
        return true;
    const estimator_set *set = &c->evaluator->target.estimators;
    const estimator *own = &set->items[c->query->estimator_index];
    size_t level = points[0]->level, multiplier = LEVELS[level].multiplier;
    const double *values[MAX_POINTS];
    double logliks[MAX_POINTS * MAX_RUNS];
    for (size_t i = 0; i < count; i++)
        values[i] = get_member_values(&c->evaluator->trials, points[i]->trial);
    replicate_request job = {values, count, LEVELS[level].runs,
                             get_estimator_settings(set, own, multiplier * c->query->particles),
                             .logliks = logliks};
    if (!evaluate_replicates(c->evaluator, &job, c->random, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        (multiplier > 1 ? record_large_runs
                        : record_base_runs)(points[i], &logliks[i * job.repeats], job.repeats);
        points[i]->level++;
    }
    return true;
}

static void sum_weights(mass_check *c)
{
    double log_weights[MAX_POINTS];
    for (size_t i = 0; i < c->count; i++)
        log_weights[i] = c->points[i].log_ratio + c->points[i].loglik;
    c->log_total = sample_log_mean_exp(log_weights, c->count).value + log((double)c->count);
}

/* Weighted by median estimates, since one high estimate in a noisy tail could outweigh all. */
static double find_harmless_level(const mass_check *c)
{
    double sum = 0, total = 0;
    for (const importance_point *p = c->points; p < c->points + c->count; p++) {
        double weight = exp(p->log_ratio + p->median_loglik - c->log_total);
        sum += weight * fmin(p->noise_level, CONFIG.max_typical_level);
        total += weight;
    }
    return fmax(CONFIG.harmless_ratio * sum / total, CONFIG.min_harmless_level);
}

static bool is_uncertain(const mass_check *c, const importance_point *p)
{
    return p->may_be_low || (p->level <= FIRST_LARGE_LEVEL && p->noise_level > c->harmless_level);
}

static bool can_refine(const mass_check *c, const importance_point *p)
{
    return is_uncertain(c, p) && p->level < c->level_count;
}

static double get_max_loglik(const mass_check *c, const importance_point *p)
{
    return p->log_envelope + c->log_total - log((double)c->drawn_count) - p->log_ratio;
}

/* The fraction of the posterior that is missed at a point, with `multiplier` times the particles.
 * It is the part that belongs to estimates higher than any that proposals near it will have. */
static double get_missed_fraction(const mass_check *c, const importance_point *p, double multiplier)
{
    double loglik = is_uncertain(c, p) ? fmax(p->loglik, get_max_loglik(c, p)) : p->loglik;
    /* The median falls short by half the variance, whatever the lower tail does. */
    double level = sqrt(2 * fmax(loglik - p->median_loglik, 0));
    if (!is_uncertain(c, p))
        level = fmin(level, p->level > FIRST_LARGE_LEVEL ? 2 * p->noise_level : 0);
    if (!is_uncertain(c, p) || can_refine(c, p))
        level /= sqrt(multiplier);
    if (!(level > c->harmless_level))
        return 0;
    double highest_score = gsl_cdf_ugaussian_Qinv(
        1 / fmax(CONFIG.nearby_fraction * c->query->proposal_count, CONFIG.min_nearby_proposals));
    return exp(p->log_ratio + loglik - c->log_total) * gsl_cdf_ugaussian_P(level - highest_score);
}

static double get_capped_fraction(const mass_check *c, const importance_point *p, double multiplier)
{
    return fmin(get_missed_fraction(c, p, multiplier),
                CONFIG.max_point_fraction * c->query->tolerance);
}

static double sum_capped_fractions(const mass_check *c, double multiplier)
{
    double sum = 0;
    for (size_t i = 0; i < c->count; i++)
        sum += get_capped_fraction(c, &c->points[i], multiplier);
    return sum;
}

/* Fills `chosen` with the next points to refine, and returns their number. Those that together
 * cannot change the outcome are skipped, the most expensive above all, and low levels come first.
 */
static size_t choose_points(mass_check *c, importance_point **chosen)
{
    double fractions[MAX_POINTS], priorities[MAX_POINTS];
    size_t order[MAX_POINTS];
    double slack = c->query->tolerance;
    for (size_t i = 0; i < c->count; i++) {
        const importance_point *p = &c->points[i];
        fractions[i] = get_capped_fraction(c, p, 1);
        if (can_refine(c, p)) {
            priorities[i] = fractions[i] / (double)LEVELS[p->level].multiplier;
        } else {
            slack -= fractions[i];
            priorities[i] = fractions[i] = 0;
        }
    }
    /* Once the check cannot pass, only the particle multiplier is in question. */
    size_t level = slack < 0 ? FIRST_LARGE_LEVEL + 1 : LEVEL_COUNT, level_limit = level;
    slack = slack < 0 ? c->query->tolerance : slack;
    gsl_sort_index(order, priorities, 1, c->count);
    size_t skipped = 0, count = 0;
    while (skipped < c->count && (slack -= fractions[order[skipped]]) >= 0)
        skipped++;
    for (size_t i = skipped; i < c->count; i++)
        level = GSL_MIN(level, c->points[order[i]].level);
    for (size_t i = c->count;
         level < level_limit && i > skipped && count < LEVELS[level].point_count; i--)
        if (c->points[order[i - 1]].level == level)
            chosen[count++] = &c->points[order[i - 1]];
    return count;
}

static bool is_deep(const mass_check *c, const importance_point *p)
{
    return p->median_loglik < get_max_loglik(c, p) - CONFIG.min_depth;
}

/* Moves the point along the line from `anchor`, to `ratio` times as far out. It keeps its part of
 * the envelope, so its weight still stands for where it was drawn. */
static void move_point(mass_check *c, importance_point *p, const double *anchor, double ratio)
{
    evaluated_point *trial = get_trial(c, p->trial);
    for (size_t j = 0; j < c->evaluator->dimension; j++)
        trial->coordinates[j] = anchor[j] + ratio * (trial->coordinates[j] - anchor[j]);
    population_evaluate_prior(&c->evaluator->trials, p->trial);
    p->log_ratio = get_log_prior(trial) - get_log_envelope(c, p->trial) + p->log_envelope;
    p->level = p->base_run_count = 0;
}

/* No filter can tell a deep point that is truly unlikely from one that noise has lowered. But on
 * the way out to it, either the posterior or the filter fails first. So it is moved in to where the
 * estimates begin to be deep, and the posterior is taken not to rise again beyond. */
static bool move_to_edge(mass_check *c, importance_point *const *points, size_t count,
                         skua_error *err)
{
    struct {
        const double *anchor;
        double position, outer;
    } rays[MAX_POINTS];
    const weighted_sample *seen = c->query->posterior;
    for (size_t i = 0; i < count; i++) {
        size_t nearest = approximation_find_nearest(
            c->query->fitted, get_trial(c, points[i]->trial)->coordinates, seen->points,
            seen->count, seen->dimension * sizeof(double));
        rays[i].anchor = weighted_sample_get_point(seen, nearest);
        rays[i].position = rays[i].outer = 1;
    }
    for (size_t step = 1; step <= CONFIG.bisection_count + 1; step++) {
        for (size_t i = 0; i < count; i++) {
            if (is_deep(c, points[i]))
                rays[i].outer = rays[i].position;
            double next =
                rays[i].outer - (step > CONFIG.bisection_count ? 0 : ldexp(1, -(int)step));
            move_point(c, points[i], rays[i].anchor, next / rays[i].position);
            rays[i].position = next;
        }
        if (!refine_points(c, points, count, err))
            return false;
    }
    return refine_points(c, points, count, err);
}

/* Leaves a few deep points, chosen by their envelopes, to stand for them all. Returns how many. */
static size_t resample_deep_points(mass_check *c, importance_point **chosen)
{
    size_t deep_count = 0, chosen_count = 0, copies = c->drawn_count / CONFIG.deep_point_divisor;
    size_t indices[MAX_POINTS];
    double envelopes[MAX_POINTS], total = 0;
    for (importance_point *p = c->points; p < c->points + c->count; p++) {
        if (is_uncertain(c, p) && is_deep(c, p)) {
            total += envelopes[deep_count] = exp(p->log_envelope);
            chosen[deep_count++] = p;
        }
    }
    select_systematic(envelopes, deep_count, rng_uniform(c->random), indices, copies);
    for (size_t i = 0, next = 0; i < deep_count; i++) {
        importance_point *p = chosen[i];
        double envelope = 0;
        for (; next < copies && indices[next] == i; next++)
            envelope += total / (double)copies;
        p->log_ratio += log(envelope) - p->log_envelope;
        p->log_envelope = log(envelope);
        if (envelope > 0)
            chosen[chosen_count++] = p;
        else
            *p = (importance_point){.loglik = -INFINITY};
    }
    return chosen_count;
}

static bool measure_points(mass_check *c, skua_error *err)
{
    importance_point *chosen[MAX_POINTS];
    draw_points(c);
    for (size_t i = 0; i < c->count; i++)
        chosen[i] = &c->points[i];
    if (!refine_points(c, chosen, c->count, err))
        return false;
    sum_weights(c);
    c->harmless_level = find_harmless_level(c);
    if (!move_to_edge(c, chosen, resample_deep_points(c, chosen), err))
        return false;
    for (size_t count; (count = choose_points(c, chosen)) > 0; sum_weights(c))
        if (!refine_points(c, chosen, count, err))
            return false;
    return true;
}

static size_t choose_multiplier(const mass_check *c)
{
    double tolerance = c->query->tolerance, irreducible = sum_capped_fractions(c, INFINITY);
    if (irreducible > tolerance)
        return 0;
    size_t multiplier = 2;
    while (multiplier < CONFIG.max_multiplier &&
           sum_capped_fractions(c, (double)multiplier) > irreducible + tolerance / 2)
        multiplier *= 2;
    return multiplier;
}

static missed_mass_finding make_finding(const mass_check *c)
{
    missed_mass_finding finding = {.fraction = sum_capped_fractions(c, 1),
                                   .tolerance = c->query->tolerance};
    if (finding.fraction <= finding.tolerance)
        return finding;
    double sum = 0, resolved_sum = 0, max_score = 0;
    for (const importance_point *p = c->points; p < c->points + c->count; p++) {
        double fraction = get_missed_fraction(c, p, 1);
        sum += fraction;
        resolved_sum += is_uncertain(c, p) ? 0 : get_capped_fraction(c, p, 1);
        /* A point that was refined is the better example. */
        double score = fraction * (double)LEVELS[p->level ? p->level - 1 : 0].multiplier;
        if (score > max_score) {
            max_score = score;
            finding.sd = estimate_noise_sd(p->base_logliks, 1, p->base_run_count);
            memcpy(c->query->worst_values, get_member_values(&c->evaluator->trials, p->trial),
                   prior_value_count(c->evaluator->target.prior) * sizeof(double));
        }
    }
    finding.outcome = resolved_sum > finding.tolerance ? CHECK_FAILED : CHECK_INCONCLUSIVE;
    finding.fraction = fmax(finding.fraction, sum / (1 + sum));
    finding.particle_multiplier = choose_multiplier(c);
    return finding;
}

bool find_missed_mass(const missed_mass_query *query, point_evaluator *e, rng *r,
                      missed_mass_finding *finding, skua_error *err)
{
    double cost = e->cost.recent;
    double affordable =
        fmax(CONFIG.min_cost / cost, CONFIG.proposal_fraction * query->proposal_count);
    approximation *symmetric = approximation_new(e->target.prior, err);
    if (!symmetric)
        return false;
    approximation_copy(symmetric, query->fitted);
    mass_check c = {.query = query,
                    .evaluator = e,
                    .random = r,
                    .symmetric = symmetric,
                    .drawn_count = (size_t)fmin(fmax(affordable, MIN_POINTS), MAX_POINTS),
                    .level_count = FIRST_LARGE_LEVEL + 1};
    while (c.level_count < LEVEL_COUNT &&
           cost * (double)LEVELS[c.level_count].multiplier < CONFIG.max_filter_cost)
        c.level_count++;
    weighted_points seen = get_weighted_points(query->posterior, (double)query->posterior->count);
    bool ok = approximation_fit(symmetric, &seen, 1, err) && measure_points(&c, err);
    if (ok)
        *finding = make_finding(&c);
    approximation_free(symmetric);
    return ok;
}
