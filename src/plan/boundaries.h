/* The times at which a plan's steps begin and end. */
#pragma once

#include <assert.h>

#include "plan/plan.h"

/* When step `index` begins; for index == step_count, when the last step ends. Every row's time is
 * one of these. */
static inline double plan_get_step_boundary(const plan *p, size_t index)
{
    assert(index <= p->step_count);
    return index < p->step_count ? p->steps[index].time : p->rows[p->row_count - 1].time;
}
