/* Builds and analyses the graph of each of a variant's functions. */
#include "graph/program.h"

#include <assert.h>
#include <stdlib.h>

#include "graph/builder.h"
#include "graph/core/formula.h"
#include "graph/rounding.h"

/* Nodes in one function. A Gaussian one is written out in full, and must stay quick to compile. */
enum { NODE_LIMIT = 2000000, GAUSSIAN_NODE_LIMIT = 20000 };

void unsupported_reason_record(unsupported_reason *o, const char *reason, ir_span span)
{
    if (!o->reason)
        *o = (unsupported_reason){reason, span};
}

static void count_assignments(ir_block block, unsigned *counts)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        if (s->kind == STMT_ASSIGN || s->kind == STMT_DRAW)
            counts[s->lvalue.var->id]++;
        count_assignments(s->body, counts);
        count_assignments(s->else_body, counts);
    }
}

static void find_single_assignments(program *p)
{
    const ir_model *m = p->model;
    unsigned *counts = ARENA_NEW(&p->memory, unsigned, m->var_count);
    const ir_block blocks[] = {m->declare,   m->initial, m->step,
                               m->reactions, m->observe, m->simulate};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        count_assignments(blocks[i], counts);
    p->assigned_once = ARENA_NEW(&p->memory, bool, m->var_count);
    for (size_t id = 0; id < m->var_count; id++)
        p->assigned_once[id] =
            m->vars[id]->kind == VAR_LOCAL && m->vars[id]->rank == 0 && counts[id] == 1;
}

static cells *attach_array(graph_builder *b, graph_array_id id, size_t size, unsigned varies,
                           bool is_written)
{
    graph_array *array = graph_array_new(b->set.graph, id, size, varies);
    array->read_only = !is_written;
    return cells_new(&b->set, array);
}

static void attach_arrays(graph_builder *b)
{
    const ir_model *m = b->model;
    sk_function_id id = b->function;
    size_t outputs = id == SK_DERIVATIVE ? m->state_count : 3 * m->column_count;
    b->values = attach_array(b, ARRAY_VALUES, m->value_count, VARIES_PARAM, id == SK_DECLARE);
    b->log_priors = attach_array(b, ARRAY_LOG_PRIORS, m->param_count, VARIES_PARAM, true);
    b->covariates = attach_array(b, ARRAY_COVARIATES, m->covariate_count, VARIES_TIME, false);
    b->states = attach_array(b, ARRAY_STATES, m->state_count, VARIES_PARTICLE, id <= SK_STEP);
    b->input = attach_array(b, ARRAY_INPUT, m->state_count, VARIES_PARTICLE, false);
    b->output = attach_array(b, ARRAY_OUTPUT, outputs, VARIES_PARTICLE, true);
    b->log_weight = attach_array(b, ARRAY_LOG_WEIGHT, 1, VARIES_PARTICLE, true);
    b->columns =
        id == SK_GENERATE
            ? attach_array(b, ARRAY_OUTPUT, m->column_count, VARIES_PARTICLE | VARIES_COLUMN, true)
            : attach_array(b, ARRAY_OBSERVED, m->column_count, VARIES_COLUMN, false);
    if (id == SK_INITIAL)
        cells_assume(b->states, graph_number(b->set.graph, 0));
}

static void build_body(graph_builder *b)
{
    const ir_model *m = b->model;
    switch (b->function) {
    case SK_DECLARE:
        build_block(b, m->declare);
        break;
    case SK_INITIAL:
        build_block(b, m->initial);
        break;
    case SK_STEP:
        build_block(b, m->step);
        if (b->program->variant == VARIANT_STOCHASTIC && m->dynamics == DYNAMICS_EXACT)
            build_events(b);
        if (b->program->variant == VARIANT_STOCHASTIC && m->dynamics == DYNAMICS_LEAP)
            build_leap(b);
        break;
    case SK_DERIVATIVE:
        build_derivative(b);
        break;
    case SK_OBSERVE:
    case SK_MOMENTS:
        build_block(b, m->observe);
        break;
    case SK_GENERATE:
        build_block(b, m->observe);
        build_block(b, m->simulate);
        break;
    case SK_FUNCTION_COUNT:
        assert(false);
    }
}

