/* Rejects an allocation that would exceed the memory limit, before it is attempted. */
#pragma once

#include "base/error.h"

/* Fails with "SUBJECT would need 12 GB ...; ADVICE". */
MUST_CHECK bool memory_check(double bytes, const char *subject, const char *advice,
                             skua_error *err);
