#include "infer/algorithms/mode_set.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

enum { MEASURED_POINTS = 64 };

static const struct mode_set_config {
    double excess, excess_per_sd, excess_per_noise_level, bulk_margin;
    double min_fraction, proposal_fraction, sample_size, sample_memory, chain_fraction;
    double visit_count, max_ess_ratio;
} CONFIG = {
    /* Nats, and multiples of sqrt(dimension) and of the noise. Log importance weights
     * spread in proportion to each. */
    .excess = 3,
    .excess_per_sd = 1,
    .excess_per_noise_level = 2,
    .bulk_margin = 1,         /* nats under the lowest density at the measured points */
    .min_fraction = 1e-4,     /* of the posterior; a default run would not draw from less */
    .proposal_fraction = 0.3, /* for all modes together, shared by the square root of their mass */
    .sample_size = 400,       /* the points that stand for new modes in the posterior sample */
    .sample_memory = 0.3,     /* its weight afterwards, as the masses are only rough */
    .chain_fraction = 0.02,   /* of the posterior, for a chain to start in the mode */
    /* A light, distant mode can move a mean by more than its standard error while the chains have
     * yet to enter it. They then run until it has this many effective draws, up to this multiple
     * of the goal. */
    .visit_count = 40,
    .max_ess_ratio = 30,
};

void mode_set_clear(mode_set *modes)
{
    while (modes->count > 0)
        approximation_free(modes->approximations[--modes->count]);
    modes->representatives.count = 0;
}

static bool measure_mode(pmmh_context *c, const approximation *fitted,
                         const weighted_sample *sample, rng *r, mode_statistics *result,
                         skua_error *err)
{
    point_evaluator *e = &c->evaluator;
    const double *values[MEASURED_POINTS];
    select_trials(e, sample, 0, MEASURED_POINTS, values);
    for (size_t i = 0; i < MEASURED_POINTS; i++) {
        get_member(&e->trials, i)->loglik = NAN;
        get_member(&e->trials, i)->key = rng_key(r);
    }
    if (!evaluate_trials(e, MEASURED_POINTS, tuner_get_settings(&c->tuner), err))
        return false;
    double log_targets[MEASURED_POINTS], log_weights[MEASURED_POINTS], min_log_density = INFINITY;
    size_t count = 0;
    for (size_t i = 0; i < MEASURED_POINTS; i++) {
        const evaluated_point *point = get_member(&e->trials, i);
        double log_density = approximation_log_density(fitted, 1, point->coordinates,
                                                       get_member_values(&e->trials, i));
        min_log_density = fmin(min_log_density, log_density);
        log_targets[count] = get_log_target(point);
        log_weights[count] = log_targets[count] - log_density;
        count += isfinite(log_weights[count]) != 0;
    }
    *result = (mode_statistics){
        .log_mass = count ? gsl_stats_median(log_weights, 1, count) : -GSL_DBL_MAX,
        .log_target = count ? gsl_stats_median(log_targets, 1, count) : -GSL_DBL_MAX,
        .min_log_density = min_log_density - CONFIG.bulk_margin};
    return true;
}

/* The first mode is the chains' own, and stays. */
static size_t find_lightest(const mode_set *modes)
{
    size_t lightest = 1;
    for (size_t k = 2; k < modes->count; k++)
        if (modes->statistics[k].log_mass < modes->statistics[lightest].log_mass)
            lightest = k;
    return lightest;
}

bool mode_set_add(mode_set *modes, pmmh_context *c, const approximation *fitted,
                  const weighted_sample *sample, size_t search, rng *r, skua_error *err)
{
    mode_statistics statistics;
    if (!measure_mode(c, fitted, sample, r, &statistics, err))
        return false;
    statistics.search_count = 1;
    statistics.last_search = search;
    size_t index = modes->count < MAX_MODES ? modes->count : find_lightest(modes);
    if (index == modes->count) {
        modes->approximations[index] = approximation_new(fitted->prior, err);
        if (!modes->approximations[index])
            return false;
        modes->representatives.count = ++modes->count;
    }
    approximation_copy(modes->approximations[index], fitted);
    modes->statistics[index] = statistics;
    population measured = c->evaluator.trials;
    measured.count = MEASURED_POINTS;
    copy_member(&modes->representatives, index, &measured, population_find_best(&measured));
    modes->max_excess = CONFIG.excess + CONFIG.excess_per_sd * sqrt((double)fitted->dimension) +
                        CONFIG.excess_per_noise_level * c->tuner.current.noise_level;
    return true;
}

mode_membership mode_set_classify(const mode_set *modes, const population *points, size_t index)
{
    const evaluated_point *point = get_member(points, index);
    mode_membership result = {0};
    double max_explained = -INFINITY;
    for (size_t k = 0; k < modes->count; k++) {
        double log_density = approximation_log_density(
            modes->approximations[k], 1, point->coordinates, get_member_values(points, index));
        double explained = modes->statistics[k].log_mass + log_density;
        bool is_explained = get_log_target(point) <= explained + modes->max_excess;
        result.is_explained |= is_explained;
        result.is_inside |= is_explained && log_density >= modes->statistics[k].min_log_density;
        if (explained > max_explained) {
            max_explained = explained;
            result.mode = k;
        }
    }
    return result;
}

void mode_set_record_visit(mode_set *modes, size_t mode, size_t search)
{
    mode_statistics *statistics = &modes->statistics[mode];
    statistics->search_count += statistics->last_search != search;
    statistics->last_search = search;
}

size_t mode_set_find_heaviest(const mode_set *modes)
{
    size_t heaviest = 0;
    for (size_t k = 1; k < modes->count; k++)
        if (modes->statistics[k].log_mass > modes->statistics[heaviest].log_mass)
            heaviest = k;
    return heaviest;
}

