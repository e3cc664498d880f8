/* The uniform distribution, and those that are one function of it. */
#pragma once

#include "runtime/core/random.h"

SK_NOINLINE void sk_draw_uniform(sk_rng *restrict generator, int vectors, vreal *restrict out)
{
    for (int v = 0; v < vectors; v++)
        out[v] = sk_uniform(generator);
}

SK_NOINLINE void sk_draw_exponential(sk_rng *restrict generator, int vectors, vreal *restrict out)
{
    for (int v = 0; v < vectors; v++)
        out[v] = sk_exponential(generator);
}

SK_NOINLINE void sk_draw_cauchy(sk_rng *restrict generator, int vectors, vreal *restrict out)
{
    for (int v = 0; v < vectors; v++)
        out[v] = sk_tan((sk_uniform(generator) - 0.5) * SK_PI);
}
