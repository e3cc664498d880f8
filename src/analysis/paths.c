/* Traces each path from a bit-for-bit repeat of the filter run that its draw accepted. */
#include "analysis/paths.h"

#include <math.h>
#include <stdlib.h>

static const struct approximate_path_config {
    size_t particle_multiplier, extra_particles, max_attempts;
} CONFIG = {
    /* times the fit's count: a new filter's path is biased by about 1 / N */
    .particle_multiplier = 8,
    .extra_particles = 256, /* added to that */
    .max_attempts = 20,     /* while the estimate is 0 */
};

typedef struct {
    const posterior *p;
    posterior_range range;
    path_set *paths;
    filter **filters; /* by thread */
    atomic_size_t approximate;
} path_job;

static bool draw_approximate_path(filter *f, likelihood_request request, double *path,
                                  skua_error *err)
{
    request.settings.particles =
        request.settings.particles * CONFIG.particle_multiplier + CONFIG.extra_particles;
    for (size_t attempt = 0; attempt < CONFIG.max_attempts; attempt++) {
        likelihood_estimate estimate;
        request.key = sk_key_child(request.key, NOISE_PATHS, attempt);
        if (!filter_run(f, &request, &estimate, &(filter_details){.path = path}, err))
            return false;
        if (isfinite(estimate.loglik))
            return true;
    }
    return error_set(err, SKUA_ERR_FAILED,
                     "the model cannot produce the data at one of the fit's own draws; "
                     "was the fit's directory edited?");
}

static bool rebuild_path(void *context, size_t index, size_t thread, skua_error *err)
{
    path_job *r = context;
    const posterior *p = r->p;
    if (!r->filters[thread] && !(r->filters[thread] = filter_new(p->model, err)))
        return false;

    size_t i = r->range.first + index, rows = ssm_get_plan(p->model)->row_count;
    sampler_draw draw =
        draw_set_get_draw(p->draw_set, posterior_get_draw_index(p, r->range.total, i));
    bool is_noisy = posterior_is_noisy(p);
    /* A smoother's draw is exact with any noise, and fresh noise varies it where a chain repeats a
     * point. */
    likelihood_request request = {draw.values,
                                  is_noisy ? draw.key : sk_key_child(p->key, NOISE_PATHS, i),
                                  draw_set_get_settings(p->draw_set)};
    filter_details details = {
        .path = r->paths->states + index * rows * ssm_get_model(p->model)->state_count,
    };
    if (r->paths->row_ess && index % PATHS_PER_ESS == 0)
        details.row_ess = r->paths->row_ess + index / PATHS_PER_ESS * rows;
    likelihood_estimate estimate;
    if (!filter_run(r->filters[thread], &request, &estimate, &details, err))
        return false;
    if (!is_noisy || estimate.loglik == draw.loglik)
        return true;
    r->approximate++;
    return draw_approximate_path(r->filters[thread], request, details.path, err);
}

bool paths_rebuild(const posterior *p, posterior_range range, const char *stage, path_set *paths,
                   skua_error *err)
{
    size_t threads = pool_get_thread_count(p->target->threads);
    path_job r = {p, range, paths, calloc(threads, sizeof(filter *)), 0};
    if (!r.filters)
        return error_out_of_memory(err);
    bool ok = posterior_run_parallel(p, stage, range.count, rebuild_path, &r, err);
    paths->approximate += r.approximate;
    for (size_t i = 0; i < threads; i++)
        filter_free(r.filters[i]);
    free((void *)r.filters);
    return ok;
}
