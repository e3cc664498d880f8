/* Keys name random streams. They form a tree, seed -> purpose -> chain -> iteration -> block, so a
 * draw depends on what it is for and never on the thread that makes it. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t word[2];
} sk_key;

/* Philox4x64-10 (Salmon et al. 2011), in place. */
static inline void sk_philox(sk_key key, uint64_t counter[4])
{
    for (int round = 0; round < 10; round++) {
        __uint128_t first = (__uint128_t)0xD2E7470EE14C6C93U * counter[0];
        __uint128_t second = (__uint128_t)0xCA5A826395121157U * counter[2];
        counter[0] = (uint64_t)(second >> 64) ^ counter[1] ^ key.word[0];
        counter[1] = (uint64_t)second;
        counter[2] = (uint64_t)(first >> 64) ^ counter[3] ^ key.word[1];
        counter[3] = (uint64_t)first;
        key.word[0] += 0x9E3779B97F4A7C15U;
        key.word[1] += 0xBB67AE8584CAA73BU;
    }
}

static inline sk_key sk_key_from_seed(uint64_t seed)
{
    return (sk_key){{seed, 0}};
}

static inline sk_key sk_key_child(sk_key parent, uint64_t purpose, uint64_t index)
{
    uint64_t counter[4] = {index, purpose, 0, 0};
    sk_philox(parent, counter);
    return (sk_key){{counter[0], counter[1]}};
}

/* The 256 bits that start a key's stream number `stream`. No child key shares them. */
static inline void sk_key_bits(sk_key key, uint64_t stream, uint64_t bits[4])
{
    bits[0] = stream;
    bits[1] = bits[2] = 0;
    bits[3] = 1;
    sk_philox(key, bits);
}
