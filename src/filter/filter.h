/* Runs any of the filters. */
#pragma once

#include "filter/core/traits.h"
#include "filter/ssm.h"

typedef struct filter filter;

enum { FILTER_MAX_PARTICLES = 1000000000 };

/* The kinds other than SKUA_FILTER_AUTO, as a half-open range. */
enum { FILTER_KIND_BEGIN = SKUA_FILTER_AUTO + 1, FILTER_KIND_END = SKUA_FILTER_DETERMINISTIC + 1 };

/* `kind` is not SKUA_FILTER_AUTO. */
const filter_traits *filter_get_traits(skua_filter kind);

/* A workspace for one thread. It grows to fit each request. */
MUST_CHECK filter *filter_new(const ssm *s, skua_error *err);
void filter_free(filter *f); /* accepts NULL */

/* `details` may be NULL. An estimate of 0 is not a failure. */
MUST_CHECK bool filter_run(filter *f, const likelihood_request *request,
                           likelihood_estimate *estimate, const filter_details *details,
                           skua_error *err);

/* The memory that one workspace needs; 0 if the filter's kernel is not loaded. */
size_t filter_get_bytes(const ssm *s, const filter_settings *settings);
