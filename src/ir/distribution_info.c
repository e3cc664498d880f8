#include "ir/distribution_info.h"

#include <math.h>

const ir_distribution_info ir_distributions[DISTRIBUTION_COUNT] = {
#define DISTRIBUTION(id, identifier, ...) {.name = #identifier, __VA_ARGS__},
#include "ir/distributions.def"
};
