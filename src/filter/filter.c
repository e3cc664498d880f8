/* Dispatches each request to its filter's definition, and adds the terms outside the series. */
#include "filter/filter.h"

#include <math.h>
#include <stdlib.h>

#include "filter/table.h"

struct filter {
    const ssm *ssm;
    void *workspaces[FILTER_KIND_END]; /* each is created by the first request of its kind */
};

filter *filter_new(const ssm *s, skua_error *err)
{
    filter *f = calloc(1, sizeof *f);
    if (f)
        f->ssm = s;
    else
        error_out_of_memory(err);
    return f;
}

void filter_free(filter *f)
{
    for (size_t kind = 0; f && kind < FILTER_KIND_END; kind++) {
        if (f->workspaces[kind])
            filter_get_definition((skua_filter)kind)->release(f->workspaces[kind]);
        free(f->workspaces[kind]);
    }
    free(f);
}

size_t filter_get_bytes(const ssm *s, const filter_settings *settings)
{
    const filter_definition *definition = filter_get_definition(settings->kind);
    return ssm_find_program(s, definition->variant) ? definition->get_bytes(s, settings->particles)
                                                    : 0;
}

static bool create_workspace(filter *f, skua_filter kind, skua_error *err)
{
    const filter_definition *definition = filter_get_definition(kind);
    if (!ssm_check_enabled(f->ssm, kind, err))
        return false;
    f->workspaces[kind] = calloc(1, definition->workspace_size);
    if (!f->workspaces[kind])
        return error_out_of_memory(err);
    definition->init(f->workspaces[kind], f->ssm);
    return true;
}

static void fill_with_nan(double *values, size_t count)
{
    for (size_t i = 0; values && i < count; i++)
        values[i] = NAN;
}

static void clear_details(const ssm *s, const filter_details *d)
{
    size_t rows = s->plan->row_count;
    fill_with_nan(d->row_loglik, rows);
    fill_with_nan(d->row_ess, rows);
    fill_with_nan(d->path, rows * s->model->state_count);
    fill_with_nan(d->forecasts, rows * d->forecast_draws * s->model->column_count);
}

static bool run_series(filter *f, const likelihood_request *request, likelihood_estimate *estimate,
                       const filter_details *details, skua_error *err)
{
    const filter_settings *settings = &request->settings;
    const filter_definition *definition = filter_get_definition(settings->kind);
    if (!f->workspaces[settings->kind] && !create_workspace(f, settings->kind, err))
        return false;
    if (!definition->traits.is_exact &&
        (settings->particles < 1 || settings->particles > FILTER_MAX_PARTICLES))
        return error_set(err, SKUA_ERR_ARGUMENT,
                         "the number of particles must be from 1 to %d, got %zu",
                         FILTER_MAX_PARTICLES, settings->particles);
    return definition->run(f->workspaces[settings->kind], request, estimate, details, err);
}

static void add_extra_loglik(const ir_model *m, const double *values, likelihood_estimate *estimate,
                             const filter_details *details)
{
    double extra = values[m->extra_loglik->slot];
    bool is_valid = extra < INFINITY;
    estimate->loglik = is_valid ? estimate->loglik + extra : -INFINITY;
    estimate->lost_weight += !is_valid;
    if (!is_valid && details && details->fault && !details->fault->length)
        text_printf(details->fault, "%s: a top-level `logdensity` is %s", m->file,
                    isnan(extra) ? "NaN" : "+inf");
    if (!isfinite(extra) && details && details->collapse && !details->collapse->length)
        text_printf(details->collapse, "a top-level `logdensity` makes the likelihood 0");
}

bool filter_run(filter *f, const likelihood_request *request, likelihood_estimate *estimate,
                const filter_details *details, skua_error *err)
{
    *estimate = (likelihood_estimate){0};
    if (details)
        clear_details(f->ssm, details);
    if (!run_series(f, request, estimate, details, err))
        return false;
    if (f->ssm->model->extra_loglik)
        add_extra_loglik(f->ssm->model, request->values, estimate, details);
    if (!(estimate->loglik < INFINITY))
        estimate->loglik = -INFINITY;
    return true;
}

static void *open_filter(void *context, skua_error *err)
{
    return filter_new(context, err);
}

static bool run_filter(void *workspace, const likelihood_request *request,
                       likelihood_estimate *estimate, skua_error *err)
{
    return filter_run(workspace, request, estimate, NULL, err);
}

static void close_filter(void *workspace)
{
    filter_free(workspace);
}

likelihood ssm_get_likelihood(ssm *s)
{
    return (likelihood){s, open_filter, run_filter, close_filter};
}
