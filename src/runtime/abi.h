/* What the library and a kernel share. Nothing here depends on the vector width. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "runtime/core/key.h"
#include "runtime/declare.h"

enum {
    SK_FAULT_VALUES = 5,
    SK_COST_UNITS = 16,       /* to a nanosecond, roughly */
    SK_EVENT_LIMIT = 10000000 /* per particle and gap */
};

/* Check ids that belong to the ODE solver and to no check in the model. */
enum { SK_CHECK_ODE_DIVERGED = -1, SK_CHECK_ODE_LIMIT = -2 };

typedef struct {
    int check_id; /* which check failed, from 1; 0 if none has; or an SK_CHECK_* */
    double time;
    double value[SK_FAULT_VALUES];
} sk_fault;

/* One call on one block of particles. Per-particle arrays are 64-byte aligned, and hold each
 * variable in a run of `stride` doubles. */
typedef struct {
    _Alignas(64) double *values; /* threads must not share a cache line */
    double *hoisted;             /* terms in the parameters alone */
    double *row_terms;           /* terms in this row's data alone */
    const double *covariates, *observed;
    double time, dt;
    bool covariate_missing; /* at this row, where only missing cells would need it */
    bool at_means;          /* draws whose noise is not supplied give their means */

    int count;
    size_t stride;
    double *state, *input, *output, *log_weight;
    void *rng, *scratch;

    uint8_t *failed; /* a bit for each particle */
    bool any_failed, bad_index;
    sk_fault fault; /* the first, or the bad index */
    long events;    /* in this gap */
    long cost;
    const atomic_bool *cancel;

    sk_parameter_callback *get_parameter;
    void *parameter_context;
    double *log_priors;

    /* A bit for each failed particle that reached a limit of skua's, so that its weight is unknown
     * rather than 0, and the first such fault. */
    uint8_t *over_limit;
    sk_fault limit_fault;
} sk_call;

typedef void sk_function(sk_call *call);

typedef enum {
    SK_DECLARE,    /* the values and their log priors */
    SK_INITIAL,    /* the states, which start as zeros */
    SK_STEP,       /* a Gaussian kernel takes its standard normals from `input` */
    SK_OBSERVE,    /* adds to the log weights */
    SK_GENERATE,   /* outputs a draw of each column */
    SK_MOMENTS,    /* outputs the columns' means, their sds, and whether each is logged */
    SK_DERIVATIVE, /* outputs the states' rates of change; `input` is the states before the step */
    SK_FUNCTION_COUNT
} sk_function_id;

typedef struct {
    double max, sum, sum_squares;
} sk_weight_totals;

/* A quadratic in some of the states: gradient' d - d' curvature d / 2, for d = states - centre. */
typedef struct {
    size_t states;
    const size_t *slots;
    const double *centre, *gradient, *curvature;
} sk_quadratic;

/* A normal distribution for a step's noise, given the states. Its mean is mean + gain (states -
 * centre), and its precision is L L', for the lower triangular `cholesky_factor` L. */
typedef struct {
    size_t states, noises;
    const size_t *slots;
    const double *centre, *mean, *gain, *cholesky_factor;
    double determinant;      /* of `cholesky_factor` */
    double untwisted_weight; /* the probability of a standard normal instead, which bounds the
                                weights */
} sk_twist;

/* A kernel's one exported symbol. Functions that its variant lacks are NULL. */
typedef struct {
    sk_function *function[SK_FUNCTION_COUNT];
    sk_function *hoist;    /* fills `hoisted` */
    sk_function *tabulate; /* fills `row_terms` */
    size_t hoisted_count, row_term_count, scratch_bytes;

    int lanes, block;
    size_t rng_bytes;
    void (*seed)(void *rng, sk_key key, uint64_t stream);
    double (*uniform)(void *rng);
    void (*normals)(void *rng, double *out, size_t count);
    sk_weight_totals (*weigh)(const double *log_weight, double *weight, size_t count);
    void (*resample)(int scheme, void *rng, const double *weight, double sum, size_t count,
                     int32_t *ancestor, double *scratch);
    void (*gather)(double *to, const double *from, const int32_t *ancestor, size_t count);

    /* In a Gaussian kernel. `twist` fills `input` and corrects the log weights, and needs as many
     * rows of `output`. `compute_log_twist` writes the quadratic's value, held within +-`bound`. */
    void (*twist)(sk_call *call, const sk_twist *twist);
    void (*compute_log_twist)(const sk_call *call, const sk_quadratic *quadratic, double bound,
                              double *out);
} sk_kernel;
