#include "infer/algorithms/tempered_smc.h"

#include <gsl/gsl_math.h>

#include "numeric/selection.h"

static const struct smc_config {
    double ess_fraction, increment_precision;
    size_t max_temperatures, min_sweep_limit, dimensions_per_sweep;
    double renewed_fraction, min_member_weight, renewed_member_weight;
    double min_independence_fraction, max_independence_fraction, independence_gain;
} CONFIG = {
    .ess_fraction = 0.6,         /* left by each increment; larger increments lose narrow modes */
    .increment_precision = 1.02, /* relative */
    .max_temperatures = 200,     /* a compression of the prior by about e^100 */
    /* Sweeps end when this fraction of the members is renewed, or at a limit that grows with the
     * dimension, as a random walk's mixing time does. */
    .renewed_fraction = 0.8,
    .min_sweep_limit = 4,
    .dimensions_per_sweep = 4,
    /* A member counts for this many independent points, and this many more once renewed. */
    .min_member_weight = 0.1,
    .renewed_member_weight = 0.5,
    /* The fraction of independence moves grows by this gain with their acceptance rate. */
    .min_independence_fraction = 0.1,
    .max_independence_fraction = 0.7,
    .independence_gain = 3,
};

bool smc_init(tempered_smc *s, const prior *p, arena *memory, skua_error *err)
{
    s->members = population_new(p, SMC_MAX_MEMBERS, memory);
    weighted_sample_init(&s->scratch, prior_dimension(p), memory);
    if (!independence_init(&s->independence, p, 0, err))
        return false;
    smc_clear(s);
    return true;
}

void smc_free(tempered_smc *s)
{
    independence_free(&s->independence);
}

void smc_clear(tempered_smc *s)
{
    *s = (tempered_smc){.members = s->members,
                        .independence = s->independence,
                        .differential = differential_new(s->independence.fitted),
                        .scratch = s->scratch,
                        .independence_acceptance = 1};
    s->members.count = 0;
}

