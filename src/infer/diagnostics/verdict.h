/* Whether a run can be trusted. The report layer puts it into words. */
#pragma once

#include "infer/diagnostics/convergence.h"

/* In the order in which they are shown. */
typedef enum {
    FAULT_INEXACT,
    FAULT_UNFINISHED,
    FAULT_INFEASIBLE,
    FAULT_STUCK,
    FAULT_MODES,
    FAULT_RHAT,
    FAULT_LOW_ESS, /* in a run of fixed length */
    FAULT_ITERATION_LIMIT,
    FAULT_MISSED_MASS,
    FAULT_VALIDATION,
    FAULT_UNKNOWN_WEIGHT,
    FAULT_LOST_WEIGHT,
    FAULT_CHANGED_LIKELIHOOD,
    FAULT_RESTARTED,
    RUN_FAULT_COUNT
} run_fault;

typedef enum { SEVERITY_NONE, SEVERITY_WARNING, SEVERITY_UNTRUSTED } fault_severity;

typedef struct {
    const draw_set *draws; /* borrowed */
    fault_severity faults[RUN_FAULT_COUNT];
    bool trusted;   /* no fault is SEVERITY_UNTRUSTED */
    bool converged; /* it is trusted, and meets the ESS and R-hat goals */
    bool exact;     /* the likelihood was not refreshed */
    convergence worst;
    sampler_summary *summaries; /* one for each value; NaN where there is too little */

    filter_settings settings;
    double loglik_sd;           /* 0 without noise; NaN before it is measured */
    const double *loglik_sd_at; /* values, at the posterior's centre */
    const double *noise;        /* the logliks there, from which loglik_sd comes */
    size_t noise_count;
    double acceptance, independent_fraction;
    double lost_weight, unknown_weight; /* means over the draws */
    size_t iterations, warmup;
    size_t thinning; /* quantiles and R-hat use one draw in this many */
} sampler_report;

/* Works at any time, and is valid until the draws change. A run that is not finished is not
 * trusted. */
MUST_CHECK bool sampler_report_make(const draw_set *d, sampler_report *report, skua_error *err);
void sampler_report_free(sampler_report *report);
