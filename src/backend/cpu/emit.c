/* Assembles a kernel's source: tables, functions, hoisted phases and the sk_kernel. */
#include "backend/cpu/emit.h"

#include "backend/cpu/emit_operation.h"
#include "backend/cpu/emit_stages.h"

static const char *const function_names[SK_FUNCTION_COUNT] = {
    "declare", "initial", "step", "observe", "generate", "moments", "derivative"};

static void emit_tables(text *out, const graph *g, size_t *count)
{
    for (graph_array *array = g->arrays; array; array = array->next) {
        if (!array->table || !array->live)
            continue;
        array->offset = (*count)++;
        text_printf(out, "static const double table%zu[] = {", array->offset);
        for (size_t i = 0; i < array->size; i++) {
            emit_number_literal(out, array->table[i]);
            text_printf(out, i % 8 == 7 ? ",\n" : ", ");
        }
        text_printf(out, "};\n");
    }
}

static void emit_phase(text *out, const schedule *schedules, phase when, const char *name)
{
    text_printf(out, "\nstatic void %s(sk_call *call)\n{\n", name);
    for (const schedule *s = schedules; s < schedules + SK_FUNCTION_COUNT; s++) {
        if (!s->graph)
            continue;
        text_printf(out, "{\n");
        for (size_t id = 0; id < s->graph->count; id++) {
            if (s->placements[id].needed[when])
                emit_operation(out, s, s->graph->nodes[id]);
            if (s->placements[id].phase == when)
                emit_spill(out, s, s->graph->nodes[id]);
        }
        text_printf(out, "}\n");
    }
    text_printf(out, "}\n");
}

static void emit_program(text *out, const program *p, arena *memory)
{
    schedule schedules[SK_FUNCTION_COUNT] = {0};
    size_t results[PHASE_COUNT] = {0}, tables = 0, rows = 0, scalars = 0;
    bool gaussian = p->variant == VARIANT_GAUSSIAN;
    text_printf(out, "#include \"runtime/cpu/%s.h\"\n\n", gaussian ? "twist" : "kernel");
    for (int id = 0; id < SK_FUNCTION_COUNT; id++) {
        if (!p->functions[id].graph)
            continue;
        schedule *s = &schedules[id];
        *s = schedule_function(memory, &p->functions[id], (sk_function_id)id, results);
        rows = s->vector_rows > rows ? s->vector_rows : rows;
        scalars = s->scalar_count > scalars ? s->scalar_count : scalars;
        emit_tables(out, s->graph, &tables);
        emit_stages(out, s, function_names[id], id != SK_DECLARE, memory);
    }
    emit_phase(out, schedules, PER_PROPOSAL, "hoist");
    emit_phase(out, schedules, PER_FIT, "tabulate");

    text_printf(out, "\nconst sk_kernel skua_kernel = {\nSK_KERNEL_COMMON,\n%s.function = {",
                gaussian ? ".twist = sk_draw_twisted, .compute_log_twist = sk_compute_log_twist,\n"
                         : "");
    for (int id = 0; id < SK_FUNCTION_COUNT; id++)
        text_printf(out, "%s, ", schedules[id].graph ? function_names[id] : "0");
    text_printf(out,
                "},\n.hoist = hoist, .tabulate = tabulate,\n"
                ".hoisted_count = %zu, .row_term_count = %zu,\n"
                ".scratch_bytes = %zu * SK_ROW * sizeof(vreal) + %zu * sizeof(double)};\n",
                results[PER_PROPOSAL], results[PER_FIT], rows, scalars);
}

static bool emit_guarded(text *out, const program *p, arena *memory)
{
    jmp_buf failure;
    memory->on_failure = &failure;
    if (setjmp(failure))
        out->failed = true;
    else
        emit_program(out, p, memory);
    memory->on_failure = NULL;
    return !out->failed;
}

bool emit_kernel(const program *p, text *out, skua_error *err)
{
    arena memory = {0};
    bool done = emit_guarded(out, p, &memory);
    arena_free(&memory);
    return done || error_out_of_memory(err);
}
