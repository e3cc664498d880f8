/* R-hat and the effective sample size of chains that are already split and transformed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Estimates of the variance: within chains, and with their disagreement added. */
typedef struct {
    double within, pooled;
} chain_variances;

/* `squares` sums every draw's squared distance from its own chain's mean. */
chain_variances ess_compute_variances(const double *means, size_t chains, size_t length,
                                      double squares);
double ess_compute_rhat(chain_variances v);

/* Takes the chains end to end in x, and centres each in place. Both results are NaN for equal
 * values or too few. False when memory runs out. */
bool ess_estimate(double *x, size_t chains, size_t length, double *ess, double *rhat);
