#include "base/memory_limit.h"

#include <math.h>

#include "base/system.h"

/* Reading the limit takes longer than a small filter does. */
static const double MIN_CHECKED_BYTES = 16e6;

bool memory_check(double bytes, const char *subject, const char *advice, skua_error *err)
{
    double limit = bytes < MIN_CHECKED_BYTES ? INFINITY : system_get_memory_limit();
    return bytes <= limit ||
           error_set(err, SKUA_ERR_MEMORY,
                     "%s would need %.3g GB of memory, and the limit here is %.3g GB; %s", subject,
                     bytes / 1e9, limit / 1e9, advice);
}
