#include "base/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/c_locale.h"

/* Kernels keep whole models' locals on the stack, and some systems give a thread only 512 kB. */
enum { STACK_BYTES = 16 << 20 };

typedef struct parallel_loop {
    pool_task *task;
    void *context;
    size_t count;
    locale_t locale; /* the caller's, so that messages do not depend on the thread */
    atomic_size_t next;
    /* The rest is guarded by the pool's lock. */
    size_t assistant_count, failed_index;
    skua_error *err;
    struct parallel_loop *outer;
} parallel_loop;

typedef struct {
    pool *owner;
    pthread_t id;
} pool_worker;

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    parallel_loop *innermost_loop;
    bool is_stopping;
    size_t thread_count, started_count;
    pool_worker workers[]; /* index 0 is the calling thread */
};

static void run_tasks(pool *p, parallel_loop *loop, size_t thread)
{
    skua_error err;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        if (loop->task(loop->context, index, thread, &err))
            continue;
        atomic_store(&loop->next, loop->count);
        pthread_mutex_lock(&p->lock);
        if (index < loop->failed_index) {
            loop->failed_index = index;
            if (loop->err)
                *loop->err = err;
        }
        pthread_mutex_unlock(&p->lock);
    }
}

/* With the lock held, runs tasks of a loop newer than `outer_loop`, or sleeps until something
 * changes. */
static void assist_or_wait(pool *p, const parallel_loop *outer_loop, size_t thread)
{
    parallel_loop *loop = p->innermost_loop;
    while (loop != outer_loop && atomic_load(&loop->next) >= loop->count)
        loop = loop->outer;
    if (loop == outer_loop) {
        pthread_cond_wait(&p->changed, &p->lock);
        return;
    }
    loop->assistant_count++;
    pthread_mutex_unlock(&p->lock);
    locale_t previous_locale = uselocale(loop->locale);
    run_tasks(p, loop, thread);
    uselocale(previous_locale);
    pthread_mutex_lock(&p->lock);
    if (--loop->assistant_count == 0)
        pthread_cond_broadcast(&p->changed);
}

static void *run_worker(void *argument)
{
    pool_worker *self = argument;
    pool *p = self->owner;
    pthread_mutex_lock(&p->lock);
    while (!p->is_stopping)
        assist_or_wait(p, NULL, (size_t)(self - p->workers));
    pthread_mutex_unlock(&p->lock);
    return NULL;
}

/* A failed pthread_create is not an error: results do not depend on the thread count. */
static void start_workers(pool *p)
{
    sigset_t all_signals, previous_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &previous_mask);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (p->started_count = 1; p->started_count < p->thread_count; p->started_count++) {
        pool_worker *worker = &p->workers[p->started_count];
        worker->owner = p;
        if (pthread_create(&worker->id, &attributes, run_worker, worker) != 0)
            break;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous_mask, NULL);
}

static size_t get_calling_thread_index(const pool *p)
{
    for (size_t i = 1; i < p->started_count; i++)
        if (pthread_equal(p->workers[i].id, pthread_self()))
            return i;
    return 0;
}

bool pool_run(pool *p, size_t count, pool_task *task, void *context, skua_error *err)
{
    if (pool_get_thread_count(p) == 1 || count < 2) {
        for (size_t index = 0; index < count; index++)
            if (!task(context, index, 0, err))
                return false;
        return true;
    }

    parallel_loop loop = {
        .task = task, .context = context, .count = count, .failed_index = count, .err = err};
    loop.locale = uselocale((locale_t)0);
    pthread_mutex_lock(&p->lock);
    if (!p->started_count)
        start_workers(p);
    size_t thread = get_calling_thread_index(p);
    loop.outer = p->innermost_loop;
    p->innermost_loop = &loop;
    pthread_mutex_unlock(&p->lock);
    pthread_cond_broadcast(&p->changed);

    run_tasks(p, &loop, thread);

    pthread_mutex_lock(&p->lock);
    while (loop.assistant_count)
        assist_or_wait(p, &loop, thread);
    parallel_loop **link = &p->innermost_loop;
    while (*link != &loop)
        link = &(*link)->outer;
    *link = loop.outer;
    pthread_mutex_unlock(&p->lock);
    return loop.failed_index == count;
}

pool *pool_new(size_t thread_count, skua_error *err)
{
    enum { MAX_THREADS = 4096 };
    if (thread_count < 1 || thread_count > MAX_THREADS) {
        error_record(err, SKUA_ERR_ARGUMENT, "the number of threads must be from 1 to %d",
                     MAX_THREADS);
        return NULL;
    }
    pool *p = calloc(1, sizeof *p + thread_count * sizeof(pool_worker));
    if (!p) {
        (void)error_out_of_memory(err);
        return NULL;
    }
    p->thread_count = thread_count;
    pthread_mutex_init(&p->lock, NULL);
    pthread_cond_init(&p->changed, NULL);
    return p;
}

void pool_free(pool *p)
{
    if (!p)
        return;
    pthread_mutex_lock(&p->lock);
    p->is_stopping = true;
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->lock);
    for (size_t i = 1; i < p->started_count; i++)
        pthread_join(p->workers[i].id, NULL);
    pthread_cond_destroy(&p->changed);
    pthread_mutex_destroy(&p->lock);
    free(p);
}

size_t pool_get_thread_count(const pool *p)
{
    return p ? p->thread_count : 1;
}
