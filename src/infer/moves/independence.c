#include "infer/moves/independence.h"

#include <assert.h>
#include <gsl/gsl_math.h>

#include "numeric/selection.h"

enum { FITTED, PRIOR, FIRST_MODE, MAX_SOURCES = FIRST_MODE + MAX_MODES };

static size_t list_fractions(const independence_move *m, double *fractions)
{
    fractions[FITTED] = 1 - m->prior_fraction;
    fractions[PRIOR] = m->prior_fraction;
    for (size_t k = 0; k < m->mode_count; k++)
        fractions[FITTED] -= fractions[FIRST_MODE + k] = m->mode_fractions[k];
    return FIRST_MODE + m->mode_count;
}

static const approximation *get_source(const independence_move *m, size_t source)
{
    return source == FITTED ? m->fitted : m->modes[source - FIRST_MODE];
}

void independence_draw(const independence_move *m, rng *r, evaluated_point *trial, double *values)
{
    double fractions[MAX_SOURCES];
    size_t source = select_index(fractions, list_fractions(m, fractions), rng_uniform(r));
    trial->prior =
        source == PRIOR
            ? prior_draw(m->fitted->prior, r, NULL, trial->coordinates, values)
            : approximation_draw(get_source(m, source), 1, r, trial->coordinates, values);
}

double independence_log_density(const independence_move *m, const evaluated_point *point,
                                double *values)
{
    double fractions[MAX_SOURCES], log_densities[MAX_SOURCES], max = -GSL_DBL_MAX, sum = 0;
    size_t count = list_fractions(m, fractions);
    for (size_t k = 0; k < count; k++) {
        log_densities[k] =
            k == PRIOR ? get_log_prior(point)
                       : approximation_log_density(get_source(m, k), 1, point->coordinates, values);
        if (fractions[k] > 0)
            max = GSL_MAX(max, log_densities[k]);
    }
    for (size_t k = 0; k < count; k++)
        if (fractions[k] > 0)
            sum += fractions[k] * exp(log_densities[k] - max);
    return max + log(sum);
}

static double propose(const move *self, const population *members, size_t index, rng *r,
                      evaluated_point *trial, double *values)
{
    const independence_move *m = (const independence_move *)self;
    double log_reverse = independence_log_density(m, get_member(members, index), values);
    independence_draw(m, r, trial, values);
    return log_reverse - independence_log_density(m, trial, values);
}

static void adapt(move *self, move_outcome outcome)
{
    independence_move *m = (independence_move *)self;
    m->acceptance_sum += outcome.acceptance_probability;
    m->proposal_count++;
}

static void serialize(move *self, serializer *s)
{
    independence_move *m = (independence_move *)self;
    approximation_serialize(m->fitted, "fitted", s);
    SERIALIZE_FIELD(s, m, prior_fraction);
    approximation_list_serialize(m->fitted->prior, m->modes, &m->mode_count, MAX_MODES, s);
    serialize_doubles(s, "mode_fractions", m->mode_fractions, m->mode_count);
}

static const move_ops OPS = {propose, adapt, serialize};

bool independence_init(independence_move *m, const prior *p, double prior_fraction, skua_error *err)
{
    *m = (independence_move){{&OPS}, approximation_new(p, err), .prior_fraction = prior_fraction};
    return m->fitted;
}

void independence_add_mode(independence_move *m, approximation *mode, double fraction)
{
    assert(m->mode_count < MAX_MODES);
    m->modes[m->mode_count] = mode;
    m->mode_fractions[m->mode_count++] = fraction;
}

void independence_clear_modes(independence_move *m)
{
    while (m->mode_count > 0)
        approximation_free(m->modes[--m->mode_count]);
}

void independence_free(independence_move *m)
{
    independence_clear_modes(m);
    approximation_free(m->fitted);
}
