#include "backend/cpu/cost.h"

double estimate_operation_cost(const node *n)
{
    const double arithmetic_cost = 0.12;
    if (n->op == NODE_DRAW)
        return n->arity ? 30 : 5;
    if (n->op == NODE_CALL && n->function == FUNCTION_CLAMP_UPPER)
        return arithmetic_cost;
    if (n->op == NODE_CALL || n->op == OP_POW || n->op == OP_LGAMMA)
        return 12;
    if (is_transcendental(n) || n->op == NODE_RANDOM)
        return 3;
    return n->op == OP_NUMBER ? 0 : n->op == OP_DIV || n->op == OP_SQRT ? 0.7 : arithmetic_cost;
}

size_t estimate_float32_event_cost(const float32_network *net)
{
    return 5 * (size_t)SK_COST_UNITS +
           2 * (net->node_count + 4 * net->reaction_count + net->change_count);
}
