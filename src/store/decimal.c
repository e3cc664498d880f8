/* Scales to a 12-digit integer, and converts its digits in parallel within 64-bit words. */
#include "store/decimal.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Every power of ten that a double holds exactly. */
static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The eight digits of n < 10^8, the first in the lowest byte. Each step halves all groups at once,
 * dividing by multiplication. */
static inline uint64_t unpack_digits(uint64_t n)
{
    uint64_t fours = n / 10000 | n % 10000 << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007F0000007FU;
    uint64_t twos = high | (fours - 100 * high) << 16;
    high = (twos * 103 >> 10) & 0x000F000F000F000FU;
    return high | (twos - 10 * high) << 8;
}

/* Gives the digits of 10^11 <= n < 10^12 as characters, and their count less trailing zeros. */
static int format_digits(uint64_t n, __uint128_t *characters)
{
    const uint64_t zeros = 0x3030303030303030U;
    uint64_t head = unpack_digits(n / 10000), tail = unpack_digits(n % 10000) >> 32;
    *characters = (__uint128_t)(tail | zeros) << 64 | (head | zeros);
    return tail ? 16 - __builtin_clzll(tail) / 8 : 8 - __builtin_clzll(head) / 8;
}

static char *write_with_printf(char *out, double x)
{
    if (isnan(x))
        return stpcpy(out, "nan");
    if (fabs(x) < 0x1p53 && x == floor(x))
        return out + snprintf(out, DECIMAL_CAPACITY, "%.0f", x);
    return out + snprintf(out, DECIMAL_CAPACITY, "%.*g", DECIMAL_DIGITS, x);
}

char *decimal_write(char *out, double x)
{
    if (x == 0) {
        *out = '0';
        return out + 1;
    }
    double magnitude = fabs(x);
    if (!(magnitude >= 1e-10 && magnitude < 1e11))
        return write_with_printf(out, x);
    *out = '-';
    out += x < 0;

    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    /* 1233 / 4096 is log10(2). This is the decimal exponent, or one less. */
    int exponent = (((int)(bits >> 52) - 1023) * 1233) >> 12;
    exponent += magnitude * POWERS_OF_TEN[11 - exponent] >= 1e12 - 0.5;
    __uint128_t digits;
    int count =
        format_digits((uint64_t)(int64_t)(magnitude * POWERS_OF_TEN[11 - exponent] + 0.5), &digits);

    if (exponent < 0 && exponent >= -4) {
        strcpy(out, "0.00000");
        out += 1 - exponent;
        memcpy(out, &digits, sizeof digits);
        return out + count;
    }
    int integer_digits = exponent < 0 ? 1 : exponent + 1;
    memcpy(out, &digits, sizeof digits);
    out[integer_digits] = '.';
    digits >>= 8 * integer_digits;
    memcpy(out + integer_digits + 1, &digits, sizeof digits);
    out += count > integer_digits ? count + 1 : integer_digits;
    if (exponent < 0) {
        out = stpcpy(out, "e-");
        *out++ = (char)('0' - exponent / 10);
        *out++ = (char)('0' - exponent % 10);
    }
    return out;
}
