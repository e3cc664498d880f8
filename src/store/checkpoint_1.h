/* Converts the checkpoint of skua 0.1.0, in memory, to format 2. */
#pragma once

#include "infer/sampler.h"

/* `bytes` is the file without its final hash. */
bool is_checkpoint_1(const text *bytes);

/* Appends the map of format 2: the draws and the frozen kernel, and no warm-up. Changes `bytes`.
 * False if the bytes do not match the prior and the options. */
bool convert_checkpoint_1(text *bytes, const prior *p, const sampler_options *options,
                          text *output);
