/* Criteria for comparing models, each from new likelihood estimates. */
#pragma once

#include "analysis/posterior.h"

/* With D = -2 log p(y | theta): p_d = mean(D) - D(mean), and dic = D(mean) + 2 p_d. The mean is on
 * the parameters' declared scale. If the data are impossible there, dic and p_d are NaN. */
typedef struct {
    double dic, dic_se, p_d, p_d_se;
    double bias;      /* of D, from the filter's noise; its leading term has been removed */
    size_t particles; /* in each filter; 0 without noise */
} deviance_estimate;

#define DEVIANCE_MAX_BIAS 0.2

typedef struct {
    double log_evidence, se, pareto_k;
    size_t draws, particles;
} evidence_estimate;

#define EVIDENCE_MAX_PARETO_K 0.7

typedef struct {
    deviance_estimate deviance;
    evidence_estimate evidence;
} criteria;

MUST_CHECK bool criteria_estimate(const posterior *p, criteria *c, skua_error *err);
