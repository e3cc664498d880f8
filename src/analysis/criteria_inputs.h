/* A density close to the posterior's: a control variate for DIC, a proposal for the evidence. */
#pragma once

#include "analysis/criteria.h"
#include "target/approximation.h"

typedef struct {
    prior *prior;          /* non-centred */
    approximation *fitted; /* NULL if no parameter is free */
    /* By draw: the log-likelihood, up to a constant, if the approximation were the posterior. */
    double *implied_loglik;
} criteria_inputs;

MUST_CHECK bool deviance_estimate_from(const posterior *p, const criteria_inputs *a,
                                       deviance_estimate *result, skua_error *err);
MUST_CHECK bool evidence_estimate_from(const posterior *p, const criteria_inputs *a,
                                       evidence_estimate *result, skua_error *err);
