/* All that an algorithm knows of a likelihood: how to ask for it, and its estimators' traits. */
#pragma once

#include "base/serializer.h"
#include "likelihood/likelihood.h"

/* Fills estimates[i] from requests[i] alone, so that how a batch is divided changes nothing.
 * Threads, MPI and a caller's own estimator each implement it. */
typedef struct {
    void *context;
    bool (*evaluate)(void *context, size_t count, const likelihood_request *requests,
                     likelihood_estimate *estimates, skua_error *err);
} likelihood_evaluator;

typedef struct {
    const char *name; /* under which a fit stores it */
    /* For requests. An algorithm changes only `particles`, which here is the initial count. */
    filter_settings settings;
    bool is_exact;         /* it has no noise, and no particles */
    bool needs_validation; /* it can be too low with little noise to show it */
} estimator;

enum { MAX_ESTIMATORS = 2 };

typedef struct {
    /* Warm-up starts with the first. Each is the reference that validates the other. */
    estimator items[MAX_ESTIMATORS];
    size_t count;
    bool may_switch;        /* to the second, if it is more efficient */
    bool may_fall_back;     /* to the second, if the first fails its validation */
    size_t fixed_particles; /* 0 to tune the count */
    size_t max_particles;   /* that memory allows; at least `fixed_particles` */
    double target_sd;       /* above 0: tune to this sd of the log-likelihood, not to efficiency */
} estimator_set;

static inline const estimator *get_reference_estimator(const estimator_set *set, size_t index)
{
    return &set->items[(index + 1) % set->count];
}

/* The settings with that many particles, or as many as memory allows. */
static inline filter_settings get_estimator_settings(const estimator_set *set, const estimator *e,
                                                     size_t particles)
{
    filter_settings settings = e->settings;
    settings.particles = particles < set->max_particles ? particles : set->max_particles;
    return settings;
}

/* Stores an index into the set by the estimator's name. */
static inline void serialize_estimator(serializer *s, const estimator_set *set, size_t *index)
{
    const char *names[MAX_ESTIMATORS + 1] = {0};
    for (size_t i = 0; i < set->count; i++)
        names[i] = set->items[i].name;
    unsigned choice = (unsigned)*index;
    serialize_choice(s, "estimator", names, &choice);
    *index = choice;
}
