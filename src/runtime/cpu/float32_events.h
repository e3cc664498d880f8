/* Gillespie's method in 32-bit lanes, twice as many to a vector.
 *
 * It runs only while rounding cannot matter: counts are small integers, no reaction is rare beside
 * the others, and a step has few enough events. Otherwise it stops, before it uses the next event's
 * random numbers, and the doubles continue from there. The process has no memory, so that keeps its
 * distribution. All faults are left for the doubles to find. */
#pragma once

#include "runtime/cpu/kernel.h"

typedef float vfloat32 __attribute__((vector_size(8 * SK_LANES), may_alias));
typedef int32_t vint32 __attribute__((vector_size(8 * SK_LANES), may_alias));
typedef uint32_t vuint32 __attribute__((vector_size(8 * SK_LANES)));
typedef float vfloat32_half
    __attribute__((vector_size(4 * SK_LANES), may_alias)); /* one vreal's lanes */

/* The maxima of a count at the start of a step, of the expected events in a step, and of the
 * ratio of the total rate to a reaction's. The last leaves that reaction 64 or more of the
 * values that a uniform can take. */
#define SK_FLOAT32_MAX_COUNT 0x1p20
#define SK_FLOAT32_MAX_EVENTS 0x1p14
#define SK_FLOAT32_MAX_RATE_RATIO 0x1p17F

typedef struct {
    int slot;
    bool read; /* by a rate; if not, only its change is followed, and it may be anything */
} sk_float32_count;

typedef struct {
    int reaction, count, delta;
} sk_float32_change;

/* The terms are those parts of the rates that no reaction changes. */
typedef struct {
    int count_count, term_count, reaction_count, change_count;
    const sk_float32_count *counts;
    const sk_float32_change *changes;
    void (*rates)(const vint32 *counts, const vfloat32 *terms, vfloat32 *rates);
    long cost; /* of one event in one vector */
} sk_float32_network;

/* Each vector of particles has these in its memory, then the counts, the terms and the sums. */
enum {
    SK_FLOAT32_LEFT,
    SK_FLOAT32_TAKEN,
    SK_FLOAT32_WAIT,
    SK_FLOAT32_SELECTOR,
    SK_FLOAT32_MIN_RATE,
    SK_FLOAT32_FIXED
};

#define SK_FLOAT32_VECTORS (SK_VECTORS / 2)
#define SK_FLOAT32_WIDTH(net)                                                                      \
    (SK_FLOAT32_FIXED + (net).count_count + (net).term_count + (net).reaction_count)
#ifdef __clang__
#define SK_UNROLLED _Pragma("clang loop unroll(full)")
#else
#define SK_UNROLLED _Pragma("GCC unroll 256")
#endif

SK_INLINE vfloat32 sk_to_float32(vint32 x)
{
    return __builtin_convertvector(x, vfloat32);
}

SK_INLINE vfloat32 sk_float32_splat(double x)
{
    return (float)x - (vfloat32){0};
}

SK_INLINE vfloat32 sk_float32_or_zero(vint32 mask, vfloat32 x)
{
    return (vfloat32)(mask & (vint32)x);
}

SK_INLINE bool sk_float32_any(vint32 mask)
{
    return sk_any(sk_ne((vreal)(mask & (vint32)sk_float32_splat(1)), sk_splat(0)));
}

/* Gives `minimum` where x is NaN. */
SK_INLINE vfloat32 sk_float32_min(vfloat32 x, vfloat32 minimum)
{
#if SK_LANES > 2
    __asm__("vminps %2, %1, %0" : "=v"(x) : "v"(x), "v"(minimum));
    return x;
#else
    vint32 less = x < minimum;
    return (vfloat32)((less & (vint32)x) | (~less & (vint32)minimum));
#endif
}

/* An odd multiple of 2^-24. */
SK_INLINE vfloat32 sk_float32_uniform(sk_rng *rng)
{
    return (vfloat32)((vuint32)sk_random_bits(rng) >> 9 | (vuint32)sk_float32_splat(1)) -
           (1 - 0x1p-24F);
}

/* The log of a uniform's fraction is 2 atanh(s), with |s| < 0.172. */
SK_INLINE vfloat32 sk_float32_exponential(vfloat32 uniform)
{
    const vint32 root_half = (vint32)sk_float32_splat(SK_SQRT_HALF);
    vint32 shifted = (vint32)uniform - root_half;
    vfloat32 fraction = (vfloat32)((shifted & 0x7FFFFF) + root_half);
    vfloat32 s = (1 - fraction) / (1 + fraction), z = s * s;
    vfloat32 series = (2 + z * 0.66666776F) + z * z * (0.39977542F + z * 0.29871728F);
    return s * series - sk_to_float32(shifted >> 23) * (float)SK_LOG_2;
}

