/* One continuous prior, truncated to its bounds, on the host. */
#pragma once

#include "graph/distributions/formulas.h"
#include "runtime/declare.h"

static inline const standard_family *prior_distribution_get_family(const sk_prior *p)
{
    return formulas_by_distribution[p->distribution]->family;
}

bool prior_distribution_has_same_arguments(const sk_prior *a, const sk_prior *b);
/* Whether its coordinate is already relative to its arguments, as a uniform's is. */
bool prior_distribution_is_scale_free(const sk_prior *prior);

/* The log of the probability between the bounds, before truncation. */
double prior_distribution_log_mass(const sk_prior *prior);

double prior_distribution_quantile(const sk_prior *prior, double probability);
double prior_distribution_draw(const sk_prior *prior, rng *r);

/* The mass within a small distance of the bound grows as this power of that distance. */
double prior_distribution_get_exponent_at(const sk_prior *prior, double bound);
