/* Samples of a draw set, and parallel loops that report progress. */
#include "analysis/posterior.h"

enum { PROGRESS_STEPS = 10, TASKS_PER_THREAD = 16 };

size_t posterior_get_draw_index(const posterior *p, size_t total, size_t i)
{
    size_t chain_count = p->draw_set->chain_count;
    size_t iteration_count = p->draw_set->retained.count / chain_count;
    return i * iteration_count / total * chain_count + i % chain_count;
}

bool posterior_is_noisy(const posterior *p)
{
    return !draw_set_get_estimator(p->draw_set)->is_exact;
}

bool posterior_report_progress(const posterior *p, const char *stage, double fraction,
                               skua_error *err)
{
    return !p->progress || p->progress(p->context, stage, fraction, err);
}

typedef struct {
    pool_task *task;
    void *context;
    size_t first;
} shifted_task;

static bool run_shifted(void *context, size_t index, size_t thread, skua_error *err)
{
    const shifted_task *s = context;
    return s->task(s->context, s->first + index, thread, err);
}

bool posterior_run_parallel(const posterior *p, const char *stage, size_t count, pool_task *task,
                            void *context, skua_error *err)
{
    pool *threads = p->target->threads;
    if (!stage)
        return pool_run(threads, count, task, context, err);
    size_t step =
        count / PROGRESS_STEPS + TASKS_PER_THREAD * (pool_get_thread_count(threads) - 1) + 1;
    for (shifted_task s = {task, context, 0}; s.first < count; s.first += step) {
        size_t remaining = count - s.first;
        if (!posterior_report_progress(p, stage, (double)s.first / (double)count, err) ||
            !pool_run(threads, remaining < step ? remaining : step, run_shifted, &s, err))
            return false;
    }
    return true;
}