double mode_set_get_log_mass(const mode_set *modes)
{
    double max = modes->statistics[mode_set_find_heaviest(modes)].log_mass, sum = 0;
    for (size_t k = 0; k < modes->count; k++)
        sum += exp(modes->statistics[k].log_mass - max);
    return max + log(sum);
}

double mode_set_get_fraction(const mode_set *modes, size_t mode)
{
    return exp(modes->statistics[mode].log_mass - mode_set_get_log_mass(modes));
}

bool mode_set_is_significant(const mode_set *modes, size_t mode)
{
    return mode_set_get_fraction(modes, mode) >= CONFIG.min_fraction;
}

/* In the heaviest mode's sds, along the coordinate in which they are farthest apart. */
static double get_distance(const mode_set *modes, size_t mode)
{
    size_t heaviest = mode_set_find_heaviest(modes), d = modes->representatives.dimension;
    const double *factor = mixture_get_cholesky(modes->approximations[heaviest]->mixture);
    double distance = 0;
    for (size_t j = 0; j < d; j++) {
        double variance = 0;
        for (size_t k = 0; k <= j; k++)
            variance += gsl_pow_2(factor[j * d + k]);
        distance =
            fmax(distance, fabs(get_member(&modes->representatives, mode)->coordinates[j] -
                                get_member(&modes->representatives, heaviest)->coordinates[j]) /
                               sqrt(variance));
    }
    return distance;
}

static void require_visits(const mode_set *modes, size_t mode, pmmh_context *c)
{
    double fraction = mode_set_get_fraction(modes, mode), goal = get_goal_ess(c);
    if (fraction * get_distance(modes, mode) > 1 / sqrt(goal))
        c->min_ess =
            fmax(c->min_ess, fmin(CONFIG.visit_count / fraction, CONFIG.max_ess_ratio * goal));
}

static void add_new_mode(const mode_set *modes, size_t mode, double total_weight, pmmh_context *c,
                         rng *r)
{
    const population *trials = &c->evaluator.trials;
    double fraction = mode_set_get_fraction(modes, mode);
    size_t count = (size_t)ceil(CONFIG.sample_size * fraction);
    for (size_t i = 0; i < count; i++)
        if (approximation_draw(modes->approximations[mode], 1, r,
                               get_member(trials, 0)->coordinates, get_member_values(trials, 0))
                .declared > -INFINITY)
            weighted_sample_add(&c->posterior, get_member(trials, 0)->coordinates,
                                total_weight * fraction / (double)count);
    for (size_t i = 0; i < (size_t)(fraction * MAX_REFERENCE_POINTS / 2); i++)
        population_append(&c->reference_points, &modes->representatives, mode);
}

/* In turn, so that R-hat shows it if the chains cannot cross. */
static void distribute_chains(const mode_set *modes, pmmh_context *c)
{
    size_t mode = mode_set_find_heaviest(modes);
    for (size_t chain = 0; chain < c->chains.count; chain++) {
        copy_member(&c->chains, chain, &modes->representatives, mode);
        do
            mode = (mode + 1) % modes->count;
        while (mode_set_get_fraction(modes, mode) < CONFIG.chain_fraction);
    }
    c->tuner.has_changed = true;
}

bool mode_set_hand_over(mode_set *modes, pmmh_context *c, rng *r)
{
    double root_sum = 0;
    bool has_new_mode = false;
    for (size_t k = 0; k < modes->count; k++) {
        root_sum += mode_set_is_significant(modes, k) * sqrt(mode_set_get_fraction(modes, k));
        has_new_mode |= k > 0 && mode_set_is_significant(modes, k);
    }
    if (has_new_mode) {
        double total_weight = CONFIG.sample_memory * weighted_sample_get_total(&c->posterior);
        weighted_sample_scale(&c->posterior,
                              CONFIG.sample_memory * mode_set_get_fraction(modes, 0));
        if (!c->options.init || uses_independence_moves(c))
            distribute_chains(modes, c);
        for (size_t k = 0; k < modes->count; k++) {
            if (k > 0 && mode_set_is_significant(modes, k))
                add_new_mode(modes, k, total_weight, c, r);
            if (mode_set_is_significant(modes, k) && uses_independence_moves(c))
                require_visits(modes, k, c);
        }
        for (size_t k = 0; k < modes->count; k++) {
            if (!mode_set_is_significant(modes, k))
                continue;
            independence_add_mode(&c->kernel.independence, modes->approximations[k],
                                  CONFIG.proposal_fraction * sqrt(mode_set_get_fraction(modes, k)) /
                                      root_sum);
            modes->approximations[k] = NULL;
        }
    }
    mode_set_clear(modes);
    return has_new_mode;
}

void mode_set_serialize(mode_set *modes, serializer *s)
{
    mode_statistics *first = modes->statistics;
    approximation_list_serialize(modes->representatives.prior, modes->approximations, &modes->count,
                                 MAX_MODES, s);
    strided_array column = {.count = modes->count, .width = 1, .stride = sizeof *first};
    const struct {
        const char *name;
        void *first;
        bool is_integer;
    } columns[] = {{"log_masses", &first->log_mass, false},
                   {"log_targets", &first->log_target, false},
                   {"min_log_densities", &first->min_log_density, false},
                   {"search_counts", &first->search_count, true},
                   {"last_searches", &first->last_search, true}};
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        column.first = columns[i].first;
        column.is_integer = columns[i].is_integer;
        serialize_array(s, columns[i].name, column);
    }
    population_serialize(&modes->representatives, "representatives", s);
    SERIALIZE_FIELD(s, modes, max_excess);
}
