/* Random streams: one xoshiro256++ generator (Blackman and Vigna 2021) in each lane. */
#pragma once

#include "runtime/core/key.h"
#include "runtime/core/math.h"

typedef struct {
    vbits state[4];
    vreal spare_normal; /* normals come in pairs */
    bool has_spare;
} sk_rng;

/* Each lane takes its own step of SplitMix64 from each of the stream's four words. */
SK_INLINE void sk_rng_seed(sk_rng *generator, sk_key key, uint64_t stream)
{
    uint64_t words[4];
    sk_key_bits(key, stream, words);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        vbits z = (vbits){SK_EACH_LANE(SK_AFTER, 1)} * 0x9E3779B97F4A7C15U + words[i];
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
        z = (z ^ z >> 27) * 0x94D049BB133111EBU;
        generator->state[i] = z ^ z >> 31;
    }
    generator->spare_normal = sk_splat(0);
    generator->has_spare = false;
}

SK_INLINE vbits sk_random_bits(sk_rng *generator)
{
    vbits a = generator->state[0], b = generator->state[1], c = generator->state[2],
          d = generator->state[3];
    vbits sum = a + d, mixed = b ^ d;
    generator->state[0] = a ^ mixed;
    generator->state[1] = a ^ b ^ c;
    generator->state[2] = a ^ c ^ b << 17;
    generator->state[3] = mixed << 45 | mixed >> 19;
    return (sum << 23 | sum >> 41) + a;
}

/* A number in [1, 2), from the top 52 bits. */
SK_INLINE vreal sk_bits_to_real(vbits bits)
{
    return (vreal)(bits >> 12 | (vbits)sk_splat(1));
}

/* An odd multiple of 2^-53, so never 0 or 1. */
SK_INLINE vreal sk_uniform(sk_rng *generator)
{
    return sk_bits_to_real(sk_random_bits(generator)) - (1 - 0x1p-53);
}

SK_INLINE vreal sk_exponential(sk_rng *generator)
{
    return -sk_log_normal(sk_uniform(generator));
}