static void build_function(program *p, sk_function_id id)
{
    bool gaussian = p->variant == VARIANT_GAUSSIAN;
    graph *g = graph_new(&p->memory, gaussian ? GAUSSIAN_NODE_LIMIT : NODE_LIMIT);
    graph_builder b = {.program = p,
                       .model = p->model,
                       .function = id,
                       .result = &p->functions[id],
                       .set = {.graph = g, .flat = gaussian},
                       .local_cells = ARENA_NEW(&p->memory, cells *, p->model->var_count),
                       .bound = ARENA_NEW(&p->memory, node *, p->model->var_count),
                       .active = graph_boolean(g, true),
                       .undefined_lanes = graph_boolean(g, false)};
    bool at_row = id == SK_OBSERVE || id == SK_GENERATE || id == SK_MOMENTS;
    b.is_missing_allowed = at_row && p->model->covariate_count
                               ? graph_input(g, INPUT_COVARIATE_MISSING)
                               : graph_boolean(g, false);
    attach_arrays(&b);
    if (id == SK_GENERATE)
        b.index_failed = cell_new(&b.set, VARIES_TIME, graph_number(g, 0));
    b.result->graph = g;
    b.result->states = b.states->array;
    b.result->output = b.output->array;
    build_body(&b);
    cells_flush(&b.set);
}

static void reset_liveness(graph *g)
{
    for (size_t id = 0; id < g->count; id++)
        g->nodes[id]->live = false;
    for (graph_array *array = g->arrays; array; array = array->next)
        array->live = false;
}

/* A kernel still moves every state, so that keeping paths changes no draw. */
static void find_live_states(program *p)
{
    p->is_state_live = ARENA_NEW(&p->memory, bool, p->model->state_count);
    for (bool changed = true; changed;) {
        changed = false;
        for (int id = SK_STEP; id < SK_FUNCTION_COUNT; id++) {
            const program_function *f = &p->functions[id];
            if (f->graph)
                changed |= graph_mark_live(f->graph, f->states, p->is_state_live);
        }
    }
}

static void mark_all_live(program_function *f)
{
    reset_liveness(f->graph);
    graph_mark_live(f->graph, NULL, NULL);
    for (size_t id = 0; id < f->graph->count; id++)
        if (f->graph->nodes[id]->op == NODE_STORE)
            f->varies |= f->graph->nodes[id]->varies | f->graph->nodes[id]->arg[1]->varies;
}

static bool variant_has_function(const program *p, sk_function_id id)
{
    switch (id) {
    case SK_DECLARE:
    case SK_GENERATE:
        return p->variant != VARIANT_GAUSSIAN;
    case SK_MOMENTS:
        return p->variant == VARIANT_GAUSSIAN;
    case SK_DERIVATIVE:
        return p->variant == VARIANT_DETERMINISTIC && p->model->dynamics != DYNAMICS_STEP;
    case SK_INITIAL:
    case SK_STEP:
    case SK_OBSERVE:
        return true;
    case SK_FUNCTION_COUNT:
        break;
    }
    assert(false);
    return false;
}

static void build_functions(program *p)
{
    if (p->variant == VARIANT_GAUSSIAN && p->model->dynamics != DYNAMICS_STEP) {
        ir_block reactions = p->model->reactions;
        unsupported_reason_record(&p->twisting_unsupported, "reactions do not have normal noise",
                                  reactions.count ? reactions.stmts[reactions.count - 1].span
                                                  : (ir_span){0});
        p->kalman_unsupported = p->twisting_unsupported;
        return;
    }
    find_single_assignments(p);
    rounding_find_time_scales(p);
    for (sk_function_id id = 0; id < SK_FUNCTION_COUNT; id++)
        if (variant_has_function(p, id))
            build_function(p, id);
    find_live_states(p);
    for (int id = 0; id < SK_FUNCTION_COUNT; id++)
        if (p->functions[id].graph)
            mark_all_live(&p->functions[id]);
    if (p->variant != VARIANT_GAUSSIAN)
        return;
    program_find_linearity(p);
    if (!p->functions[SK_INITIAL].noise_count && !p->functions[SK_STEP].noise_count)
        unsupported_reason_record(&p->twisting_unsupported,
                                  "the states have no normal noise to twist", (ir_span){0});
}

static bool build_guarded(program *p, skua_error *err)
{
    jmp_buf failure;
    p->memory.on_failure = &failure;
    switch (setjmp(failure)) {
    case 0:
        build_functions(p);
        return true;
    case GRAPH_TOO_LARGE:
        p->kalman_unsupported = p->twisting_unsupported =
            (unsupported_reason){"the model is too large for it", {0}};
        return p->variant == VARIANT_GAUSSIAN ||
               error_set(err, SKUA_ERR_MODEL,
                         "%s: the model is too large: one block needs over %d operations",
                         p->model->file, NODE_LIMIT);
    default:
        return error_out_of_memory(err);
    }
}

program *program_build(const ir_model *model, program_variant variant, skua_error *err)
{
    program *p = calloc(1, sizeof *p);
    if (!p) {
        error_out_of_memory(err);
        return NULL;
    }
    p->model = model;
    p->variant = variant;
    bool built = build_guarded(p, err);
    p->memory.on_failure = NULL;
    if (built)
        return p;
    program_free(p);
    return NULL;
}

void program_free(program *p)
{
    if (!p)
        return;
    arena_free(&p->memory);
    free(p);
}
