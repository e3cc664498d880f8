/* Numbers as text, many times faster than printf. */
#pragma once

#include <stddef.h>

/* Twelve digits resolve a posterior whose sd is a billionth of its mean. */
enum { DECIMAL_DIGITS = 12, DECIMAL_CAPACITY = 40 };

/* Writes x much as "%.12g" does, but integers below 2^53 in full, and "nan", "inf" or "-inf".
 * Returns the end, which is not terminated. May overwrite all DECIMAL_CAPACITY bytes. */
char *decimal_write(char *out, double x);