bool smc_draw_from_prior(tempered_smc *s, point_evaluator *e, const double *given, size_t count,
                         filter_settings settings, rng *r, skua_error *err)
{
    for (size_t i = 0; i < count; i++) {
        evaluated_point *trial = get_member(&e->trials, i);
        *trial = (evaluated_point){.loglik = NAN, .key = rng_key(r)};
        trial->prior = prior_draw(e->target.prior, r, given, trial->coordinates,
                                  get_member_values(&e->trials, i));
    }
    if (!evaluate_trials(e, count, settings, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (get_member(&e->trials, i)->loglik > -INFINITY)
            population_append(&s->members, &e->trials, i);
    s->draw_count += count;
    s->log_evidence = log((double)s->members.count / (double)s->draw_count);
    return true;
}

void smc_replicate_members(tempered_smc *s, size_t count)
{
    for (size_t i = 0; s->members.count < count; i++)
        population_append(&s->members, &s->members, i);
}

typedef struct {
    double ess, log_mean;
} weight_summary;

static weight_summary compute_weights(const population *members, double increment, double *weights)
{
    double max = -INFINITY, sum = 0, squares = 0;
    for (size_t i = 0; i < members->count; i++)
        max = fmax(max, get_member(members, i)->loglik);
    for (size_t i = 0; i < members->count; i++) {
        weights[i] = exp(increment * (get_member(members, i)->loglik - max));
        sum += weights[i];
        squares += weights[i] * weights[i];
    }
    return (weight_summary){sum * sum / squares,
                            increment * max + log(sum / (double)members->count)};
}

static double choose_increment(const tempered_smc *s, double *weights)
{
    double target_ess = CONFIG.ess_fraction * (double)s->members.count;
    double high = 1 - s->inverse_temperature;
    if (s->temperature_count >= CONFIG.max_temperatures ||
        compute_weights(&s->members, high, weights).ess >= target_ess)
        return high;
    /* Log-likelihoods from a vague prior span hundreds of orders of magnitude. */
    double low = GSL_DBL_MIN;
    while (high > CONFIG.increment_precision * low) {
        double middle = sqrt(low) * sqrt(high);
        *(compute_weights(&s->members, middle, weights).ess >= target_ess ? &low : &high) = middle;
    }
    return low;
}

/* The proposal is fitted before resampling. A mode that resampling all but empties then keeps its
 * component, and independence moves fill it again. */
bool smc_raise_temperature(tempered_smc *s, const point_evaluator *e, size_t count, skua_error *err)
{
    smc_get_sample(s, &s->scratch);
    weighted_points data = get_weighted_points(&s->scratch, weighted_sample_get_ess(&s->scratch));
    if (!approximation_fit(s->independence.fitted, &data, MIXTURE_MAX_COMPONENTS, err))
        return false;
    double weights[SMC_MAX_MEMBERS];
    size_t ancestors[SMC_MAX_MEMBERS];
    double increment = choose_increment(s, weights);
    s->log_evidence += compute_weights(&s->members, increment, weights).log_mean;
    select_systematic(weights, s->members.count, 0.5, ancestors, count);
    population resampled = e->trials;
    resampled.count = 0;
    for (size_t i = 0; i < count; i++)
        population_append(&resampled, &s->members, ancestors[i]);
    population_copy(&s->members, &resampled);
    s->inverse_temperature =
        increment >= 1 - s->inverse_temperature ? 1 : s->inverse_temperature + increment;
    s->temperature_count++;
    s->sweep_count = 0;
    s->renewed_fraction = s->acceptance = 0;
    return true;
}

bool smc_sweep(tempered_smc *s, point_evaluator *e, filter_settings settings, sk_key key,
               metropolis_round *round, skua_error *err)
{
    double fraction = fmin(CONFIG.min_independence_fraction +
                               CONFIG.independence_gain * s->independence_acceptance,
                           CONFIG.max_independence_fraction);
    transition t = {.moves = {&s->independence.base, &s->differential.base},
                    .probabilities = {fraction, 1 - fraction},
                    .inverse_temperature = s->inverse_temperature,
                    .settings = settings};
    if (!apply_transition(&t, &s->members, e, key, round, err))
        return false;
    s->independence.acceptance_sum = s->independence.proposal_count = 0;
    adapt_transition(&t, round, s->members.count);
    double renewed = s->independence.acceptance_sum +
                     s->differential.acceptance_sum / (1 + (double)e->dimension / 2);
    double step_acceptance = differential_update_scale(&s->differential);
    s->independence_acceptance =
        s->independence.acceptance_sum / fmax(s->independence.proposal_count, 1);
    s->renewed_fraction += renewed / (double)s->members.count;
    double acceptance =
        fmax(step_acceptance * fmin(s->differential.scale, 1), s->independence_acceptance);
    s->acceptance += (acceptance - s->acceptance) / (double)++s->sweep_count;
    return true;
}

bool smc_has_mixed(const tempered_smc *s)
{
    return s->renewed_fraction >= CONFIG.renewed_fraction ||
           s->sweep_count >=
               CONFIG.min_sweep_limit + s->members.dimension / CONFIG.dimensions_per_sweep;
}

void smc_get_sample(const tempered_smc *s, weighted_sample *sample)
{
    double weight =
        CONFIG.min_member_weight +
        CONFIG.renewed_member_weight * fmin(s->renewed_fraction, CONFIG.renewed_fraction);
    sample->count = 0;
    for (size_t i = 0; i < s->members.count; i++) {
        const double *point = get_member(&s->members, i)->coordinates;
        /* Resampling leaves a member's copies side by side. */
        if (i > 0 && memcmp(point, get_member(&s->members, i - 1)->coordinates,
                            sample->dimension * sizeof *point) == 0)
            sample->weights[sample->count - 1] += weight;
        else
            weighted_sample_add(sample, point, weight);
    }
}

void smc_serialize(tempered_smc *s, serializer *output)
{
    serializer_open_group(output, "smc");
    population_serialize(&s->members, "members", output);
    serialize_move(&s->independence.base, "independence", output);
    serialize_move(&s->differential.base, "differential", output);
    SERIALIZE_FIELD(output, s, inverse_temperature);
    SERIALIZE_FIELD(output, s, log_evidence);
    SERIALIZE_FIELD(output, s, draw_count);
    SERIALIZE_FIELD(output, s, temperature_count);
    SERIALIZE_FIELD(output, s, sweep_count);
    SERIALIZE_FIELD(output, s, renewed_fraction);
    SERIALIZE_FIELD(output, s, acceptance);
    SERIALIZE_FIELD(output, s, independence_acceptance);
    serializer_close_group(output);
}
