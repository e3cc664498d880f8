/* Fits the approximation that DIC and the evidence have in common, then estimates both. */
#include "analysis/criteria.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/criteria_inputs.h"

static bool fit_approximation(const posterior *p, double *points, criteria_inputs *a,
                              skua_error *err)
{
    size_t dimension = prior_dimension(a->prior);
    double ess = (double)p->draw_set->retained.count,
           *values = points + p->draw_set->retained.count * dimension;
    for (size_t j = 0; j < dimension; j++)
        ess = fmin(ess, p->summaries[prior_slot(a->prior, j)].ess_bulk);
    for (size_t i = 0; i < p->draw_set->retained.count; i++) {
        prior_density d = prior_at_params(a->prior, draw_set_get_draw(p->draw_set, i).values,
                                          points + i * dimension, values);
        a->implied_loglik[i] = -d.declared - d.jacobian;
    }
    weighted_points data = {points, NULL, p->draw_set->retained.count, dimension, ess};
    a->fitted = approximation_new(a->prior, err);
    if (!a->fitted || !approximation_fit(a->fitted, &data, MIXTURE_MAX_COMPONENTS, err))
        return false;
    for (size_t i = 0; i < p->draw_set->retained.count; i++)
        a->implied_loglik[i] +=
            approximation_log_density(a->fitted, 1, points + i * dimension, values);
    return true;
}

bool criteria_estimate(const posterior *p, criteria *c, skua_error *err)
{
    const prior *pr = p->target->prior;
    size_t dimension = prior_dimension(pr);
    criteria_inputs a = {.prior = prior_new_noncentered(pr, err),
                         .implied_loglik = calloc(p->draw_set->retained.count, sizeof(double))};
    double *points =
        calloc(p->draw_set->retained.count * dimension + prior_value_count(pr) + 1, sizeof *points);
    bool ok = ((a.prior && a.implied_loglik && points) || error_out_of_memory(err)) &&
              (dimension == 0 || fit_approximation(p, points, &a, err)) &&
              deviance_estimate_from(p, &a, &c->deviance, err) &&
              evidence_estimate_from(p, &a, &c->evidence, err);
    approximation_free(a.fitted);
    prior_free(a.prior);
    free(a.implied_loglik);
    free(points);
    return ok;
}
