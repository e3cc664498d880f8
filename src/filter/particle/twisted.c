/* The twisted filter: finds the modes of the hidden path, and runs a particle filter that is
 * twisted towards each. */
#include <math.h>
#include <stdlib.h>

#include "filter/particle/particle_filter.h"
#include "numeric/selection.h"

static const struct twisted_config {
    size_t reference_particles;
} CONFIG = {
    .reference_particles = 64, /* of the bootstrap run that draws the reference trajectory */
};

typedef struct {
    const ssm *ssm;
    particle_filter bootstrap, twisted;
    path_modes modes;
    double *reference_trajectory; /* rows x states */
} twisted_filter;

static unsupported_reason find_unsupported(const program *p)
{
    _Static_assert(TWISTING_MAX_SIZE == 40, "the message below states the limit");
    if (p->twisting_unsupported.reason) /* the program is then incomplete */
        return p->twisting_unsupported;
    size_t live_count = 0;
    for (size_t slot = 0; slot < p->model->state_count; slot++)
        live_count += p->is_state_live[slot];
    if (live_count > TWISTING_MAX_SIZE || p->functions[SK_STEP].noise_count > TWISTING_MAX_SIZE)
        return (unsupported_reason){.reason = "the model has over 40 states, or draws in a step"};
    return (unsupported_reason){0};
}

/* The filter rarely visits a mode that its search missed, and no pilot run reveals that. */
static unsupported_reason find_caveat(const program *p)
{
    return p->unimodality_unproven;
}

static size_t get_bytes(const ssm *s, size_t particles)
{
    return particle_filter_get_bytes(s, particles) + path_modes_get_bytes(s);
}

static void init_workspace(void *workspace, const ssm *s)
{
    twisted_filter *f = workspace;
    f->ssm = s;
    f->bootstrap = particle_filter_create(s, &s->main);
    f->twisted = particle_filter_create(s, &s->gaussian);
    path_modes_init(&f->modes, s);
}

static void release_workspace(void *workspace)
{
    twisted_filter *f = workspace;
    particle_filter_free(&f->bootstrap);
    particle_filter_free(&f->twisted);
    path_modes_free(&f->modes);
    free(f->reference_trajectory);
}

/* Under nonlinear dynamics the noise-free path can be far from the data, as after an extinction, so
 * Newton's method starts from a small bootstrap filter's path. The key is fixed, because the
 * twisting function may depend only on the parameters and the data. */
static bool draw_reference_trajectory(twisted_filter *f, const double *values,
                                      likelihood_estimate *estimate, skua_error *err)
{
    const ssm *s = f->ssm;
    if (!f->reference_trajectory)
        f->reference_trajectory =
            calloc(s->plan->row_count * s->model->state_count + 1, sizeof(double));
    if (!f->reference_trajectory)
        return error_out_of_memory(err);
    likelihood_request request = {.values = values,
                                  .settings.particles = CONFIG.reference_particles};
    return particle_filter_run(&f->bootstrap, NULL, 0, &request, estimate,
                               &(filter_details){.path = f->reference_trajectory}, err);
}

static bool run_mode(twisted_filter *f, size_t mode_index, likelihood_request request,
                     likelihood_estimate *estimate, const filter_details *details, skua_error *err)
{
    request.key = sk_key_child(request.key, MODE_PURPOSE, mode_index);
    request.settings.particles =
        path_modes_allocate_particles(&f->modes, mode_index, request.settings.particles);
    *estimate = (likelihood_estimate){0};
    return particle_filter_run(&f->twisted, &f->modes, mode_index, &request, estimate, details,
                               err);
}

/* One filter for each mode, whose estimates add up. The details come from one of them, drawn in
 * proportion to its estimate, which is what makes its path a draw from the whole posterior. */
static bool run_each_mode(twisted_filter *f, const likelihood_request *request,
                          likelihood_estimate *estimate, const filter_details *details,
                          skua_error *err)
{
    likelihood_estimate parts[PATH_MODES_MAX];
    double max_loglik = -INFINITY, fractions[PATH_MODES_MAX], total = 0;
    size_t count = f->modes.count;
    for (size_t k = 0; k < count; k++) {
        if (!run_mode(f, k, *request, &parts[k], NULL, err))
            return false;
        max_loglik = fmax(max_loglik, parts[k].loglik);
        estimate->cost += parts[k].cost;
    }
    for (size_t k = 0; k < count; k++)
        total += fractions[k] = max_loglik > -INFINITY ? exp(parts[k].loglik - max_loglik) : k == 0;
    estimate->loglik = max_loglik + log(total);
    for (size_t k = 0; k < count; k++) {
        estimate->lost_weight += parts[k].lost_weight * fractions[k] / total;
        estimate->unknown_weight += parts[k].unknown_weight * fractions[k] / total;
    }
    if (!details)
        return true;
    const particle_set *c = &f->twisted.particles;
    c->run->seed(c->rng, sk_key_child(request->key, MODE_CHOICE_PURPOSE, 0), 0);
    size_t selected = select_index(fractions, count, c->run->uniform(c->rng));
    if (!run_mode(f, selected, *request, &parts[selected], details, err))
        return false;
    if (details->row_loglik && max_loglik > -INFINITY)
        details->row_loglik[f->ssm->plan->row_count - 1] +=
            estimate->loglik - parts[selected].loglik;
    return true;
}

/* Falls back to the bootstrap filter if no mode is found. That choice depends only on the
 * parameters and the data, so the estimate stays unbiased. */
static bool run_twisted(void *workspace, const likelihood_request *request,
                        likelihood_estimate *estimate, const filter_details *details,
                        skua_error *err)
{
    twisted_filter *f = workspace;
    likelihood_estimate reference = {.loglik = -INFINITY};
    if (!f->ssm->gaussian.kernel.program->linear_dynamics &&
        !draw_reference_trajectory(f, request->values, &reference, err))
        return false;
    estimate->cost = reference.cost;
    const double *start_path = reference.loglik > -INFINITY ? f->reference_trajectory : NULL;
    if (!path_modes_find(&f->modes, request->values, start_path, &estimate->cost, err))
        return false;
    if (f->modes.count > 1)
        return run_each_mode(f, request, estimate, details, err);
    return f->modes.count
               ? particle_filter_run(&f->twisted, &f->modes, 0, request, estimate, details, err)
               : particle_filter_run(&f->bootstrap, NULL, 0, request, estimate, details, err);
}

const filter_definition TWISTED_FILTER = {
    .traits = {.name = "twisted",
               .label = "twisted",
               .method = "twisted particle",
               .initial_particles = 8,
               .needs_validation = true},
    .variant = VARIANT_GAUSSIAN,
    .find_unsupported = find_unsupported,
    .find_caveat = find_caveat,
    .supported_reason = "the noise in each step is normal",
    .caveat_risk = "it could miss a second mode",
    .workspace_size = sizeof(twisted_filter),
    .get_bytes = get_bytes,
    .init = init_workspace,
    .run = run_twisted,
    .release = release_workspace,
};
