/* The bootstrap filter, and the deterministic likelihood, which is the same recursion with one
 * particle on a kernel that has no noise. */
#include "filter/particle/particle_filter.h"

static void init_workspace(void *workspace, const ssm *s)
{
    *(particle_filter *)workspace = particle_filter_create(s, &s->main);
}

static void release_workspace(void *workspace)
{
    particle_filter_free(workspace);
}

static bool run_bootstrap(void *workspace, const likelihood_request *request,
                          likelihood_estimate *estimate, const filter_details *details,
                          skua_error *err)
{
    return particle_filter_run(workspace, NULL, 0, request, estimate, details, err);
}

const filter_definition BOOTSTRAP_FILTER = {
    .traits = {.name = "bootstrap",
               .label = "bootstrap",
               .method = "bootstrap",
               .initial_particles = 32},
    .variant = VARIANT_STOCHASTIC,
    .supported_reason = "it suits every model",
    .workspace_size = sizeof(particle_filter),
    .get_bytes = particle_filter_get_bytes,
    .init = init_workspace,
    .run = run_bootstrap,
    .release = release_workspace,
};

static size_t get_deterministic_bytes(const ssm *s, size_t particles)
{
    (void)particles;
    return particle_filter_get_bytes(s, 1);
}

static bool run_deterministic(void *workspace, const likelihood_request *request,
                              likelihood_estimate *estimate, const filter_details *details,
                              skua_error *err)
{
    likelihood_request one_particle = {request->values, request->key, {.particles = 1}};
    filter_details without_ess = details ? *details : (filter_details){0};
    without_ess.row_ess = NULL;
    return run_bootstrap(workspace, &one_particle, estimate, details ? &without_ess : NULL, err);
}

const filter_definition DETERMINISTIC_FILTER = {
    .traits = {.name = "deterministic",
               .label = "deterministic",
               .method = "deterministic",
               .is_exact = true,
               .omits_process_noise = true},
    .variant = VARIANT_DETERMINISTIC,
    .supported_reason = "it suits every model",
    .workspace_size = sizeof(particle_filter),
    .get_bytes = get_deterministic_bytes,
    .init = init_workspace,
    .run = run_deterministic,
    .release = release_workspace,
};
