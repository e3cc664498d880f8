/* Pointwise summaries of sampled series. */
#pragma once

#include "base/pool.h"

enum { BAND_LOW, BAND_LOWER_QUARTILE, BAND_MEDIAN, BAND_UPPER_QUARTILE, BAND_HIGH, BAND_QUANTILES };

/* Of the draws that are not NaN; all NaN if there are none. */
typedef struct {
    double mean, sd;
    double quantile[BAND_QUANTILES]; /* 2.5%, 25%, 50%, 75% and 97.5% */
} band;

/* Summarises count x cells `draws` in one band for each cell. The caller frees them. */
MUST_CHECK band *bands_new(const double *draws, size_t count, size_t cells, pool *threads,
                           skua_error *err);
