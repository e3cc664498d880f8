/* Each distribution as formulas on a graph, so that its terms are computed only as often as they
 * change. */
#pragma once

#include "graph/distributions/standard_form.h"

typedef struct {
    ir_distribution_kind kind;
    node *arg[3];
    node *lower, *upper; /* both NULL unless truncated */
    bool fractional;     /* counts need not be integers, as in a deterministic model */
} distribution;

/* For a continuous distribution. */
standard_form distribution_build_standard_form(const distribution *d);

/* A mask: whether the arguments describe a distribution, if only a point mass. */
node *distribution_build_is_valid(const distribution *d);
void distribution_build_support(const distribution *d, node **lower, node **upper);

node *distribution_build_log_density(const distribution *d, node *x);
node *distribution_build_mean(const distribution *d);
/* Ignores truncation, except that of a uniform. */
node *distribution_build_variance(const distribution *d);
/* Only the lanes of the mask `valid` need valid arguments. */
node *distribution_build_draw(const distribution *d, node *valid);

/* Whether it is a function of one standard normal. */
bool distribution_is_gaussian(const distribution *d);
/* The value of a continuous variable whose standard variable is `standard`. */
node *distribution_transform_standard(const distribution *d, node *standard);
