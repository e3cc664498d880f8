/* The fields of an ssm, for the filters, and the binding of its kernels to the data. */
#pragma once

#include <stdatomic.h>

#include "backend/cpu/kernel.h"
#include "base/pool.h"
#include "plan/plan.h"

typedef struct ssm ssm;

/* A kernel bound to the data. */
typedef struct {
    kernel kernel;
    double *row_terms; /* rows x the kernel's row_term_count */
    /* The slots of the states that can affect a draw or a weight. */
    size_t *slots, slot_count;
} bound_kernel;

struct ssm {
    arena memory;
    const ir_model *model;
    const plan *plan;
    const atomic_bool *cancel;
    pool *threads;
    bound_kernel main, gaussian;
    bool is_log_concave;        /* of the observations; set with `gaussian` */
    bool has_exact_observation; /* one whose sd is the constant 0 */
    uint64_t *resets;           /* by step: the counters zeroed since the step before */
};

/* The purposes of the keys that are derived from a request's key. The values determine draws. */
enum { OBSERVER_PURPOSE = 1, PATH_PURPOSE, MODE_PURPOSE, MODE_CHOICE_PURPOSE, BLAME_PURPOSE };

/* Compiles `p` and binds it to the data. Takes ownership of `p`, even on failure. */
MUST_CHECK bool ssm_load_program(ssm *s, program *p, skua_error *err);

/* NULL unless that variant is loaded. */
const program *ssm_find_program(const ssm *s, program_variant variant);

/* The first observation whose sd is the constant 0, or NULL. */
const ir_stmt *find_exact_observation(ir_block block);

/* False, with an error, once the caller has requested cancellation. */
static inline bool ssm_check_cancellation(const ssm *s, skua_error *err)
{
    return !s->cancel || !atomic_load_explicit(s->cancel, memory_order_relaxed) ||
           error_set(err, SKUA_ERR_INTERRUPTED, "interrupted");
}
