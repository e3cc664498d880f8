/* A particle filter's outputs besides the likelihood. None of them changes the estimate. */
#include <gsl/gsl_sort_double.h>
#include <math.h>

#include "filter/core/row_text.h"
#include "filter/particle/particle_filter.h"

enum { COLLAPSE_DRAWS = 200 }; /* for the predicted range in the message */

/* Selects particles at ascending fractions of the cumulative weight, with no index array. */
typedef struct {
    const particle_filter *p;
    size_t index;
    double cumulative_weight;
} weight_cursor;

static size_t advance_cursor(weight_cursor *w, double fraction)
{
    const particle_filter *p = w->p;
    if (p->weight_sum == 0)
        return (size_t)fmin(fraction * (double)p->count, (double)p->count - 1);
    while (w->index + 1 < p->count &&
           w->cumulative_weight + p->weight[w->index] <= fraction * p->weight_sum)
        w->cumulative_weight += p->weight[w->index++];
    size_t selected = w->index;
    while (selected > 0 && p->weight[selected] == 0) /* rounding passed the last positive weight */
        selected--;
    return selected;
}

void details_trace_path(particle_filter *p)
{
    size_t selected =
        advance_cursor(&(weight_cursor){.p = p}, p->particles.run->uniform(p->particles.rng));
    ancestry_trace(&p->tree, selected, p->details->path);
}

/* Leaves in the observer's output draws of this row, given the rows before it. */
static bool draw_predictions(particle_filter *p, const likelihood_request *request, size_t draws,
                             skua_error *err)
{
    particle_set *to = &p->observer;
    const particle_set *from = &p->particles;
    sk_key key = sk_key_child(request->key, OBSERVER_PURPOSE, p->row);
    if (!particle_set_start(to, draws, request->values, &key, err))
        return false;
    double offset = to->run->uniform(to->rng);
    weight_cursor w = {.p = p};
    /* Padding lanes take random numbers too, so they must not keep an earlier run's states. */
    for (size_t draw = 0; draw < to->stride; draw++) {
        size_t selected = advance_cursor(&w, fmin(((double)draw + offset) / (double)draws, 1));
        for (size_t slot = 0; slot < to->ssm->model->state_count; slot++)
            to->state[slot * to->stride + draw] = from->state[slot * from->stride + selected];
    }
    particle_set_generate(to, p->row);
    for (size_t draw = 0; draw < draws; draw++)
        for (size_t column = 0;
             particle_set_has_failed(to, draw) && column < to->ssm->model->column_count; column++)
            to->output[column * to->stride + draw] = NAN;
    return true;
}

static bool record_forecasts(particle_filter *p, const likelihood_request *request, skua_error *err)
{
    size_t draws = p->details->forecast_draws, columns = p->particles.ssm->model->column_count;
    if (!draw_predictions(p, request, draws, err))
        return false;
    double *out = p->details->forecasts + p->row * draws * columns;
    for (size_t draw = 0; draw < draws; draw++)
        for (size_t column = 0; column < columns; column++)
            *out++ = p->observer.output[column * p->observer.stride + draw];
    return true;
}

static void describe_prediction(double *draws, text *out)
{
    size_t count = 0;
    for (size_t i = 0; i < COLLAPSE_DRAWS; i++)
        if (!isnan(draws[i]))
            draws[count++] = draws[i];
    if (count == 0)
        return;
    gsl_sort(draws, 1, count);
    if (draws[0] == draws[count - 1])
        text_printf(out, "; the particles predicted %.6g", draws[0]);
    else
        text_printf(out, "; the particles predicted %.6g to %.6g, with median %.6g", draws[0],
                    draws[count - 1], draws[count / 2]);
}

static bool record_collapse(particle_filter *p, const likelihood_request *request, skua_error *err)
{
    const ssm *s = p->particles.ssm;
    text *out = p->details->collapse;
    if (!draw_predictions(p, request, COLLAPSE_DRAWS, err))
        return false;
    describe_data_row(s, p->row, "every particle has weight 0", out);
    for (size_t column = 0; column < s->model->column_count; column++)
        if (describe_data_cell(s, p->row, column, out))
            describe_prediction(p->observer.output + column * p->observer.stride, out);
    return true;
}

bool details_record_row(particle_filter *p, const likelihood_request *request, skua_error *err)
{
    const filter_details *d = p->details;
    const particle_set *c = &p->particles;
    if (d->path) {
        bool started = p->row > 0 || ancestry_start(&p->tree, c->ssm->plan->row_count,
                                                    c->ssm->model->state_count);
        if (!started || !ancestry_add_row(&p->tree, c->state, c->stride, p->count,
                                          p->is_resampled ? p->ancestor : NULL))
            return error_out_of_memory(err);
    }
    if (d->forecasts && d->forecast_draws && !p->twisting && !record_forecasts(p, request, err))
        return false;
    if ((!d->row_loglik && !d->row_ess && !d->collapse) || p->cumulative_loglik == -INFINITY)
        return true;

    sk_weight_totals totals = c->run->weigh(c->log_weight, p->scratch, p->count);
    double cumulative = p->resampled_loglik + totals.max + log(totals.sum / (double)p->count);
    if (d->row_loglik)
        d->row_loglik[p->row] = cumulative - p->cumulative_loglik;
    if (d->row_ess) {
        /* A twisted filter's weights are uniform only when multiplied by the twist. */
        sk_weight_totals used = p->twisting ? particle_filter_weigh(p, p->scratch) : totals;
        d->row_ess[p->row] = used.sum > 0 ? used.sum * used.sum / used.sum_squares : 0;
    }
    p->cumulative_loglik = cumulative;
    return totals.sum > 0 || !d->collapse || record_collapse(p, request, err);
}
