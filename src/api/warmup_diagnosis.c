/* Runs a few small filters at the best point of a warm-up, to locate its noise. */
#include "api/warmup_diagnosis.h"

#include <gsl/gsl_math.h>

#include "api/summary.h"
#include "report/text/progress.h"

/* At most about 0.3 s of filters, so that a signal still stops a fit promptly. */
enum { RUN_COUNT = 6, MIN_PARTICLES = 32, MAX_PARTICLE_STEPS = 1000000 };

static bool describe_filters(fit *f, const draw_set *draws, text *out, skua_error *err)
{
    const plan *steps = f->problem.plan;
    likelihood_request request = {draw_set_get_point(draws, POINT_BEST),
                                  job_derive_key(f->seed, KEY_OUTPUTS),
                                  draw_set_get_settings(draws)};
    size_t max_particles = MAX_PARTICLE_STEPS / (steps->step_count + steps->row_count);
    request.settings.particles =
        GSL_MIN(draws->run.particles, GSL_MAX(max_particles, MIN_PARTICLES));
    filter *workspace = problem_get_filter(&f->problem, err);
    row_blame blame;
    if (!workspace || !row_blame_find(f->problem.ssm, workspace, &request, RUN_COUNT, &blame, err))
        return false;
    describe_warmup_noise(draws, f->problem.ssm, &blame, request.settings.particles, out);
    return true;
}

bool describe_warmup(skua_job *job, fit *f, text *out, skua_error *err)
{
    const draw_set *draws = fit_get_draws(f);
    if (draws->iterations > 0 || !draws->findings.has_best_point)
        return true;
    json_t *point = summary_encode_point(&f->problem, draw_set_get_point(draws, POINT_BEST), true);
    describe_best_point(draws, point, out);
    json_decref(point);
    if (!f->problem.plan)
        return true;
    bool was_cancelled = atomic_exchange(&job->cancel, false);
    bool ok = describe_filters(f, draws, out, err);
    if (was_cancelled)
        atomic_store(&job->cancel, true);
    return ok;
}
