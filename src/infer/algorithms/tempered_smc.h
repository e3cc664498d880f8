/* Takes a population from the prior to the posterior by raising the inverse temperature of the
 * likelihood: a sequential Monte Carlo sampler (Del Moral, Doucet and Jasra 2006). */
#pragma once

#include "infer/moves/differential.h"
#include "infer/moves/metropolis.h"

enum { SMC_MAX_MEMBERS = 2048 };

typedef struct {
    population members;
    independence_move independence;
    differential_move differential;
    weighted_sample scratch;
    double inverse_temperature;
    double log_evidence; /* at that temperature */
    size_t draw_count, temperature_count;
    /* At this temperature. */
    size_t sweep_count;
    double renewed_fraction; /* roughly, of the members that the sweeps have made independent */
    double acceptance;       /* of moves that go far */
    double independence_acceptance;
} tempered_smc;

/* Free it even on failure. */
MUST_CHECK bool smc_init(tempered_smc *s, const prior *p, arena *memory, skua_error *err);
void smc_free(tempered_smc *s);
void smc_clear(tempered_smc *s);

/* Draws `count` more points from the prior, with the parameters in `given` (or NULL) held, and adds
 * those whose estimate is not 0. Afterwards the trials hold all that were drawn. */
MUST_CHECK bool smc_draw_from_prior(tempered_smc *s, point_evaluator *e, const double *given,
                                    size_t count, filter_settings settings, rng *r,
                                    skua_error *err);

/* Copies the members until there are `count`, for sweeps to spread them. */
void smc_replicate_members(tempered_smc *s, size_t count);

/* Fits the proposals to the members, raises the inverse temperature as far as they can follow, and
 * resamples `count` of them. Overwrites the trials. */
MUST_CHECK bool smc_raise_temperature(tempered_smc *s, const point_evaluator *e, size_t count,
                                      skua_error *err);

/* One Metropolis-Hastings move for each member. */
MUST_CHECK bool smc_sweep(tempered_smc *s, point_evaluator *e, filter_settings settings, sk_key key,
                          metropolis_round *round, skua_error *err);
bool smc_has_mixed(const tempered_smc *s);

/* Replaces the sample with the members, weighted by what they are worth in independent points. */
void smc_get_sample(const tempered_smc *s, weighted_sample *sample);

void smc_serialize(tempered_smc *s, serializer *output);
