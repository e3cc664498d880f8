/* Assigns phases in one backward pass over the nodes, then scratch memory in another. */
#include "graph/schedule.h"

static phase get_earliest_phase(const node *n, sk_function_id function)
{
    if (function == SK_DECLARE || n->op == OP_NUMBER || n->op >= NODE_LOAD)
        return PER_CALL;
    if (!(n->varies & ~(unsigned)VARIES_PARAM))
        return PER_PROPOSAL;
    bool from_data = !(n->varies & ~(unsigned)(VARIES_COLUMN | VARIES_TIME));
    return function == SK_OBSERVE && from_data && is_transcendental(n) ? PER_FIT : PER_CALL;
}

static void mark_arguments_needed(schedule *s, const node *n, phase needed_phase)
{
    for (int i = 0; i < n->arity; i++)
        s->placements[n->arg[i]->id].needed[needed_phase] = true;
}

static void assign_phases(schedule *s, sk_function_id function, size_t results[PHASE_COUNT])
{
    for (size_t id = s->graph->count; id-- > 0;) {
        const node *n = s->graph->nodes[id];
        placement *at = &s->placements[id];
        at->needed[PER_CALL] |= n->live && n->op >= NODE_STORE;
        at->phase = at->needed[PER_CALL] ? get_earliest_phase(n, function) : PER_CALL;
        if (at->phase != PER_CALL) {
            at->needed[at->phase] = at->is_spilled = true;
            at->slot = results[at->phase]++;
        }
        at->is_on_hot_path |= n->live && n->op >= NODE_STORE;
        for (int i = 0; at->is_on_hot_path && i < (n->op == NODE_CHECK ? 1 : n->arity); i++)
            s->placements[n->arg[i]->id].is_on_hot_path = true;
        for (phase needed_phase = 0; needed_phase < PHASE_COUNT; needed_phase++)
            if (at->needed[needed_phase] && (needed_phase != PER_CALL || at->phase == PER_CALL))
                mark_arguments_needed(s, n, needed_phase);
    }
}

static void spill_vector(schedule *s, const node *n)
{
    placement *at = &s->placements[n->id];
    if (!at->is_spilled)
        at->slot = s->vector_rows++;
    at->is_spilled = true;
}

static void assign_memory(schedule *s)
{
    for (size_t id = s->graph->count; id-- > 0;) {
        const node *n = s->graph->nodes[id];
        if (!s->placements[id].needed[PER_CALL])
            continue;
        s->placements[id].next_in_stage = s->stages[n->stage];
        s->stages[n->stage] = n;
        if (n->op == NODE_DRAW)
            spill_vector(s, n);
        for (int i = 0; i < n->arity; i++)
            if (is_vector(n->arg[i]) && n->arg[i]->stage != n->stage)
                spill_vector(s, n->arg[i]);
    }
    for (graph_array *array = s->graph->arrays; array; array = array->next) {
        if (array->id != ARRAY_INTERNAL || array->table || !array->live)
            continue;
        size_t *used = array->varies & VARIES_PARTICLE ? &s->vector_rows : &s->scalar_count;
        array->offset = *used;
        *used += array->size;
    }
}

schedule schedule_function(arena *memory, const program_function *f, sk_function_id id,
                           size_t results[PHASE_COUNT])
{
    schedule s = {.graph = f->graph,
                  .placements = ARENA_NEW(memory, placement, f->graph->count),
                  .stages = ARENA_NEW(memory, const node *, f->graph->stage + 1)};
    assign_phases(&s, id, results);
    assign_memory(&s);
    return s;
}
