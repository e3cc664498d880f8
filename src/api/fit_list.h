/* Several fits, open at once. */
#pragma once

#include "api/fit.h"

typedef struct {
    const char *const *directories;
    size_t count;
    fit *fits;
} fit_list;

/* Fills `fits`. Free the list even on failure. */
MUST_CHECK bool fit_list_open(skua_job *job, fit_list *list, skua_error *err);
void fit_list_free(fit_list *list);

/* Fails, saying where, unless every fit is to the same observations. */
MUST_CHECK bool fit_list_check_comparable(const fit_list *list, skua_error *err);

/* Warns where the likelihoods of comparable fits may still be on different scales. */
void fit_list_add_scale_warning(const fit_list *list, skua_result *c);
