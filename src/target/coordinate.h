/* A parameter's unbounded coordinate: the log of its distance from one bound, or the logit of its
 * position between two.
 *
 * A prior such as beta(0.01, 0.01) has much of its mass nearer to a bound than any double. The
 * coordinate still tells such points apart, and the value is then the last double inside. */
#pragma once

#include "numeric/rng.h"
#include "runtime/declare.h"

double coordinate_of_value(const sk_prior *prior, double x);

/* Adds to `log_jacobian` what turns the prior's density at the value into the coordinate's. */
double coordinate_to_value(const sk_prior *prior, double u, double *log_jacobian);

double coordinate_draw(const sk_prior *prior, rng *r);
