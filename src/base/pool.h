/* Runs the iterations of a loop on several threads. */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct pool pool;

/* `thread_count` includes the calling thread. Workers start on first use, sleep when idle, block
 * all signals, and end in pool_free. */
MUST_CHECK pool *pool_new(size_t thread_count, skua_error *err);
void pool_free(pool *p); /* accepts NULL */

size_t pool_get_thread_count(const pool *p); /* 1 for NULL */

/* `thread` is below pool_get_thread_count, and no two running tasks of one loop share it. */
typedef bool pool_task(void *context, size_t index, size_t thread, skua_error *err);

/* Runs the task for each index below `count`, on the caller alone if `p` is NULL. After a failure
 * no more tasks start, and the error is that of the lowest index. One outside thread uses a pool at
 * a time. A task may itself call pool_run, and idle threads then join the nested loop. */
MUST_CHECK bool pool_run(pool *p, size_t count, pool_task *task, void *context, skua_error *err);
