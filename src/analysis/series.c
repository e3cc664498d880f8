/* Draws paths and replicates, and reduces them to bands and predictive checks. */
#include "analysis/series.h"

#include <math.h>
#include <stdlib.h>

static const struct series_config {
    double default_count, max_bytes, min_count;
} CONFIG = {
    .default_count = 1000,  /* paths or replicates */
    .max_bytes = 512 << 20, /* over which the default count is lowered */
    .min_count = 100,       /* however much memory they need */
};

double series_get_bytes(const posterior *p, size_t count)
{
    const ir_model *model = ssm_get_model(p->model);
    double row = (double)(model->state_count + model->column_count) + 1.0 / PATHS_PER_ESS;
    return (double)count * (double)ssm_get_plan(p->model)->row_count * row * sizeof(double);
}

size_t series_get_default_count(const posterior *p)
{
    return (size_t)fmin(fmax(CONFIG.max_bytes / series_get_bytes(p, 1), CONFIG.min_count),
                        CONFIG.default_count);
}

bool series_add_paths(const posterior *p, size_t count, series_summary *s, skua_error *err)
{
    size_t rows = ssm_get_plan(p->model)->row_count,
           cells = rows * ssm_get_model(p->model)->state_count;
    size_t ess_count = (count + PATHS_PER_ESS - 1) / PATHS_PER_ESS;
    bool is_noisy = posterior_is_noisy(p);
    s->path_count = count;
    s->paths.states = calloc(count * cells + 1, sizeof(double));
    s->paths.row_ess = is_noisy ? calloc(ess_count * rows, sizeof(double)) : NULL;
    if (!s->paths.states || (is_noisy && !s->paths.row_ess))
        return error_out_of_memory(err);
    if (!paths_rebuild(p, (posterior_range){count, 0, count}, "drawing paths", &s->paths, err))
        return false;
    s->states = bands_new(s->paths.states, count, cells, p->target->threads, err);
    if (s->states && is_noisy)
        s->row_ess = bands_new(s->paths.row_ess, ess_count, rows, p->target->threads, err);
    return s->states && (!is_noisy || s->row_ess);
}

bool series_add_replicates(const posterior *p, replicate_source from, size_t count,
                           series_summary *s, skua_error *err)
{
    const ir_model *model = ssm_get_model(p->model);
    const plan *rows = ssm_get_plan(p->model);
    size_t cells = rows->row_count * model->column_count;
    if (from == FROM_FITTED)
        count = s->path_count;
    replicates job = {.from = from,
                      .paths = s->paths.states,
                      .observations = calloc(count * cells + 1, sizeof(double))};
    bool ok =
        (job.observations || error_out_of_memory(err)) &&
        replicates_draw(p, (posterior_range){count, 0, count}, "drawing replicates", &job, err);
    if (ok) {
        s->replicates[from] = bands_new(job.observations, count, cells, p->target->threads, err);
        ok = s->replicates[from];
    }
    if (ok && from == FROM_INITIAL) {
        s->replicate_count = count;
        s->checks = checks_new(model, rows, job.observations, count, err);
        ok = s->checks;
    }
    free(job.observations);
    text_free(&job.first_fault);
    return ok;
}

void series_free(series_summary *s)
{
    free(s->paths.states);
    free(s->paths.row_ess);
    free(s->states);
    free(s->row_ess);
    for (size_t from = 0; from < FROM_COUNT; from++)
        free(s->replicates[from]);
    free(s->checks);
    *s = (series_summary){0};
}
