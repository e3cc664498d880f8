/* The command `grid`: the exact posterior of a small model, by quadrature. */
#include "analysis/grid.h"

#include <math.h>

#include "api/engine.h"
#include "filter/selection.h"
#include "report/text/commands.h"

static const double tolerance = 1e-4;

typedef struct {
    skua_job *job;
    likelihood_evaluator inner;
} grid_progress_evaluator;

static bool evaluate_with_progress(void *context, size_t count, const likelihood_request *requests,
                                   likelihood_estimate *estimates, skua_error *err)
{
    const grid_progress_evaluator *w = context;
    return job_report_stage(w->job, "integrating", NAN, err) &&
           w->inner.evaluate(w->inner.context, count, requests, estimates, err);
}

static bool check_applies(const skua_job *job, skua_error *err)
{
    size_t dimension = prior_dimension(job->problem.prior);
    text reason = {0};
    bool exact = job->estimator.loglik
                     ? job->estimator.exact
                     : job->options.deterministic ||
                           select_exact_filter(job->problem.model, &reason) != SKUA_FILTER_AUTO;
    if (!exact)
        error_record(err, SKUA_ERR_MODEL,
                     "the grid needs the exact likelihood of the Kalman filter, so use " COMMAND(
                         "fit") " "
                                "for this model.\n%s",
                     reason.chars ? reason.chars : "");
    text_free(&reason);
    if (exact && dimension == 0)
        return error_set(err, SKUA_ERR_ARGUMENT,
                         "no parameter is free; " COMMAND("loglik") " gives the likelihood");
    return exact &&
           (dimension <= GRID_MAX_DIMENSION ||
            error_set(err, SKUA_ERR_ARGUMENT,
                      "the grid takes up to %d free parameters, and this model has %zu; fix "
                      "some with " OPTION("set") ", or use " COMMAND("fit"),
                      GRID_MAX_DIMENSION, dimension));
}

static void set_moments(const problem *p, const grid *g, skua_result *result)
{
    json_t *parameters = json_object();
    for (size_t slot = 0; slot < p->model->value_count; slot++) {
        if (!problem_is_reported(p, slot))
            continue;
        const char *name = p->model->values[slot].name;
        double mean = g->mean[slot], sd = g->sd[slot];
        parameters = document_set(
            parameters, name,
            json_pack("{s:o,s:o}", "mean", encode_number(mean), "sd", encode_number(sd)));
    }
    for (size_t j = 0; j < prior_dimension(p->prior); j++) {
        const grid_marginal *m = &g->marginals[j];
        json_t *parameter =
            json_object_get(parameters, prior_name(p->prior, prior_slot(p->prior, j)));
        result->failed |=
            json_object_set_new(parameter, "at", encode_numbers(m->at, m->count)) ||
            json_object_set_new(parameter, "density", encode_numbers(m->density, m->count));
    }
    result_set(result, "parameters", parameters);
}

static void set_result(const problem *p, const grid *g, skua_result *result)
{
    size_t dimension = prior_dimension(p->prior);
    json_t *correlation = json_array();
    set_moments(p, g, result);
    for (size_t j = 0; j < dimension; j++)
        correlation = document_append(correlation, encode_numbers(g->correlation[j], dimension));
    result_set(result, "correlation", correlation);
    result_set(result, "log_evidence", encode_number(g->log_evidence));
    result_set(result, "edge_mass", encode_number(g->edge_mass));
    result_set(result, "error", encode_number(g->error));
    result_set(result, "points", json_integer((json_int_t)g->cells));
    describe_grid(p->prior, result->object, &result->text);
    if (!g->accurate)
        result_warn(
            result, "grid-accuracy", !(g->error < 0.01) || g->edge_mass > tolerance,
            "the grid ran out of points with %.1g of the mass at its edge, and errors of up "
            "to %.1g sd; the posterior has a sharp edge, a thin ridge or very long tails, "
            "which " COMMAND("fit") " handles",
            g->edge_mass, g->error);
}

static bool warn_unknown_likelihood(skua_job *job, const grid *g, filter_settings settings,
                                    skua_result *result, skua_error *err)
{
    if (!(g->unknown_density > tolerance))
        return true;
    const prior *pr = job->problem.prior;
    likelihood_request request = {.values = g->unknown_values, .settings = settings};
    text point = {0}, explanation = {0};
    for (size_t j = 0; j < prior_dimension(pr); j++)
        text_printf(&point, "%s%s = %.4g", j ? ", " : "", prior_name(pr, prior_slot(pr, j)),
                    g->unknown_values[prior_slot(pr, j)]);
    bool ok = engine_explain(job, &job->problem, &request, NULL, &explanation, err);
    result_warn(result, "unknown-weight", true,
                "the likelihood is unknown at %s, next to a point with %.2g of the peak density, "
                "so the grid may omit part of the posterior [unknown-weight]\n%s",
                point.length ? point.chars : "", g->unknown_density,
                explanation.length ? explanation.chars : "");
    text_free(&point);
    text_free(&explanation);
    return ok;
}

static bool run_grid(skua_job *job, const void *unused, skua_result *result, skua_error *err)
{
    (void)unused;
    likelihood_engine e = {0};
    grid g = {0};
    bool ok = job_load(job, JOB_DATA, err) && check_applies(job, err) &&
              engine_start(&e, job, &job->problem, &job->options, err);
    target wrapped = e.target;
    grid_progress_evaluator batch = {job, e.target.likelihood};
    wrapped.likelihood = (likelihood_evaluator){&batch, evaluate_with_progress};
    /* Only the search for modes is random, and a fixed key makes the answer repeat. */
    grid_options settings = {
        .key = sk_key_from_seed(0), .max_cells = GRID_MAX_CELLS, .tolerance = tolerance};
    ok = ok && grid_integrate(&wrapped, &settings, &g, err);
    if (ok) {
        problem_warn(&job->problem, result);
        set_result(&job->problem, &g, result);
        ok = warn_unknown_likelihood(job, &g, e.target.estimators.items[0].settings, result, err);
    }
    grid_free(&g);
    engine_stop(&e);
    return ok;
}

skua_result *skua_grid(skua_job *job, skua_error *err)
{
    return job_run(job, "grid", run_grid, NULL, err);
}
