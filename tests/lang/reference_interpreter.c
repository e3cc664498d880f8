#include "reference_interpreter.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static double evaluate(reference_interpreter *p, const ir_expr *x);

static double *find_element(reference_interpreter *p, const ir_var *var,
                            const ir_expr *const *index)
{
    size_t at = 0;
    for (int i = 0; i < var->rank; i++)
        at = at * var->extent[i] + (size_t)evaluate(p, index[i]) - 1;
    return &p->values.of[var->id][at];
}

static double perturb(reference_interpreter *p, double x)
{
    return p->jitter > 0 ? x * (1 + p->jitter * (2 * gsl_rng_uniform(p->rng) - 1)) : x;
}

static double perturb_unless_integer(reference_interpreter *p, double x)
{
    return x == floor(x) && fabs(x) < 1e15 ? x : perturb(p, x);
}

static double apply_exact_operation(ir_op op, double a, double b)
{
    switch (op) {
    case OP_MIN:
        return a < b ? a : b;
    case OP_MAX:
        return a > b ? a : b;
    case OP_LT:
        return a < b;
    case OP_LE:
        return a <= b;
    case OP_GT:
        return a > b;
    case OP_GE:
        return a >= b;
    case OP_EQ:
        return a == b;
    case OP_NE:
        return a != b;
    case OP_AND:
        return a != 0 && b != 0;
    case OP_OR:
        return a != 0 || b != 0;
    case OP_NEG:
        return -a;
    case OP_NOT:
        return a == 0;
    case OP_ABS:
        return fabs(a);
    case OP_FLOOR:
        return floor(a);
    case OP_CEIL:
        return ceil(a);
    case OP_ROUND:
        return rint(a);
    default:
        return NAN;
    }
}

/* The sign of a remainder of 0 is unspecified. */
static double compute_remainder(reference_interpreter *p, double a, double b)
{
    if (isinf(b) && isfinite(a))
        return a == 0 || (a < 0) == (b < 0) ? a : b;
    double near = a == floor(a) && b == floor(b) && fabs(a) < 1e15 ? a : perturb(p, a);
    double rest = near - b * floor(near / b);
    return rest == 0 && perturb(p, 1) < 1 ? -0.0 : rest;
}

static double apply_operation(reference_interpreter *p, ir_op op, double a, double b, double c)
{
    static double (*const functions[OP_COUNT])(double) = {
        [OP_EXP] = exp, [OP_EXPM1] = expm1, [OP_LOG] = log, [OP_LOG1P] = log1p, [OP_SQRT] = sqrt,
        [OP_SIN] = sin, [OP_COS] = cos,     [OP_TAN] = tan, [OP_TANH] = tanh,   [OP_ATAN] = atan};
    int sign;
    switch (op) {
    case OP_ADD:
        return perturb_unless_integer(p, a + b);
    case OP_SUB:
        return perturb_unless_integer(p, a - b);
    case OP_MUL:
        return perturb_unless_integer(p, a * b);
    case OP_DIV:
        return perturb_unless_integer(p, a / b);
    case OP_POW:
        return perturb(p, pow(a, b));
    case OP_MOD:
        return compute_remainder(p, a, b);
    case OP_LOGIT:
        return perturb(p, log(a) - log(1 - a));
    case OP_INV_LOGIT:
        return perturb(p, 1 / (1 + exp(-a)));
    case OP_LGAMMA:
        return perturb(p, lgamma_r(a, &sign));
    case OP_NORMAL_CDF:
        return c < 0 ? NAN : c == 0 ? a >= b : perturb(p, gsl_cdf_ugaussian_P((a - b) / c));
    default:
        return functions[op] ? perturb(p, functions[op](a)) : apply_exact_operation(op, a, b);
    }
}

static double evaluate(reference_interpreter *p, const ir_expr *x)
{
    if (x->op == OP_NUMBER)
        return x->number;
    if (x->op == OP_READ)
        return *find_element(p, x->var, x->arg);
    if (x->op == OP_TIME || x->op == OP_DT)
        return x->op == OP_TIME ? p->t : p->dt;
    double a = evaluate(p, x->arg[0]);
    if (x->op == OP_IF)
        return isnan(a) ? a : evaluate(p, x->arg[a != 0 ? 1 : 2]);
    double b = x->arg[1] ? evaluate(p, x->arg[1]) : 0;
    if (x->op == OP_SUM) {
        double sum = 0;
        for (int k = (int)a; k <= (int)b; k++) {
            p->values.of[x->var->id][0] = k;
            sum = perturb_unless_integer(p, sum + evaluate(p, x->arg[2]));
        }
        return sum;
    }
    double c = x->arg[2] ? evaluate(p, x->arg[2]) : 0;
    if (x->op == OP_IS_FINITE)
        return isfinite(a) != 0;
    if (x->op == OP_AND && (a == 0 || b == 0))
        return 0;
    if (x->op == OP_OR && (a < 0 || a > 0 || b < 0 || b > 0))
        return 1;
    return isnan(a) || isnan(b) || isnan(c) ? NAN : apply_operation(p, x->op, a, b, c);
}

static void add_log_density(reference_interpreter *p, const ir_stmt *s)
{
    double y = *find_element(p, s->lvalue.var, s->lvalue.index);
    if (isnan(y))
        return;
    double a = evaluate(p, s->value ? s->value : s->distribution.arg[0]);
    if (s->kind == STMT_LOGDENSITY)
        p->loglik += a;
    else if (s->distribution.kind == DISTRIBUTION_NORMAL)
        p->loglik += log(gsl_ran_gaussian_pdf(y - a, evaluate(p, s->distribution.arg[1])));
    else if (s->distribution.kind == DISTRIBUTION_POISSON)
        p->loglik += log(gsl_ran_poisson_pdf((unsigned)y, a));
    else
        p->loglik += log(
            gsl_ran_binomial_pdf((unsigned)y, evaluate(p, s->distribution.arg[1]), (unsigned)a));
}

