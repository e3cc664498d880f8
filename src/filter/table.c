/* The list of filters. Only this file and selection.c refer to a filter by its kind. */
#include "filter/table.h"

#include <assert.h>

extern const filter_definition BOOTSTRAP_FILTER, TWISTED_FILTER, KALMAN_FILTER,
    DETERMINISTIC_FILTER;

static const filter_definition *const FILTERS[FILTER_KIND_END] = {
    [SKUA_FILTER_BOOTSTRAP] = &BOOTSTRAP_FILTER,
    [SKUA_FILTER_TWISTED] = &TWISTED_FILTER,
    [SKUA_FILTER_KALMAN] = &KALMAN_FILTER,
    [SKUA_FILTER_DETERMINISTIC] = &DETERMINISTIC_FILTER,
};

const filter_definition *filter_get_definition(skua_filter kind)
{
    assert((size_t)kind < FILTER_KIND_END && FILTERS[kind]);
    return FILTERS[kind];
}

const filter_traits *filter_get_traits(skua_filter kind)
{
    return &filter_get_definition(kind)->traits;
}
