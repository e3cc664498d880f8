#include "backend/cpu/emit_stages.h"

#include <math.h>

#include "backend/cpu/cost.h"
#include "backend/cpu/emit_float32_events.h"
#include "backend/cpu/emit_operation.h"

/* A C compiler's time grows faster than a function's length. Past this many nodes, each pass over
 * the particles is a function of its own. */
enum { MAX_INLINE_NODES = 1500 };

typedef struct {
    const schedule *schedule;
    const char *name;
    text *out, body;
    size_t loop_depth; /* the loops that are open, from the event loop inwards */
    size_t *passed;    /* by node: 1 + the last stage whose pass took it as an argument */
} stage_emitter;

static void emit_float32_call(stage_emitter *w, const node *n)
{
    emit_float32_events(w->out, n->network);
    text_printf(&w->body, "if (!float32_events(call");
    for (int i = 0; i < n->arity; i++)
        text_printf(&w->body, ", rows + %zu * SK_ROW", n->arg[i]->array->offset);
    text_printf(&w->body, "))\n    active_count = 0;\n");
}

static void emit_control(stage_emitter *w, const node *n)
{
    if (n->op == NODE_LOOP) {
        emit_loop(&w->body, w->schedule, n);
        w->loop_depth += w->loop_depth > 0;
    } else if (n->op == NODE_EVENTS) {
        text_printf(&w->body,
                    "int active[SK_VECTORS], active_count = sk_active_begin(active, vectors);\n");
        if (n->network)
            emit_float32_call(w, n);
        text_printf(&w->body, "uint8_t continuing[SK_VECTORS];\ndouble limit_check_id = 0;\n"
                              "sk_rng rng = *(sk_rng *)call->rng;\ndo {\n");
        w->loop_depth = 1;
    } else if (w->loop_depth == 1) {
        text_printf(&w->body, "active_count = sk_active_next(call, active, active_count, "
                              "continuing, limit_check_id);\n"
                              "} while (active_count);\n*(sk_rng *)call->rng = rng;\n");
        w->loop_depth = 0;
    } else {
        text_printf(&w->body, "}\n");
        w->loop_depth -= w->loop_depth > 0;
    }
}

static bool is_in_pass(const node *n)
{
    return is_vector(n) && n->op != NODE_DRAW;
}

static void emit_pass(const stage_emitter *w, const node *first, text *to)
{
    const schedule *s = w->schedule;
    text_printf(to, w->loop_depth
                        ? "for (int k = 0; k < active_count; k++) {\nconst int v = active[k];\n"
                        : "for (int v = 0; v < vectors; v++) {\n");
    for (const node *n = first; n; n = s->placements[n->id].next_in_stage) {
        if (!is_in_pass(n))
            continue;
        emit_operation(to, s, n);
        if (s->placements[n->id].is_spilled)
            emit_spill(to, s, n);
    }
    text_printf(to, "}\n");
}

static void emit_outlined_pass(stage_emitter *w, const node *first)
{
    text_printf(w->out, "\nSK_NOINLINE void %s%zu(sk_call *call", w->name, first->stage);
    text_printf(&w->body, "%s%zu(call", w->name, first->stage);
    for (const node *n = first; n; n = w->schedule->placements[n->id].next_in_stage) {
        for (int i = 0; is_in_pass(n) && i < n->arity; i++) {
            const node *arg = n->arg[i];
            if (is_vector(arg) || is_number(arg) || w->passed[arg->id] > first->stage)
                continue;
            w->passed[arg->id] = first->stage + 1;
            text_printf(w->out, ", %s n%zu", arg->mask ? "bool" : "double", arg->id);
            text_printf(&w->body, ", n%zu", arg->id);
        }
    }
    text_printf(&w->body, ");\n");
    text_printf(w->out, ")\n{\n#define sk_fail sk_fail_noinline\nSK_LOCALS(0);\n");
    emit_pass(w, first, w->out);
    text_printf(w->out, "#undef sk_fail\n}\n");
}

static void emit_stage(stage_emitter *w, const node *first)
{
    const schedule *s = w->schedule;
    double scalar_cost = PASS_COST, vector_cost = 0;
    bool has_pass = false;
    for (const node *n = first; n; n = s->placements[n->id].next_in_stage) {
        bool is_hoisted = s->placements[n->id].phase != PER_CALL;
        if (s->placements[n->id].is_on_hot_path && !is_hoisted)
            *(is_vector(n) ? &vector_cost : &scalar_cost) += estimate_operation_cost(n);
        if (n->op == NODE_LOOP || n->op == NODE_EVENTS || n->op == NODE_END)
            emit_control(w, n);
        else if (n->op == NODE_DRAW)
            emit_draw(&w->body, s, n);
        else if (is_hoisted)
            emit_reload(&w->body, s, n);
        else if (!is_vector(n))
            emit_operation(&w->body, s, n);
        else
            has_pass = true;
    }
    text_printf(&w->body, "cost += %ld + %ld * %s;\n", lround(scalar_cost * SK_COST_UNITS),
                lround(vector_cost * SK_COST_UNITS), w->loop_depth ? "active_count" : "vectors");
    if (has_pass && !w->loop_depth && s->graph->count > MAX_INLINE_NODES)
        emit_outlined_pass(w, first);
    else if (has_pass)
        emit_pass(w, first, &w->body);
}

void emit_stages(text *out, const schedule *s, const char *name, bool has_particles, arena *memory)
{
    stage_emitter w = {s, name, out, .passed = ARENA_NEW(memory, size_t, s->graph->count)};
    /* Declarations have no scratch memory, and their only temporaries are sums. */
    if (has_particles)
        text_printf(&w.body, "SK_LOCALS(%zu);\n", s->vector_rows);
    else
        text_printf(&w.body, "const int vectors = 0;\ndouble scalars[%zu];\n", s->scalar_count + 1);
    for (size_t stage = 0; stage <= s->graph->stage; stage++)
        emit_stage(&w, s->stages[stage]);
    text_printf(out, "\nstatic void %s(sk_call *call)\n{\nlong cost = %ld;\n", name,
                (long)CALL_COST * SK_COST_UNITS);
    text_append(out, w.body.chars, w.body.length);
    text_printf(out, "call->cost += cost;\n}\n");
    out->failed |= w.body.failed;
    text_free(&w.body);
}
