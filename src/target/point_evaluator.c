#include "target/point_evaluator.h"

#include <assert.h>
#include <gsl/gsl_math.h>

#include "numeric/selection.h"

/* In evaluations: the weight of the past in the recent cost. */
static const double RECENT_COST_MEMORY = 50;

void point_evaluator_init(point_evaluator *e, const target *t, size_t capacity, arena *memory)
{
    *e = (point_evaluator){.target = *t,
                           .dimension = prior_dimension(t->prior),
                           .trials = population_new(t->prior, capacity, memory),
                           .requests = ARENA_NEW(memory, likelihood_request, capacity),
                           .estimates = ARENA_NEW(memory, likelihood_estimate, capacity)};
}

bool point_evaluator_open(point_evaluator *e, const target *t, arena *memory, skua_error *err)
{
    enum { CAPACITY = 64 };
    *e = (point_evaluator){.target = *t,
                           .dimension = prior_dimension(t->prior),
                           .trials.capacity = CAPACITY,
                           .requests = ARENA_NEW(memory, likelihood_request, CAPACITY),
                           .estimates = ARENA_NEW(memory, likelihood_estimate, CAPACITY)};
    return (e->requests && e->estimates) || error_out_of_memory(err);
}

void select_trials(const point_evaluator *e, const weighted_sample *sample, size_t first,
                   size_t count, const double **values)
{
    assert(sample->count > 0 && count <= WEIGHTED_SAMPLE_CAPACITY);
    size_t indices[WEIGHTED_SAMPLE_CAPACITY];
    select_systematic(sample->weights, sample->count, 0.5, indices, count);
    for (size_t i = 0; i < count; i++) {
        memcpy(get_member(&e->trials, first + i)->coordinates,
               weighted_sample_get_point(sample, indices[i]), e->dimension * sizeof(double));
        population_evaluate_prior(&e->trials, first + i);
        values[i] = get_member_values(&e->trials, first + i);
    }
}

/* What an algorithm itself spends on an evaluation: a prior, a proposal and its density. */
static double get_overhead(const point_evaluator *e)
{
    size_t linear = prior_has_effects(e->target.prior) ? 200 : 40;
    return 300 + (double)(e->dimension * (linear + e->dimension));
}

static bool run_requests(point_evaluator *e, size_t count, double *cost, skua_error *err)
{
    const likelihood_evaluator *source = &e->target.likelihood;
    if (count && !source->evaluate(source->context, count, e->requests, e->estimates, err))
        return false;
    *cost = get_overhead(e) * (double)count;
    for (size_t i = 0; i < count; i++) {
        *cost += e->estimates[i].cost;
        e->cost.unknown_count += e->estimates[i].unknown_weight > 0;
    }
    e->cost.evaluations += count;
    e->cost.total += *cost;
    return true;
}

bool evaluate_trials(point_evaluator *e, size_t count, filter_settings settings, skua_error *err)
{
    size_t request_count = 0;
    for (size_t i = 0; i < count; i++) {
        evaluated_point *trial = get_member(&e->trials, i);
        if (trial->prior.declared == -INFINITY)
            trial->loglik = -INFINITY;
        else if (isnan(trial->loglik))
            e->requests[request_count++] =
                (likelihood_request){.values = get_member_values(&e->trials, i),
                                     .key = trial->key,
                                     .settings = settings};
    }
    double cost;
    if (!run_requests(e, request_count, &cost, err))
        return false;
    const likelihood_estimate *estimate = e->estimates;
    for (size_t i = 0; i < count; i++) {
        evaluated_point *trial = get_member(&e->trials, i);
        if (!isnan(trial->loglik))
            continue;
        trial->loglik = estimate->loglik;
        trial->lost_weight = estimate->lost_weight;
        trial->unknown_weight = estimate->unknown_weight;
        estimate++;
    }
    double memory = e->cost.recent > 0 ? RECENT_COST_MEMORY : 0;
    if (request_count)
        e->cost.recent = (memory * e->cost.recent + cost) / (memory + (double)request_count);
    return true;
}

bool evaluate_replicates(point_evaluator *e, replicate_request *job, rng *r, skua_error *err)
{
    size_t total = job->count * job->repeats;
    job->cost = 0;
    for (size_t first = 0; first < total; first += e->trials.capacity) {
        size_t count = GSL_MIN(total - first, e->trials.capacity);
        for (size_t i = 0; i < count; i++)
            e->requests[i] = (likelihood_request){.values = job->values[(first + i) / job->repeats],
                                                  .key = rng_key(r),
                                                  .settings = job->settings};
        double cost;
        if (!run_requests(e, count, &cost, err))
            return false;
        for (size_t i = 0; i < count; i++)
            job->logliks[first + i] = e->estimates[i].loglik;
        job->cost += cost / (double)total;
    }
    return true;
}

void cost_counter_serialize(cost_counter *cost, serializer *s)
{
    serializer_open_group(s, "cost");
    SERIALIZE_FIELD(s, cost, evaluations);
    SERIALIZE_FIELD(s, cost, unknown_count);
    SERIALIZE_FIELD(s, cost, total);
    SERIALIZE_FIELD(s, cost, recent);
    serializer_close_group(s);
}
