/* Everything about one filter. Each filter's own file defines one, and filter/table.c lists them.
 */
#pragma once

#include "filter/core/model.h"
#include "filter/core/traits.h"
#include "likelihood/likelihood.h"

typedef struct {
    filter_traits traits;
    program_variant variant; /* the kernel that it compiles */

    /* Both take a program of that variant, and return a NULL reason if they find nothing. Either
     * may be NULL. A caveat is why a filter that applies is still not selected automatically. */
    unsupported_reason (*find_unsupported)(const program *p);
    unsupported_reason (*find_caveat)(const program *p);
    const char *supported_reason;
    const char *caveat_risk; /* completes "as ..." */

    /* The rest are called only once the kernel is loaded. The caller allocates the workspace. */
    size_t workspace_size;
    size_t (*get_bytes)(const ssm *s, size_t particles);
    void (*init)(void *workspace, const ssm *s);
    /* `estimate` is zeroed, and the arrays of `details`, which may be NULL, hold NaN. */
    bool (*run)(void *workspace, const likelihood_request *request, likelihood_estimate *estimate,
                const filter_details *details, skua_error *err);
    void (*release)(void *workspace);
} filter_definition;
