/* The lifetime and the accessors of an ssm. */
#include "filter/ssm.h"

#include <stdlib.h>

#include "filter/core/model.h"

static bool gather_resets(ssm *s, skua_error *err)
{
    const plan *p = s->plan;
    s->resets = ARENA_NEW(&s->memory, uint64_t, p->step_count + 1);
    if (!s->resets)
        return error_out_of_memory(err);
    for (size_t step = 0; step < p->step_count; step++)
        s->resets[step] = p->steps[step].resets;
    for (size_t row = 0; row < p->row_count; row++)
        s->resets[p->rows[row].end_step] |= p->rows[row].resets;
    return true;
}

ssm *ssm_new(const ir_model *model, const plan *p, bool deterministic, const atomic_bool *cancel,
             skua_error *err)
{
    ssm *s = calloc(1, sizeof *s);
    if (!s) {
        error_out_of_memory(err);
        return NULL;
    }
    *s = (ssm){.model = model, .plan = p, .cancel = cancel};
    s->has_exact_observation = find_exact_observation(model->observe);
    program_variant variant = deterministic ? VARIANT_DETERMINISTIC : VARIANT_STOCHASTIC;
    program *built = program_build(model, variant, err);
    if (built && ssm_load_program(s, built, err) && (!p || gather_resets(s, err)))
        return s;
    ssm_free(s);
    return NULL;
}

void ssm_free(ssm *s)
{
    if (!s)
        return;
    kernel_free(&s->main.kernel);
    kernel_free(&s->gaussian.kernel);
    arena_free(&s->memory);
    free(s);
}

const ir_model *ssm_get_model(const ssm *s)
{
    return s->model;
}

const plan *ssm_get_plan(const ssm *s)
{
    return s->plan;
}

void ssm_use_threads(ssm *s, pool *threads)
{
    s->threads = threads;
}

bool ssm_is_log_concave(const ssm *s)
{
    return s->is_log_concave;
}

void ssm_declare(const ssm *s, sk_parameter_callback *get_parameter, void *context, double *values,
                 double *log_densities)
{
    s->main.kernel.run->function[SK_DECLARE](&(sk_call){.values = values,
                                                        .get_parameter = get_parameter,
                                                        .parameter_context = context,
                                                        .log_priors = log_densities});
}
