/* Posteriors with known answers: priors from model text, and a likelihood in C with noise added. */
#pragma once

#include "filter/selection.h"
#include "fixture.h"
#include "infer/sampler.h"
#include "likelihood/threaded.h"
#include "report/run_warnings.h"

typedef struct {
    const char *priors;
    double (*loglik)(const double *values);
    /* The sd of normal noise with 32 particles; NULL for none. Its variance falls as 1 / particles,
     * unless it is `incurable`. */
    double (*noise)(const double *values);
    bool has_constant_noise;
    bool (*is_unknown)(const double *values); /* as if a solver's limit were reached; or NULL */
    size_t particles;                         /* 0 to tune */
    const double *fixed;
    size_t threads;
    bool is_cheap;         /* an estimate costs 500, and not 2,000 for each particle */
    size_t failure_period; /* a batch is interrupted after so many, then one more, and so on */
} synthetic_target_spec;

typedef struct {
    synthetic_target_spec spec;
    ir_model *model;
    ssm *ssm;
    prior *prior;
    pool *threads;
    threaded_evaluator *batch;
    size_t batches;
    target target;
} synthetic_target;

synthetic_target *synthetic_target_new(synthetic_target_spec spec);
void synthetic_target_free(synthetic_target *t);

/* Four chains, to an ESS of 1,000. */
sampler_options synthetic_target_options(uint64_t seed);

/* A digest of all the draws that were handed out and not discarded. */
typedef struct {
    uint64_t chains[8];
    size_t iterations, discards;
} digest;

void digest_add(digest *d, const sampler_slice *slice, size_t chains);

/* Runs to the end. `draws` may be NULL. The report is made from the draws as stored, and
 * free_report frees it. */
sampler_report synthetic_target_fit(const target *t, sampler_options options, digest *draws);

void free_report(sampler_report *report);

/* The caller frees the bytes. */
text save_sampler(const sampler *s);

/* Asserts that the report has the fault, and that its description has the words. */
void assert_fault(const sampler_report *report, run_fault fault, const char *words);

/* The mean to four standard errors, and the sd to what that ESS allows. */
#define assert_moments(summary, expected_mean, expected_sd)                                        \
    do {                                                                                           \
        assert_near((summary).mean, expected_mean, 4 * (summary).mcse);                            \
        assert_near((summary).sd / (expected_sd), 1, 5 / sqrt((summary).ess_tail));                \
    } while (0)

double flat(const double *values);
double standard_normal(const double *values); /* in the first value */
double unit_noise(const double *values);

/* A real model as a target, with every parameter free. */
typedef struct {
    prior *prior;
    threaded_evaluator *batch;
    target target;
} model_target;

model_target model_target_open(ssm *model, skua_filter kind);
void model_target_close(model_target *f);
