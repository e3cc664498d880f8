/* The prior of the free parameters, and the unconstrained coordinates that samplers move in.
 *
 * A `point` has one coordinate for each free parameter, in slot order: the value itself, the log of
 * its distance from its one bound, or the logit of its position between two. `values` are a
 * model's: the parameters, fixed ones too, then what is derived from them. Bounds, truncation
 * constants and Jacobians follow the parameters that they depend on. Threads may share a prior. */
#pragma once

#include "filter/ssm.h"
#include "numeric/rng.h"
#include "target/pseudo_observation.h"

typedef struct prior prior;

enum { PRIOR_MAX_PARAMS = 4096 };

/* `fixed` has a value for each parameter, NaN where it is free, or is NULL. Borrows the model. */
MUST_CHECK prior *prior_new(const ssm *model, const double *fixed, skua_error *err);

/* The same prior in coordinates for sampling. Where a parameter's prior reads another parameter,
 * its coordinate is standardized by that prior, and so keeps its precision at any scale. */
MUST_CHECK prior *prior_new_noncentered(const prior *centered, skua_error *err);
void prior_free(prior *p); /* accepts NULL */

size_t prior_dimension(const prior *p); /* the number of free parameters; may be 0 */
size_t prior_param_count(const prior *p);
size_t prior_value_count(const prior *p);
size_t prior_slot(const prior *p, size_t coordinate);
const char *prior_name(const prior *p, size_t slot);
/* A parameter, or a derived value that is not part of an array. */
bool prior_is_reported(const prior *p, size_t slot);

/* These are false but for a non-centred prior. An effect is location + scale * its coordinate,
 * either by its prior or as the model uses it. */
bool prior_is_multimodal(const prior *p, size_t coordinate);
bool prior_is_standardized(const prior *p, size_t coordinate); /* by its prior */
bool prior_is_effect(const prior *p, size_t coordinate);
bool prior_has_effects(const prior *p);

/* The normalised log density of a point is the sum of the two. Outside the support, where a value
 * rounds onto its bound, and where a prior's arguments are invalid, `declared` is -inf. */
typedef struct {
    double declared; /* of the free parameters on their own scale */
    double jacobian;
} prior_density;

/* Each fills `values`, and all but the first fill `point` unless it is NULL. */
prior_density prior_at_point(const prior *p, const double *point, double *values);
/* `params` has a value for each parameter, and may be `values`. Fixed ones are ignored, and NaN
 * stands for the prior's median. */
prior_density prior_at_params(const prior *p, const double *params, double *point, double *values);
/* Each free parameter at a quantile of its prior given those before it. */
prior_density prior_at_quantiles(const prior *p, const double *probabilities, double *point,
                                 double *values);
/* Draws each free parameter for which `given` (as `params` above, or NULL) has NaN. */
prior_density prior_draw(const prior *p, rng *r, const double *given, double *point,
                         double *values);
/* From local coordinates, which differ from a point's in the effects. `observations` has an entry
 * for each coordinate. `local` may be `point`. */
prior_density prior_at_local(const prior *p, const pseudo_observation *observations,
                             const double *local, double *point, double *values);

/* Fills effects[coordinate] for each effect at the point. Overwrites `values`. */
void prior_find_effects(const prior *p, const double *point, standardization *effects,
                        double *values);

/* Appends why the density is 0 at `values`, naming the first parameter at fault. */
void prior_explain(const prior *p, const double *values, text *reason);

/* Quantiles of each parameter's marginal prior, as param_count x count. Exact where its prior
 * reads no free parameter, and otherwise from a fixed set of draws. */
MUST_CHECK bool prior_marginal_quantiles(const prior *p, const double *probabilities, size_t count,
                                         double *quantiles, skua_error *err);
