/* Whether a Gaussian program is linear in its states and noise, however the model is written,
 * and whether its states can be expected to have one mode given the data. */
#include "graph/linearity.h"

typedef enum { CONSTANT, AFFINE, NONLINEAR } degree;

/* How a value follows a single affine function of the states. Each kind is also the ones before. */
typedef enum { NON_MONOTONE, MONOTONE, POSITIVE, EXPONENTIAL } monotonicity;

typedef struct {
    degree degree;
    monotonicity monotonicity;
    const node *cause; /* the first operation on the way here that is not affine */
} dependence;

static degree get_degree(const node *n, const dependence *dependences)
{
    degree arg[NODE_MAX_ARGS] = {CONSTANT}, highest = CONSTANT;
    for (int i = 0; i < n->arity; i++) {
        arg[i] = dependences[n->arg[i]->id].degree;
        highest = arg[i] > highest ? arg[i] : highest;
    }
    switch (n->op) {
    case NODE_LOAD:
        return is_vector(n) ? AFFINE : CONSTANT;
    case OP_ADD:
    case OP_SUB:
    case OP_NEG:
    case NODE_STORE:
        return highest;
    case OP_MUL:
        return arg[0] && arg[1] ? NONLINEAR : highest;
    case OP_DIV:
        return arg[1] ? NONLINEAR : highest;
    case NODE_SELECT:
        return arg[0] ? NONLINEAR : highest;
    default:
        return highest ? NONLINEAR : CONSTANT;
    }
}

/* `x` is the one argument that varies. */
static monotonicity propagate_monotonicity(const node *n, const node *x, monotonicity inner)
{
    monotonicity capped = inner > POSITIVE ? POSITIVE : inner;
    switch (n->op) {
    case OP_ADD:
    case OP_MIN:
    case OP_MAX:
        return capped;
    case OP_MUL:
    case OP_SQRT:
        return inner;
    case OP_DIV:
        return x == n->arg[0] || inner >= POSITIVE ? inner : NON_MONOTONE;
    case OP_POW:
        return inner >= POSITIVE ? inner : NON_MONOTONE;
    case OP_EXP:
        return inner ? POSITIVE : NON_MONOTONE;
    case OP_SUB:
    case OP_NEG:
    case OP_EXPM1:
    case OP_LOG:
    case OP_LOG1P:
    case OP_TANH:
    case OP_ATAN:
        return inner ? MONOTONE : NON_MONOTONE;
    case NODE_SELECT:
        return x == n->arg[0] ? NON_MONOTONE : inner;
    default:
        return NON_MONOTONE;
    }
}

static monotonicity get_monotonicity(const node *n, const dependence *dependences)
{
    if (n->op == OP_EXP && dependences[n->arg[0]->id].degree == AFFINE)
        return EXPONENTIAL;
    const node *varying = NULL;
    monotonicity weakest = EXPONENTIAL;
    int count = 0;
    for (int i = 0; i < n->arity; i++) {
        dependence arg = dependences[n->arg[i]->id];
        if (arg.degree == CONSTANT)
            continue;
        varying = n->arg[i];
        weakest = arg.monotonicity < weakest ? arg.monotonicity : weakest;
        count++;
    }
    if (count == 1)
        return propagate_monotonicity(n, varying, weakest);
    if (n->op == NODE_SELECT && dependences[n->arg[0]->id].degree == CONSTANT)
        return weakest;
    return (n->op == OP_MUL || n->op == OP_DIV) && weakest == EXPONENTIAL ? EXPONENTIAL
                                                                          : NON_MONOTONE;
}

static dependence *find_dependences(program *p, const program_function *f)
{
    dependence *dependences = ARENA_NEW(&p->memory, dependence, f->graph->count);
    for (size_t id = 0; dependences && id < f->graph->count; id++) {
        const node *n = f->graph->nodes[id];
        bool unwritten_output = n->op == NODE_LOAD && n->array == f->output;
        degree d = unwritten_output ? CONSTANT : get_degree(n, dependences);
        dependences[id] =
            (dependence){d, d == NONLINEAR ? get_monotonicity(n, dependences) : MONOTONE, n};
        for (int i = n->arity; i-- > 0;)
            if (dependences[n->arg[i]->id].degree == NONLINEAR)
                dependences[id].cause = dependences[n->arg[i]->id].cause;
    }
    return dependences;
}

/* A check's values follow its mask and check id; a normal's sd is the second. */
static bool checks_varying_sd(const program *p, const node *n, const dependence *dependences)
{
    return n->op == NODE_CHECK &&
           p->checks[(size_t)n->arg[1]->number - 1].kind == FAULT_ARGUMENTS &&
           dependences[n->arg[3]->id].degree != CONSTANT;
}