/* Where the lanes of vreal v lie, for one field. */
SK_INLINE vfloat32_half *sk_float32_half(sk_float32_network net, vfloat32 *memory, int v, int field)
{
    return (vfloat32_half *)&memory[v / 2 * SK_FLOAT32_WIDTH(net) + field] + v % 2;
}

SK_INLINE void sk_float32_load(sk_float32_network net, vfloat32 *memory, int v, const vreal *states,
                               const vreal *terms, vreal left)
{
    vmask is_eligible = sk_gt(left, sk_splat(0));
    for (int i = 0; i < net.count_count; i++) {
        vreal x = states[net.counts[i].slot * SK_ROW + v];
        if (net.counts[i].read)
            is_eligible = sk_and(
                is_eligible,
                sk_eq(x, sk_floor(sk_clamp(x, sk_splat(0), sk_splat(SK_FLOAT32_MAX_COUNT)))));
    }
    for (int i = 0; i < net.term_count; i++)
        is_eligible = sk_and(is_eligible, sk_ge(terms[i * SK_ROW + v], sk_splat(0)));

    vfloat32_half taken = __builtin_convertvector(sk_or_zero(is_eligible, left), vfloat32_half);
    *sk_float32_half(net, memory, v, SK_FLOAT32_LEFT) = taken;
    *sk_float32_half(net, memory, v, SK_FLOAT32_TAKEN) = taken;
    for (int i = 0; i < net.count_count; i++) {
        vreal x = net.counts[i].read ? states[net.counts[i].slot * SK_ROW + v] : sk_splat(0);
        *sk_float32_half(net, memory, v, SK_FLOAT32_FIXED + i) =
            (vfloat32_half) __builtin_convertvector(sk_or_zero(is_eligible, x), vindex);
    }
    for (int i = 0; i < net.term_count; i++)
        *sk_float32_half(net, memory, v, SK_FLOAT32_FIXED + net.count_count + i) =
            __builtin_convertvector(sk_or_zero(is_eligible, terms[i * SK_ROW + v]), vfloat32_half);
}

/* Returns the time that is left. */
SK_INLINE vreal sk_float32_store(sk_float32_network net, vfloat32 *memory, int v, vreal *states,
                                 vreal left)
{
    vfloat32_half taken = *sk_float32_half(net, memory, v, SK_FLOAT32_TAKEN);
    vmask is_eligible = sk_gt(__builtin_convertvector(taken, vreal), sk_splat(0));
    for (int i = 0; i < net.count_count; i++) {
        vindex count = (vindex)*sk_float32_half(net, memory, v, SK_FLOAT32_FIXED + i);
        vreal *state = &states[net.counts[i].slot * SK_ROW + v];
        vreal x = __builtin_convertvector(count, vreal);
        *state = sk_select(is_eligible, net.counts[i].read ? x : *state + x, *state);
    }
    vfloat32_half unused = *sk_float32_half(net, memory, v, SK_FLOAT32_LEFT);
    return sk_select(is_eligible, __builtin_convertvector(unused, vreal), left);
}

SK_INLINE vfloat32 *sk_float32_sums(sk_float32_network net, vfloat32 *fields)
{
    return fields + SK_FLOAT32_FIXED + net.count_count + net.term_count;
}

/* Finds the running sums of the rates, and the minimum rate that is not 0. */
SK_INLINE void sk_float32_add_rates(sk_float32_network net, vfloat32 *fields, vfloat32 *rates)
{
    vfloat32 minimum = sk_float32_splat(SK_INFINITY), sum = sk_float32_splat(-0.0);
    net.rates((vint32 *)fields + SK_FLOAT32_FIXED, fields + SK_FLOAT32_FIXED + net.count_count,
              rates);
    SK_UNROLLED
    for (int j = 0; j < net.reaction_count; j++) {
        /* One less in its bits turns a 0, and only that, into a NaN. */
        minimum = sk_float32_min((vfloat32)((vuint32)rates[j] - 1), minimum);
        sk_float32_sums(net, fields)[j] = sum += rates[j];
    }
    fields[SK_FLOAT32_MIN_RATE] = minimum;
}

