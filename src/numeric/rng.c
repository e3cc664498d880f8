#include "numeric/rng.h"

#include <math.h>

/* xoshiro256++ (Blackman and Vigna 2021). */
static uint64_t next_word(uint64_t s[4])
{
    uint64_t sum = s[0] + s[3];
    uint64_t result = (sum << 23 | sum >> 41) + s[0];
    uint64_t shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = s[3] << 45 | s[3] >> 19;
    return result;
}

static unsigned long next_integer(void *state)
{
    return next_word(state) >> 32;
}

static double next_uniform(void *state)
{
    return ((double)(next_word(state) >> 12) + 0.5) * 0x1p-52;
}

static const gsl_rng_type generator = {.name = "xoshiro256++",
                                       .max = UINT32_MAX,
                                       .size = 4 * sizeof(uint64_t),
                                       .get = next_integer,
                                       .get_double = next_uniform};

void rng_start(rng *r, sk_key key)
{
    sk_key_bits(key, 0, r->state);
    r->has_spare = false;
    r->gsl = (gsl_rng){.type = &generator, .state = r->state};
}

double rng_uniform(rng *r)
{
    return next_uniform(r->state);
}

/* GSL's ziggurat has only 24 bits of resolution, so this is Marsaglia's polar method. */
double rng_normal(rng *r)
{
    if (r->has_spare) {
        r->has_spare = false;
        return r->spare;
    }
    for (;;) {
        double x = 2 * rng_uniform(r) - 1;
        double y = 2 * rng_uniform(r) - 1;
        double square = x * x + y * y;
        if (square >= 1)
            continue;
        double scale = sqrt(-2 * log(square) / square);
        r->spare = y * scale;
        r->has_spare = true;
        return x * scale;
    }
}

sk_key rng_key(rng *r)
{
    uint64_t first = next_word(r->state);
    return (sk_key){{first, next_word(r->state)}};
}
