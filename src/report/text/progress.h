/* A run in words: its progress, and the state of a warm-up that has produced no draws. */
#pragma once

#include <jansson.h>

#include "filter/row_blame.h"
#include "infer/sampler.h"

const char *get_stage_name(const sampler_progress *progress);

/* `target_ess` is 0 for a run of fixed length. */
void describe_sampler_progress(const sampler_progress *progress, double target_ess, text *out);
void describe_tuning_progress(size_t filter_count, size_t particles, text *out);

/* `point` is the best point's free parameters. */
void describe_best_point(const draw_set *draws, json_t *point, text *out);

/* `blame` is from filters with that many `particles` at the best point. */
void describe_warmup_noise(const draw_set *draws, const ssm *model, const row_blame *blame,
                           size_t particles, text *out);
