/* A problem as process 0 sends it to its workers. */
#pragma once

#include "api/inputs.h"
#include "api/options.h"

void problem_message_encode(text *message, const inputs *in, const options *o);
MUST_CHECK bool problem_message_decode(const char *message, size_t size, inputs *in, options *o,
                                       skua_error *err);
