/* The start of every kernel: what generated code calls, and what it exports to the library. */
#pragma once

#include "runtime/abi.h"
#include "runtime/core/math.h"
#include "runtime/core/random.h"
#include "runtime/cpu/resample.h"
#include "runtime/cpu/weights.h"
#include "runtime/distributions.h"

#define SK_VECTORS (SK_BLOCK / SK_LANES)
/* The odd vector keeps the rows of scratch memory out of each other's cache sets. */
#define SK_ROW (SK_VECTORS + 1)
#define SK_COLD static __attribute__((cold, noinline, unused))

#define SK_REAL_LANES sk_first_lanes(call->count - v * SK_LANES)

/* How each function begins. Scratch memory holds `vector_rows` rows, then the scalars. */
#define SK_LOCALS(vector_rows)                                                                     \
    const int vectors = (call->count + SK_LANES - 1) / SK_LANES;                                   \
    const size_t stride = call->stride / SK_LANES;                                                 \
    vreal *const state = (vreal *)call->state, *const input = (vreal *)call->input;                \
    vreal *const output = (vreal *)call->output, *const log_weight = (vreal *)call->log_weight;    \
    vreal *const rows = call->scratch;                                                             \
    double *const scalars = (double *)(rows + (vector_rows)*SK_ROW)

/* lgamma itself writes to a global. */
double lgamma_r(double x, int *sign);

static inline double sk_scalar_lgamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

/* Marks the given lanes of vector v as failed, and keeps the details of the first failure. It is
 * inlined because a call, however rare, would drive a loop's vectors out of their registers. */
SK_INLINE void sk_fail(sk_call *call, int v, unsigned lanes, vreal check_id, const vreal *values)
{
    lanes &= sk_mask_bits(SK_REAL_LANES);
    if (!lanes)
        return;
    call->failed[v * SK_LANES / 8] |= (uint8_t)(lanes << v * SK_LANES % 8);
    call->any_failed = true;
    if (call->fault.check_id)
        return;
    call->fault.check_id = (int)check_id[__builtin_ctz(lanes)];
    call->fault.time = call->time;
    for (int i = 0; i < SK_FAULT_VALUES; i++)
        call->fault.value[i] = values[i][__builtin_ctz(lanes)];
}

/* The same, for a kernel too long to inline it everywhere. */
SK_COLD void sk_fail_noinline(sk_call *call, int v, unsigned lanes, vreal check_id,
                              const vreal *values)
{
    sk_fail(call, v, lanes, check_id, values);
}

SK_COLD void sk_fail_all(sk_call *call, double check_id, const double *values)
{
    vreal broadcast[SK_FAULT_VALUES];
    for (int i = 0; i < SK_FAULT_VALUES; i++)
        broadcast[i] = sk_splat(values[i]);
    for (int v = 0; v * SK_LANES < call->count; v++)
        sk_fail_noinline(call, v, ~0U, sk_splat(check_id), broadcast);
}

SK_COLD void sk_fail_index(sk_call *call, double check_id, double index, double extent)
{
    if (!call->bad_index)
        call->fault =
            (sk_fault){.check_id = (int)check_id, .time = call->time, .value = {index, extent}};
    call->bad_index = true;
}

/* Marks the given lanes of vector v as failed, with an unknown weight. */
SK_INLINE void sk_fail_at_limit(sk_call *call, int v, unsigned lanes, double check_id)
{
    uint8_t bits = (uint8_t)(lanes << v * SK_LANES % 8);
    call->failed[v * SK_LANES / 8] |= bits;
    call->over_limit[v * SK_LANES / 8] |= bits;
    call->any_failed = true;
    if (call->limit_fault.check_id)
        return;
    call->limit_fault.check_id = (int)check_id;
    call->limit_fault.time = call->time;
}

/* A branch that is not taken may compute any index, and must still stay in bounds. */
static inline size_t sk_index(double index, size_t size)
{
    return index >= 0 && index < (double)size ? (size_t)(long)index : 0;
}

static inline bool sk_is_cancelled(const sk_call *call)
{
    return call->cancel && atomic_load_explicit(call->cancel, memory_order_relaxed);
}

/* Lists the vectors of a jump process that have not yet reached the end of the step. */
SK_INLINE int sk_active_begin(int *active, int vectors)
{
    for (int v = 0; v < vectors; v++)
        active[v] = v;
    return vectors;
}

/* `continuing` holds each vector's lanes that continue. Those that have failed do not count. */
SK_INLINE int sk_active_next(sk_call *call, int *active, int count, uint8_t *continuing,
                             double check_id)
{
    if (SK_UNLIKELY(++call->events % 256 == 0 && sk_is_cancelled(call)))
        return 0;
    for (int k = 0; SK_UNLIKELY(call->any_failed | (call->events > SK_EVENT_LIMIT)) && k < count;
         k++) {
        int v = active[k];
        continuing[k] &= (uint8_t) ~(call->failed[v * SK_LANES / 8] >> v * SK_LANES % 8);
        if (call->events > SK_EVENT_LIMIT && continuing[k]) {
            sk_fail_at_limit(call, v, continuing[k], check_id);
            continuing[k] = 0;
        }
    }
    int retained = 0;
    for (int k = 0; k < count; k++) {
        active[retained] = active[k];
        retained += continuing[k] != 0;
    }
    return retained;
}

static inline double sk_get_parameter(sk_call *call, double slot, double distribution,
                                      sk_standard_form form, double lower, double upper)
{
    sk_prior prior = {(size_t)slot, (unsigned)distribution, form, lower, upper};
    return call->get_parameter(call->parameter_context, &prior);
}

static inline void sk_export_seed(void *rng, sk_key key, uint64_t stream)
{
    sk_rng_seed(rng, key, stream);
}

static inline double sk_export_uniform(void *rng)
{
    return sk_uniform(rng)[0];
}

static inline void sk_export_normals(void *rng, double *out, size_t count)
{
    for (size_t done = 0; done < count; done += SK_BLOCK) {
        size_t vectors = (count - done + SK_LANES - 1) / SK_LANES;
        sk_draw_normal(rng, vectors < SK_VECTORS ? (int)vectors : SK_VECTORS,
                       (vreal *)(out + done));
    }
}

static inline sk_weight_totals sk_export_weigh(const double *log_weight, double *weight,
                                               size_t count)
{
    sk_weight_summary summary = sk_weights_from_logs(log_weight, weight, count);
    return (sk_weight_totals){summary.max, summary.sum, summary.sum_squares};
}

static inline void sk_export_resample(int scheme, void *rng, const double *weight, double sum,
                                      size_t count, int32_t *ancestor, double *scratch)
{
    sk_resample(scheme, rng, weight, sum, count, ancestor, scratch);
}

/* The fields of sk_kernel that are the same for every model. */
#define SK_KERNEL_COMMON                                                                           \
    .lanes = SK_LANES, .block = SK_BLOCK, .rng_bytes = sizeof(sk_rng), .seed = sk_export_seed,     \
    .uniform = sk_export_uniform, .normals = sk_export_normals, .weigh = sk_export_weigh,          \
    .resample = sk_export_resample, .gather = sk_gather
