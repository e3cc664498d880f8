/* Loads kernels, and precomputes their terms that depend only on a row of the data. */
#include "filter/core/model.h"

#include "graph/linearity.h"

static bool tabulate_row_terms(ssm *s, bound_kernel *e)
{
    const ir_model *m = s->model;
    size_t terms = e->kernel.run->row_term_count;
    e->row_terms = ARENA_NEW(&s->memory, double, s->plan->row_count *terms);
    for (size_t row = 0; e->row_terms && row < s->plan->row_count; row++)
        e->kernel.run->tabulate(
            &(sk_call){.row_terms = e->row_terms + row * terms,
                       .covariates = s->plan->row_covariates + row * m->covariate_count,
                       .observed = s->plan->observations + row * m->column_count,
                       .time = s->plan->rows[row].time});
    return e->row_terms;
}

bool ssm_load_program(ssm *s, program *p, skua_error *err)
{
    bound_kernel *e = p->variant == VARIANT_GAUSSIAN ? &s->gaussian : &s->main;
    if (p->variant == VARIANT_GAUSSIAN)
        s->is_log_concave = program_is_log_concave(p);
    if (!kernel_load(&e->kernel, p, err)) {
        kernel_free(&e->kernel);
        return false;
    }
    e->slots = ARENA_NEW(&s->memory, size_t, s->model->state_count);
    if (!e->slots || (s->plan && !tabulate_row_terms(s, e))) {
        kernel_free(&e->kernel);
        return error_out_of_memory(err);
    }
    for (size_t slot = 0; slot < s->model->state_count; slot++)
        if (p->is_state_live[slot])
            e->slots[e->slot_count++] = slot;
    return true;
}

const program *ssm_find_program(const ssm *s, program_variant variant)
{
    const program *p = (variant == VARIANT_GAUSSIAN ? &s->gaussian : &s->main)->kernel.program;
    return p && p->variant == variant ? p : NULL;
}

const ir_stmt *find_exact_observation(ir_block block)
{
    for (const ir_stmt *s = block.stmts; block.count--; s++) {
        if (s->kind == STMT_OBSERVE &&
            ir_distribution_get_info(s->distribution.kind)->is_gaussian &&
            s->distribution.arg[1]->op == OP_NUMBER && s->distribution.arg[1]->number == 0)
            return s;
        const ir_stmt *inner = find_exact_observation(s->body);
        if (inner || (inner = find_exact_observation(s->else_body)))
            return inner;
    }
    return NULL;
}
