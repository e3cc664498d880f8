#include "backend/cpu/emit_float32_events.h"

#include "backend/cpu/cost.h"

static void emit_float32_operation(text *out, float32_operation operation)
{
    static const char symbols[] = {
        [FLOAT32_ADD] = '+', [FLOAT32_SUB] = '-', [FLOAT32_MUL] = '*', [FLOAT32_DIV] = '/'};
    const int *operand = operation.operand;
    switch (operation.op) {
    case FLOAT32_INTEGER:
        text_printf(out, "sk_float32_splat(%d)", operand[0]);
        break;
    case FLOAT32_TERM:
        text_printf(out, "terms[%d]", operand[0]);
        break;
    case FLOAT32_COUNT:
        text_printf(out, "sk_to_float32(counts[%d])", operand[0]);
        break;
    case FLOAT32_ADD:
    case FLOAT32_SUB:
    case FLOAT32_MUL:
    case FLOAT32_DIV:
        text_printf(out, "n%d %c n%d", operand[0], symbols[operation.op], operand[1]);
        break;
    }
}

static void emit_rates(text *out, const float32_network *net)
{
    text_printf(out, "static inline void float32_rates(const vint32 *counts, "
                     "const vfloat32 *terms, vfloat32 *rates)\n{\n");
    for (size_t i = 0; i < net->operation_count; i++) {
        text_printf(out, "const vfloat32 n%zu = ", i);
        emit_float32_operation(out, net->operations[i]);
        text_printf(out, ";\n");
    }
    for (size_t j = 0; j < net->reaction_count; j++)
        text_printf(out, "rates[%zu] = n%d;\n", j, net->rates[j]);
    text_printf(out, "}\n\n");
}

void emit_float32_events(text *out, const float32_network *net)
{
    text_printf(out, "\n#include \"runtime/cpu/float32_events.h\"\n\n");
    emit_rates(out, net);
    text_printf(out, "static bool float32_events(sk_call *call, vreal *states, const vreal *terms, "
                     "vreal *left)\n{\nstatic const sk_float32_count counts[] = {");
    for (size_t i = 0; i < net->count_count; i++)
        text_printf(out, "{%zu, %d}, ", net->counts[i].slot, net->counts[i].is_read);
    text_printf(out, "};\nstatic const sk_float32_change changes[] = {");
    for (const float32_change *c = net->changes; c < net->changes + net->change_count; c++)
        text_printf(out, "{%d, %d, %d}, ", c->reaction, c->count_index, c->delta);
    text_printf(out,
                "};\nconst sk_float32_network net = "
                "{%zu, %zu, %zu, %zu, counts, changes, float32_rates, %zu};\n"
                "vfloat32 memory[SK_FLOAT32_VECTORS * (SK_FLOAT32_FIXED + %zu)], rates[%zu];\n"
                "return sk_float32_events(net, call, states, terms, left, memory, rates);\n}\n",
                net->count_count, net->term_count, net->reaction_count, net->change_count,
                estimate_float32_event_cost(net),
                net->count_count + net->term_count + net->reaction_count, net->reaction_count);
}
