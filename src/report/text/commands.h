/* What the commands print for people. Each function appends text that it makes from the command's
 * JSON document. */
#pragma once

#include <jansson.h>

#include "plan/plan.h"
#include "target/prior.h"

/* `p` is NULL without data. */
void describe_check(const ir_model *model, const plan *p, json_t *check, text *out);
void describe_loglik(const ir_model *model, const plan *p, const json_t *loglik, text *out);

/* `target_sd` is 0 unless it was requested. */
void describe_tuning(const json_t *tuning, double target_sd, text *out);
void describe_grid(const prior *p, json_t *grid, text *out);
void describe_summary(const json_t *summary, text *out);
void describe_predictive_checks(const json_t *checks, size_t replicate_count, text *out);

/* The checks of several fits side by side. Appends nothing if there are none. */
void describe_compared_checks(const json_t *fits, text *out);

/* Appends "b = 0.62, sigma = 0.27" for an object of numbers, truncated if there are many. */
void describe_point(json_t *point, text *out);
