#include "infer/moves/chain_kernel.h"

static const struct chain_kernel_config {
    double prior_fraction, base_iterations, iterations_per_dimension;
} CONFIG = {
    .prior_fraction = 0.02, /* of the independence moves; costs as much of the efficiency */
    /* For each effective draw of a random walk: 3.3 per dimension in theory, and more with noise.
     */
    .base_iterations = 10,
    .iterations_per_dimension = 4,
};

bool chain_kernel_init(chain_kernel *k, const prior *p, size_t chain_count, arena *memory,
                       skua_error *err)
{
    *k = (chain_kernel){.efficiency = NAN};
    if (!independence_init(&k->independence, p, CONFIG.prior_fraction, err))
        return false;
    random_walk_init(&k->walk, k->independence.fitted, chain_count, memory);
    return true;
}

void chain_kernel_free(chain_kernel *k)
{
    independence_free(&k->independence);
}

transition chain_kernel_get_transition(chain_kernel *k, size_t lookahead, filter_settings settings)
{
    return (transition){.moves = {&k->walk.base},
                        .probabilities = {1},
                        .independence = &k->independence,
                        .lookahead = lookahead,
                        .inverse_temperature = 1,
                        .settings = settings};
}

double chain_kernel_get_efficiency(const chain_kernel *k)
{
    if (k->efficiency > 0)
        return k->efficiency;
    return 1 / (CONFIG.base_iterations +
                CONFIG.iterations_per_dimension * (double)k->independence.fitted->dimension);
}

void chain_kernel_serialize(chain_kernel *k, serializer *s)
{
    SERIALIZE_FIELD(s, k, lookahead);
    serializer_require(s, k->lookahead <= MAX_LOOKAHEAD);
    SERIALIZE_FIELD(s, k, efficiency);
    serialize_move(&k->walk.base, "random_walk", s);
    serialize_move(&k->independence.base, "independence", s);
}
