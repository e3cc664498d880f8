/* The draws and the sampler's state, with how far the chain files had got. */
#pragma once

#include "store/chains.h"

/* Replaces the checkpoint whole, or leaves the one before. */
MUST_CHECK bool checkpoint_write(const store *s, const sampler *state,
                                 const chain_file_offsets *marks, skua_error *err);

/* Both read any format, given the fit's target and options. A checkpoint that is corrupt, or in a
 * newer format, is an error and stays as it is. */
MUST_CHECK bool checkpoint_restore_sampler(const store *s, const target *t,
                                           const sampler_options *options, sampler *state,
                                           chain_file_offsets *marks, skua_error *err);
MUST_CHECK draw_set *checkpoint_load_draws(const store *s, const target *t,
                                           const sampler_options *options, skua_error *err);

/* Sets `index` to that of the estimator that made the draws, among `names`, which ends with NULL.
 * Only the target's prior is used. */
MUST_CHECK bool checkpoint_read_estimator(const store *s, const target *t,
                                          const sampler_options *options, const char *const *names,
                                          unsigned *index, skua_error *err);
