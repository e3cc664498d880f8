#include "infer/moves/metropolis.h"

#include <assert.h>
#include <gsl/gsl_math.h>

#include "base/advice.h"
#include "numeric/selection.h"

/* In proposals: the size of a task, which has its own random stream, and of a batch that repays
 * waking threads. */
enum { PROPOSALS_PER_TASK = 64, MIN_PARALLEL_PROPOSALS = 512 };

enum { MAX_RESTART_TRIES = 1000, TRIES_PER_POINT = 8 };

void metropolis_round_init(metropolis_round *round, size_t capacity, arena *memory)
{
    *round = (metropolis_round){.terms = ARENA_NEW(memory, trial_terms, capacity),
                                .visited = ARENA_NEW(memory, size_t, capacity),
                                .move_indices = ARENA_NEW(memory, size_t, capacity),
                                .acceptance_probabilities = ARENA_NEW(memory, double, capacity)};
}

size_t get_max_lookahead(const point_evaluator *e, size_t member_count)
{
    return GSL_MIN(e->trials.capacity / member_count - 2, MAX_LOOKAHEAD);
}

typedef struct {
    const transition *transition;
    const population *members, *trials;
    metropolis_round *round;
    size_t length;
    sk_key key;
} proposal_job;

/* `position` counts the member's proposals in this round, from 0. */
static void make_proposal(const proposal_job *job, size_t member, size_t position, rng *r)
{
    const transition *t = job->transition;
    size_t start = member * (job->length + 1), index = start + 1 + position;
    evaluated_point *trial = get_member(job->trials, index);
    double *values = get_member_values(job->trials, index);
    trial_terms *terms = job->round->terms;
    *trial = (evaluated_point){.loglik = NAN, .key = rng_key(r)};
    terms[index].log_uniform = log(rng_uniform(r));
    if (position > 0) {
        independence_draw(t->independence, r, trial, values);
    } else {
        size_t chosen = select_index(t->probabilities, MAX_MOVE_TYPES, rng_uniform(r));
        const move *m = t->moves[job->round->move_indices[member] = chosen];
        terms[index].log_hastings = m->ops->propose(m, job->members, member, r, trial, values);
        copy_member(job->trials, start, job->members, member);
        if (t->refreshes) {
            get_member(job->trials, start)->loglik = NAN;
            get_member(job->trials, start)->key = rng_key(r);
        }
    }
    for (size_t i = position > 0 ? index : start; t->lookahead > 0 && i <= index; i++)
        terms[i].log_proposal = independence_log_density(
            t->independence, get_member(job->trials, i), get_member_values(job->trials, i));
}

static bool run_proposal_task(void *context, size_t task, size_t thread, skua_error *err)
{
    (void)thread;
    (void)err;
    const proposal_job *job = context;
    size_t end = GSL_MIN((task + 1) * PROPOSALS_PER_TASK, job->members->count * job->length);
    rng r;
    rng_start(&r, sk_key_child(job->key, 0, task));
    for (size_t i = task * PROPOSALS_PER_TASK; i < end; i++)
        make_proposal(job, i / job->length, i % job->length, &r);
    return true;
}

/* A NaN ratio, from two estimates of 0, rejects. */
static void accept_or_reject(const proposal_job *job, size_t member)
{
    metropolis_round *round = job->round;
    size_t start = member * (job->length + 1), current = start;
    for (size_t position = 0; position < job->length; position++) {
        size_t proposed = start + 1 + position;
        const evaluated_point *from = get_member(job->trials, current);
        const evaluated_point *to = get_member(job->trials, proposed);
        const trial_terms *terms = &round->terms[proposed];
        double log_ratio = get_log_prior(to) - get_log_prior(from) +
                           job->transition->inverse_temperature * (to->loglik - from->loglik) +
                           (position ? round->terms[current].log_proposal - terms->log_proposal
                                     : terms->log_hastings);
        if (position == 0)
            round->acceptance_probabilities[member] =
                isnan(log_ratio) ? 0 : exp(fmin(log_ratio, 0));
        if (log_ratio > terms->log_uniform)
            current = proposed;
        round->visited[member * job->length + position] = current;
    }
    copy_member(job->members, member, job->trials, current);
}

bool apply_transition(const transition *t, population *members, point_evaluator *e, sk_key key,
                      metropolis_round *round, skua_error *err)
{
    assert(t->lookahead <= get_max_lookahead(e, members->count));
    proposal_job job = {t, members, &e->trials, round, t->lookahead + 1, key};
    size_t proposal_count = members->count * job.length;
    pool *threads = proposal_count >= MIN_PARALLEL_PROPOSALS ? e->target.threads : NULL;
    size_t task_count = (proposal_count + PROPOSALS_PER_TASK - 1) / PROPOSALS_PER_TASK;
    if (!pool_run(threads, task_count, run_proposal_task, &job, err) ||
        !evaluate_trials(e, proposal_count + members->count, t->settings, err))
        return false;
    round->length = job.length;
    for (size_t member = 0; member < members->count; member++)
        accept_or_reject(&job, member);
    return true;
}

void adapt_transition(const transition *t, const metropolis_round *round, size_t member_count)
{
    for (size_t member = 0; member < member_count; member++) {
        move *m = t->moves[round->move_indices[member]];
        if (m->ops->adapt)
            m->ops->adapt(m, (move_outcome){member, round->acceptance_probabilities[member]});
    }
}

static void request_estimate(point_evaluator *e, size_t trial, const population *members,
                             size_t member, rng *r)
{
    copy_member(&e->trials, trial, members, member);
    get_member(&e->trials, trial)->key = rng_key(r);
    get_member(&e->trials, trial)->loglik = NAN;
}

bool refresh_estimates(population *members, point_evaluator *e, filter_settings settings, rng *r,
                       skua_error *err)
{
    for (size_t i = 0; i < members->count; i++)
        request_estimate(e, i, members, i, r);
    if (!evaluate_trials(e, members->count, settings, err))
        return false;
    for (size_t i = 0; i < members->count; i++)
        if (get_member(&e->trials, i)->loglik > -INFINITY)
            copy_member(members, i, &e->trials, i);
    return true;
}

bool restart_chains(population *chains, point_evaluator *e, filter_settings settings, rng *r,
                    skua_error *err)
{
    for (size_t tries = 0; tries < MAX_RESTART_TRIES; tries++) {
        size_t zero_count = 0;
        for (size_t i = 0; i < chains->count; i++) {
            if (tries > 0 && get_member(&e->trials, i)->loglik > -INFINITY)
                continue;
            /* A chain whose own point keeps failing tries the others'. */
            request_estimate(e, i, chains, (i + tries / TRIES_PER_POINT) % chains->count, r);
            zero_count++;
        }
        if (zero_count == 0) {
            memcpy(chains->bytes, e->trials.bytes, chains->count * chains->stride);
            return true;
        }
        if (!evaluate_trials(e, chains->count, settings, err))
            return false;
    }
    return error_set(err, SKUA_ERR_FAILED,
                     "with %zu particles the likelihood's estimate was 0 in %d tries at the "
                     "starting points; try more with " OPTION("particles") "",
                     settings.particles, MAX_RESTART_TRIES);
}
