/* Partial non-centring (Papaspiliopoulos, Roberts and Sköld 2007; Kleppe 2019).
 *
 * A random effect is location + scale * z, where z has a fixed prior. Weak data make a funnel of
 * the effect against the scale, and strong data make one of z. If the likelihood acts like one
 * normal observation of the effect, the `local` coordinate here has the same conditional
 * distribution at every location and scale, so neither funnel remains. */
#pragma once

#include <math.h>
#include <stddef.h>

#include "target/standardization.h"

/* A zeroed one makes the local coordinate the effect itself. An infinite sd makes it z. */
typedef struct {
    double value, sd;
} pseudo_observation;

/* local = slope * z + intercept */
typedef struct {
    double slope, intercept;
} affine_map;

static inline affine_map get_local_map(pseudo_observation observed, standardization effect)
{
    if (isinf(observed.sd))
        return (affine_map){1, 0};
    double slope = hypot(effect.scale, observed.sd);
    return (affine_map){slope, effect.scale / slope * (effect.location - observed.value)};
}

/* One effect at one point of a weighted sample. */
typedef struct {
    standardization effect;
    double z, weight;
} effect_sample;

/* By maximum likelihood. The weights sum to 1. */
pseudo_observation fit_pseudo_observation(const effect_sample *samples, size_t count);