static void find_nonlinearity(program *p, const program_function *f, unsupported_reason *reason)
{
    const dependence *dependences = find_dependences(p, f);
    for (size_t id = 0; id < f->graph->count; id++) {
        const node *n = f->graph->nodes[id];
        if (checks_varying_sd(p, n, dependences))
            unsupported_reason_record(reason, "this sd depends on the state", n->span);
        if (n->op != NODE_STORE || (n->array == f->states && !p->is_state_live[n->first]))
            continue;
        bool mean = n->array == f->states || n->first < p->model->column_count;
        if (dependences[id].degree > (mean ? AFFINE : CONSTANT))
            unsupported_reason_record(reason, "this is not linear in the states",
                                      dependences[id].cause->span);
    }
}

static bool is_unimodal(const observation *o, const dependence *dependences)
{
    int varying = 0;
    for (size_t i = 0; i < 3; i++) {
        if (o->limit[i] && dependences[o->limit[i]->id].degree != CONSTANT)
            return false;
        if (o->arg[i] && dependences[o->arg[i]->id].monotonicity == NON_MONOTONE)
            return false;
        varying += o->arg[i] && dependences[o->arg[i]->id].degree != CONSTANT;
    }
    /* With heavy tails, each outlier can add a mode. */
    bool light_tails =
        o->kind != DISTRIBUTION_COUNT && !ir_distribution_get_info(o->kind)->has_heavy_tails;
    return varying <= light_tails;
}

/* Whether `n` is 1 / (1 + exp(affine)), as `inv_logit` of a linear form is. */
static bool is_logistic(const node *n, const dependence *dependences)
{
    if (n->op != OP_DIV || !is_value(n->arg[0], 1) || n->arg[1]->op != OP_ADD)
        return false;
    node *const *terms = n->arg[1]->arg;
    return (is_value(terms[0], 1) && dependences[terms[1]->id].monotonicity == EXPONENTIAL) ||
           (is_value(terms[1], 1) && dependences[terms[0]->id].monotonicity == EXPONENTIAL);
}

/* The LINK_* flags that describe `n`. */
static unsigned find_links(const node *n, const dependence *dependences)
{
    bool is_log_of_exponential =
        n->op == OP_LOG && dependences[n->arg[0]->id].monotonicity == EXPONENTIAL;
    return (dependences[n->id].degree == AFFINE ? LINK_AFFINE : 0U) |
           (dependences[n->id].monotonicity == EXPONENTIAL ? LINK_EXPONENTIAL : 0U) |
           (is_log_of_exponential ? LINK_LOG_OF_EXPONENTIAL : 0U) |
           (is_logistic(n, dependences) ? LINK_LOGISTIC : 0U);
}

static bool is_log_concave(const observation *o, const dependence *dependences)
{
    for (size_t i = 0; i < 3; i++) {
        if (!o->arg[i] || dependences[o->arg[i]->id].degree == CONSTANT)
            continue;
        if (o->limit[1] || o->kind == DISTRIBUTION_COUNT ||
            !(ir_distribution_get_info(o->kind)->concave_links[i] &
              find_links(o->arg[i], dependences)))
            return false;
    }
    return is_unimodal(o, dependences);
}

bool program_is_log_concave(program *p)
{
    const dependence *dependences = find_dependences(p, &p->functions[SK_OBSERVE]);
    for (size_t i = 0; dependences && i < p->observation_count; i++)
        if (!is_log_concave(&p->observations[i], dependences))
            return false;
    return dependences;
}

static void find_multimodality(program *p)
{
    const dependence *dependences = find_dependences(p, &p->functions[SK_OBSERVE]);
    for (size_t i = 0; i < p->observation_count; i++)
        if (!is_unimodal(&p->observations[i], dependences))
            unsupported_reason_record(&p->unimodality_unproven,
                                      "this observation may suit two separate states",
                                      p->observations[i].span);
}

void program_find_linearity(program *p)
{
    unsupported_reason first = p->twisting_unsupported;
    find_nonlinearity(p, &p->functions[SK_INITIAL], &first);
    find_nonlinearity(p, &p->functions[SK_STEP], &first);
    p->linear_dynamics = !first.reason;
    p->unimodality_unproven = first;
    find_multimodality(p);
    unsupported_reason_record(&first, p->kalman_unsupported.reason, p->kalman_unsupported.span);
    find_nonlinearity(p, &p->functions[SK_MOMENTS], &first);
    p->kalman_unsupported = first;
}
