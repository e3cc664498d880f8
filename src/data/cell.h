/* Parses and formats single cells. */
#pragma once

#include "base/error.h"

bool cell_is_missing(const char *cell);

/* Reads a finite number whose decimal mark is '.' or ','. The other mark, a space or an apostrophe
 * may group its thousands. */
MUST_CHECK bool cell_parse_number(const char *cell, char decimal_mark, double *value);
bool cell_is_number(const char *cell); /* with either mark */

enum { CELL_MAX_KEY_CODE_POINTS = 1024 };

typedef struct {
    char chars[4 * CELL_MAX_KEY_CODE_POINTS + 1];
} cell_key_buffer;

/* Returns the key by which column names match: case is folded, and `cases[2]`, `cases.2` and
 * `cases_2` are equal. The key is in `buffer`, or is `name` itself if that is invalid or too long.
 */
const char *cell_normalize_name(const char *name, cell_key_buffer *buffer);

typedef struct {
    char chars[96];
} cell_excerpt;

/* The start of a cell as valid UTF-8 without control characters, for a message. */
cell_excerpt cell_format_excerpt(const char *cell);

/* Significant digits. */
enum { SHORT_DIGITS = 6, INPUT_DIGITS = 15, ROUND_TRIP_DIGITS = 17 };

/* With a decimal point in any locale, and the fewest digits, up to `max_digits`, that round-trip.
 */
cell_excerpt cell_format_number(double value, int max_digits);