/* Advances the time, and turns the selector into a position among the sums, or past them all. A
 * lane that must stop keeps its time. Returns whether any lane has an event. */
SK_INLINE bool sk_float32_wait(sk_float32_network net, vfloat32 *fields, double per_step)
{
    vfloat32 total = sk_float32_sums(net, fields)[net.reaction_count - 1],
             left = fields[SK_FLOAT32_LEFT];
    vint32 is_accurate =
        (fields[SK_FLOAT32_MIN_RATE] * SK_FLOAT32_MAX_RATE_RATIO > total + (float)per_step) &
        (total < (float)(SK_FLOAT32_MAX_EVENTS * per_step));
    vfloat32 later = left - fields[SK_FLOAT32_WAIT] / total;
    vint32 continuing = (later > 0) & is_accurate;
    fields[SK_FLOAT32_LEFT] =
        (vfloat32)((continuing & (vint32)later) | (~is_accurate & (vint32)left));
    fields[SK_FLOAT32_SELECTOR] =
        (vfloat32)((vint32)(fields[SK_FLOAT32_SELECTOR] * total) | (~continuing & INT32_MAX));
    return sk_float32_any(continuing);
}

/* Floats that are not negative are in the order of their bits, and a true comparison is -1. */
SK_INLINE void sk_float32_fire(sk_float32_network net, vfloat32 *fields)
{
    vint32 *restrict counts = (vint32 *)fields + SK_FLOAT32_FIXED;
    const vint32 *restrict sums = (vint32 *)sk_float32_sums(net, fields);
    vint32 position = (vint32)fields[SK_FLOAT32_SELECTOR] & INT32_MAX;
    SK_UNROLLED
    for (int i = 0; i < net.change_count; i++) {
        sk_float32_change change = net.changes[i];
        vint32 fires = position < sums[change.reaction];
        if (change.reaction > 0)
            fires -= position < sums[change.reaction - 1];
        counts[change.count] -= fires * change.delta;
    }
}

/* Takes rows of scratch memory, and returns whether any particle has time left. `memory` holds
 * SK_FLOAT32_VECTORS * SK_FLOAT32_WIDTH, and `rates` one for each reaction. */
SK_INLINE bool sk_float32_events(sk_float32_network net, sk_call *call, vreal *states,
                                 const vreal *terms, vreal *left, vfloat32 *memory, vfloat32 *rates)
{
    const int vectors = (call->count + SK_LANES - 1) / SK_LANES;
    for (int v = 0; v < vectors; v++)
        sk_float32_load(net, memory, v, states, terms, left[v]);
    for (int field = 0; vectors % 2 && field < SK_FLOAT32_WIDTH(net); field++)
        *sk_float32_half(net, memory, vectors, field) = (vfloat32_half){0};

    vfloat32 *active[SK_FLOAT32_VECTORS];
    int active_count = (vectors + 1) / 2;
    for (int k = 0; k < active_count; k++)
        active[k] = memory + k * SK_FLOAT32_WIDTH(net);
    const double per_step = 1 / call->dt;
    sk_rng rng = *(sk_rng *)call->rng;
    long rounds = 0, events = vectors;
    for (int retained; active_count; active_count = retained, rounds++) {
        /* Short passes let the processor overlap one vector's work with the next's. */
        for (int k = 0; k < active_count; k++) {
            active[k][SK_FLOAT32_WAIT] = sk_float32_uniform(&rng);
            active[k][SK_FLOAT32_SELECTOR] = sk_float32_uniform(&rng);
        }
        for (int k = 0; k < active_count; k++)
            active[k][SK_FLOAT32_WAIT] = sk_float32_exponential(active[k][SK_FLOAT32_WAIT]);
        for (int k = 0; k < active_count; k++)
            sk_float32_add_rates(net, active[k], rates);
        retained = 0;
        for (int k = 0; k < active_count; k++) {
            vfloat32 *fields = active[retained] = active[k];
            retained += sk_float32_wait(net, fields, per_step);
        }
        for (int k = 0; k < retained; k++)
            sk_float32_fire(net, active[k]);
        events += active_count;
    }
    *(sk_rng *)call->rng = rng;
    call->events += rounds;
    call->cost += events * net.cost;

    bool unfinished = call->events > SK_EVENT_LIMIT;
    for (int v = 0; v < vectors; v++) {
        left[v] = sk_float32_store(net, memory, v, states, left[v]);
        unfinished |= sk_any(sk_gt(left[v], sk_splat(0)));
    }
    return unfinished;
}
