/* Points with their prior density and likelihood estimate. Chains and tempered particles are both
 * populations. */
#pragma once

#include <string.h>

#include "base/arena.h"
#include "base/serializer.h"
#include "target/prior.h"

typedef struct {
    prior_density prior;
    double loglik; /* NaN until it is estimated */
    double lost_weight, unknown_weight;
    sk_key key;           /* of the estimate */
    double coordinates[]; /* and then the values */
} evaluated_point;

typedef struct {
    const prior *prior;
    char *bytes;
    size_t stride, dimension, count, capacity;
} population;

/* It starts empty. Here and in the layers above, whoever passes an arena checks it afterwards. */
population population_new(const prior *p, size_t capacity, arena *memory);
size_t population_get_stride(const prior *p);

static inline evaluated_point *get_member(const population *p, size_t index)
{
    return (evaluated_point *)(void *)(p->bytes + index * p->stride);
}

static inline double *get_member_values(const population *p, size_t index)
{
    return get_member(p, index)->coordinates + p->dimension;
}

static inline void copy_member(const population *to, size_t to_index, const population *from,
                               size_t from_index)
{
    memmove(get_member(to, to_index), get_member(from, from_index), to->stride);
}

/* Ignores the member if `to` is full. */
void population_append(population *to, const population *from, size_t from_index);
void population_copy(population *to, const population *from);

/* Fills a member's prior density and values from its coordinates. */
void population_evaluate_prior(const population *p, size_t index);

/* The member with the highest estimated posterior density. The population is not empty. */
size_t population_find_best(const population *p);

static inline double get_log_prior(const evaluated_point *point)
{
    return point->prior.declared + point->prior.jacobian;
}

/* The estimated log posterior density of the point, but for the evidence. */
static inline double get_log_target(const evaluated_point *point)
{
    return get_log_prior(point) + point->loglik;
}

/* Derived values are not stored, but computed again from the parameters. */
void population_serialize(population *p, const char *name, serializer *s);