static double draw_value(reference_interpreter *p, const ir_stmt *s)
{
    double mean = evaluate(p, s->distribution.arg[0]), sd = sqrt(mean);
    if (s->distribution.kind == DISTRIBUTION_EXPONENTIAL) {
        if (!p->finding_rates)
            p->held[p->held_count] = gsl_ran_exponential(p->rng, 1 / mean);
        return p->held[p->held_count++];
    }
    if (s->distribution.kind == DISTRIBUTION_NORMAL)
        sd = evaluate(p, s->distribution.arg[1]);
    if (s->distribution.kind == DISTRIBUTION_BINOMIAL) {
        double probability = evaluate(p, s->distribution.arg[1]);
        mean *= probability;
        sd = sqrt(mean * (1 - probability));
    }
    double drawn = p->outcome->of[s->lvalue.var->id][0], z = (drawn - mean) / sd;
    p->draws++;
    p->sum += z;
    p->squares += z * z;
    return drawn;
}

static void record_reaction(reference_interpreter *p, const ir_stmt *s)
{
    reference_reaction *r = &p->reactions[p->reaction_count++];
    *r = (reference_reaction){.rate = evaluate(p, s->value), .changes = s->change_count};
    for (size_t i = 0; i < s->change_count; i++) {
        r->state[i] = find_element(p, s->changes[i].state.var, s->changes[i].state.index);
        r->count[i] = s->changes[i].count->number;
    }
    if (r->changes > 1 && r->state[0] == r->state[1])
        r->count[0] = r->count[1] = 0;
}

static bool is_assignable(const reference_interpreter *p, const ir_stmt *s)
{
    return !p->finding_rates || s->lvalue.var->kind != VAR_STATE;
}

static void run_loop(reference_interpreter *p, const ir_stmt *s)
{
    double results[RANDOM_MAX_SIZE];
    int last = (int)evaluate(p, s->last);
    bool is_slice = s->span.length == WRITTEN_SLICE;
    for (int k = (int)evaluate(p, s->first); k <= last; k++) {
        p->values.of[s->lvalue.var->id][0] = k;
        if (is_slice)
            results[k - 1] = evaluate(p, s->body.stmts->value);
        else
            reference_run(p, s->body);
    }
    if (is_slice && is_assignable(p, s->body.stmts))
        memcpy(p->values.of[s->body.stmts->lvalue.var->id], results, last * sizeof(double));
}

void reference_run(reference_interpreter *p, ir_block block)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        if (s->kind == STMT_FOR)
            run_loop(p, s);
        else if (s->kind == STMT_IF)
            reference_run(p, evaluate(p, s->value) != 0 ? s->body : s->else_body);
        else if (s->kind == STMT_REACTION)
            record_reaction(p, s);
        else if (s->kind == STMT_OBSERVE || s->kind == STMT_LOGDENSITY)
            add_log_density(p, s);
        else if (is_assignable(p, s))
            *find_element(p, s->lvalue.var, s->lvalue.index) =
                s->value ? evaluate(p, s->value) : draw_value(p, s);
    }
}

static double run_reactions_block(reference_interpreter *p, bool finding_rates)
{
    p->finding_rates = finding_rates;
    p->held_count = p->reaction_count = 0;
    reference_run(p, p->model->step);
    p->finding_rates = false;
    double total = 0;
    for (size_t i = 0; i < p->reaction_count; i++)
        total += p->reactions[i].rate;
    return total;
}

static void fire_reaction(const reference_reaction *r, double times)
{
    for (size_t i = 0; i < r->changes; i++)
        *r->state[i] += times * r->count[i];
}

/* The exits from one state are a multinomial, drawn here as binomials on those still left. */
static void run_leap(reference_interpreter *p)
{
    double times[REFERENCE_MAX_ITEMS] = {0};
    const reference_reaction *all = p->reactions;
    for (size_t i = 0; i < p->reaction_count; i++) {
        if (all[i].count[0] >= 0) {
            times[i] = gsl_ran_poisson(p->rng, all[i].rate * p->dt);
            continue;
        }
        double members = *all[i].state[0], remaining_probability = members, total = 0, earlier = 0;
        for (size_t k = 0; k < p->reaction_count; k++) {
            if (all[k].count[0] >= 0 || all[k].state[0] != all[i].state[0])
                continue;
            total += all[k].rate;
            earlier += k < i ? all[k].rate : 0;
            remaining_probability -= times[k];
        }
        double probability = -expm1(-p->dt * total / members) / total;
        if (total > 0)
            times[i] =
                gsl_ran_binomial(p->rng, probability * all[i].rate / (1 - probability * earlier),
                                 (unsigned)remaining_probability);
    }
    for (size_t i = 0; i < p->reaction_count; i++)
        fire_reaction(&all[i], times[i]);
}

void reference_run_reactions(reference_interpreter *p)
{
    run_reactions_block(p, false);
    double total = run_reactions_block(p, true), left = p->dt;
    if (p->model->dynamics == DYNAMICS_LEAP) {
        run_leap(p);
        return;
    }
    while (total > 0 && (left -= gsl_ran_exponential(p->rng, 1 / total)) > 0) {
        double pick = total * gsl_rng_uniform(p->rng);
        size_t i = 0;
        while (i + 1 < p->reaction_count && (pick -= p->reactions[i].rate) >= 0)
            i++;
        fire_reaction(&p->reactions[i], 1);
        total = run_reactions_block(p, true);
    }
}
