/* The few lanes of a block that a sampler's first pass left undecided. */
#pragma once

#include "runtime/core/vector.h"

typedef struct {
    int count;
    uint8_t vector[SK_BLOCK / SK_LANES + 1], bits[SK_BLOCK / SK_LANES + 1];
} sk_lane_set;

/* Has no branch, which would be mispredicted just when a lane is added. */
SK_INLINE void sk_lanes_add(sk_lane_set *set, int v, vmask mask)
{
    int count = set->count;
    set->vector[count] = (uint8_t)v;
    set->bits[count] = (uint8_t)sk_mask_bits(mask);
    set->count = count + sk_any(mask);
}

/* Removes a lane from a set that has one, and returns its index in the block. */
SK_INLINE int sk_lanes_take(sk_lane_set *set)
{
    int last = set->count - 1;
    unsigned bits = set->bits[last], rest = bits & (bits - 1);
    set->bits[last] = (uint8_t)rest;
    set->count = last + (rest != 0);
    return set->vector[last] * SK_LANES + __builtin_ctz(bits);
}

#define SK_AT_INDEX(lane, array) (array)[index[lane]]
/* The vector of array[index[0]], array[index[1]], ... */
SK_INLINE vreal sk_pack(const double *array, const int32_t *index)
{
    return (vreal){SK_EACH_LANE(SK_AT_INDEX, array)};
}
