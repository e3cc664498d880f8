#include "target/pseudo_observation.h"

/* The sd is sought on a grid of powers of 2 around the typical scale, and then by bisection. */
enum { MIN_OCTAVE = -16, MAX_OCTAVE = 4, OCTAVE_STEP = 4, REFINEMENT_COUNT = 3 };

/* The local coordinate is u - value * v. Sets the value by least squares, and returns the mean log
 * density of a normal local coordinate with mean 0, but for a constant. */
static double fit_value(const effect_sample *samples, size_t count, pseudo_observation *observed)
{
    double uu = 0, uv = 0, vv = 0, log_slope = 0;
    for (const effect_sample *s = samples; s < samples + count; s++) {
        affine_map map = get_local_map(*observed, s->effect);
        double u = map.slope * s->z + map.intercept, v = s->effect.scale / map.slope;
        uu += s->weight * u * u;
        uv += s->weight * u * v;
        vv += s->weight * v * v;
        log_slope += s->weight * log(map.slope);
    }
    if (isinf(observed->sd))
        return -0.5 * log(uu);
    observed->value += uv / vv;
    return log_slope - 0.5 * log(uu - uv * uv / vv);
}

pseudo_observation fit_pseudo_observation(const effect_sample *samples, size_t count)
{
    double log_scale = 0, mean_effect = 0;
    for (const effect_sample *s = samples; s < samples + count; s++) {
        log_scale += s->weight * log(s->effect.scale);
        mean_effect += s->weight * (s->effect.location + s->effect.scale * s->z);
    }
    pseudo_observation best = {0, INFINITY};
    double best_score = fit_value(samples, count, &best);
    double first = MIN_OCTAVE, last = MAX_OCTAVE, step = OCTAVE_STEP, best_octave = MAX_OCTAVE;
    for (int level = 0; level <= REFINEMENT_COUNT; level++) {
        for (int i = 0; first + i * step <= last; i++) {
            pseudo_observation candidate = {mean_effect, exp(log_scale) * exp2(first + i * step)};
            double score = fit_value(samples, count, &candidate);
            if (score > best_score && isfinite(score)) {
                best = candidate;
                best_score = score;
                best_octave = first + i * step;
            }
        }
        step = ldexp(OCTAVE_STEP, -level);
        first = best_octave - step / 2;
        last = best_octave + step / 2;
    }
    return best;
}
