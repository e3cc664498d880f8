/* Lowers the right side of `~`, and checks constant arguments against the distribution's row. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "lang/lower.h"

/* Also by its own name, in any case. Returns DISTRIBUTION_COUNT if there is none. */
static ir_distribution_kind find_by_alias(const char *word)
{
    for (ir_distribution_kind kind = 0; kind < DISTRIBUTION_COUNT; kind++) {
        const ir_distribution_info *info = ir_distribution_get_info(kind);
        if (!strcasecmp(word, info->name))
            return kind;
        for (int i = 0; i < IR_MAX_ALIASES && info->aliases[i]; i++)
            if (!strcasecmp(word, info->aliases[i]))
                return kind;
    }
    return DISTRIBUTION_COUNT;
}

static const char *format_call(lowering *l, const ir_distribution_info *form)
{
    const char *call = form->name;
    for (int i = 0; i < form->arity; i++)
        call = arena_printf(&l->d->scratch, "%s%s%s%s", call, i ? ", " : "(", form->argument[i],
                            form->requires_names ? " = ..." : "");
    return arena_printf(&l->d->scratch, "`%s)`", call);
}

static ir_distribution_info get_reciprocal_form(const ir_distribution_info *form)
{
    ir_distribution_info other = *form;
    other.argument[form->arity - 1] = form->reciprocal_argument;
    return other;
}

static const char *format_usage(lowering *l, const ir_distribution_info *form)
{
    if (!form->reciprocal_argument)
        return format_call(l, form);
    ir_distribution_info other = get_reciprocal_form(form);
    return arena_printf(&l->d->scratch, "%s or %s", format_call(l, &other),
                        format_call(l, ir_distribution_get_info(find_by_alias(form->name))));
}

ir_distribution_kind find_called_distribution(const ast_node *n)
{
    ir_distribution_kind kind = n->kind == AST_CALL ? 0 : DISTRIBUTION_COUNT;
    while (kind < DISTRIBUTION_COUNT &&
           strcmp(n->name->text, ir_distribution_get_info(kind)->name) != 0)
        kind++;
    return kind;
}

bool report_foreign_distribution(lowering *l, const ast_node *call)
{
    const char *word = call->name->text;
    ir_distribution_kind kind = find_by_alias(word);
    /* R and JAGS prefix `d` or `r`. */
    if (kind == DISTRIBUTION_COUNT && (*word == 'd' || *word == 'r'))
        kind = find_by_alias(word + 1);
    if (kind == DISTRIBUTION_COUNT)
        return false;
    bool precision = *word == 'd' && ir_distribution_get_info(kind)->is_gaussian;
    diagnostics_add_error(l->d, call->span, "`%s` is written %s here, after `~`%s", word,
                          format_usage(l, ir_distribution_get_info(kind)),
                          precision ? "; it takes a standard deviation, not a precision" : "");
    return true;
}

static int find_argument(const ir_distribution_info *form, const token *label)
{
    int i = 0;
    while (i < form->arity && strcmp(form->argument[i], label->name->text) != 0)
        i++;
    return i;
}

bool lower_arguments(lowering *l, const ast_node *call, const ir_distribution_info *form,
                     const ir_expr *arg[3])
{
    const ast_node *given[3] = {0};
    bool named = false;
    for (size_t i = 0; i < call->count; i++) {
        const ast_node *item = call->items[i];
        size_t index = item->label ? (size_t)find_argument(form, item->label) : i;
        const char *fault = NULL;
        if (!item->label && form->requires_names)
            fault = "this argument needs its name, because books disagree on the order";
        else if (!item->label && named)
            fault = "this argument needs its name, because the one before it has one";
        else if (index >= (size_t)form->arity)
            fault =
                item->label ? "there is no such argument here" : "this is one argument too many";
        else if (given[index])
            fault = "this argument is given twice";
        if (fault) {
            diagnostics_add_error(l->d, item->label ? item->label->span : item->span,
                                  "%s; write %s", fault, format_usage(l, form));
            return false;
        }
        named = item->label != NULL;
        given[index] = item;
    }
    bool valid = true;
    for (int i = 0; i < form->arity; i++) {
        if (!given[i])
            diagnostics_add_error(l->d, call->span, "`%s` is missing; write %s", form->argument[i],
                                  format_usage(l, form));
        valid &= given[i] && (arg[i] = lower_expression(l, given[i]));
    }
    return valid;
}

/* What a constant argument must be, or NULL if it is. */
static const char *describe_violation(ir_domain domain, double x)
{
    switch (domain) {
    case DOMAIN_FINITE:
        return isfinite(x) ? NULL : "a finite number";
    case DOMAIN_NON_NEGATIVE:
        return x >= 0 && isfinite(x) ? NULL : "finite, and 0 or more";
    case DOMAIN_POSITIVE:
        return x > 0 && isfinite(x) ? NULL : "finite and above 0";
    case DOMAIN_POSITIVE_OR_INFINITE:
        return x > 0 ? NULL : "above 0";
    case DOMAIN_PROBABILITY:
        return x >= 0 && x <= 1 ? NULL : "from 0 to 1";
    case DOMAIN_COUNT:
        break;
    }
    return x >= 0 && isfinite(x) && x == floor(x) ? NULL : "an integer, 0 or more";
}

static bool are_constants(const ir_expr *a, const ir_expr *b)
{
    return a && a->op == OP_NUMBER && b->op == OP_NUMBER;
}

static void check_truncation(lowering *l, const ir_distribution *distribution)
{
    if (!are_constants(distribution->lower, distribution->upper))
        return;
    ir_span span = span_join(distribution->lower->span, distribution->upper->span);
    const ir_distribution_info *info = ir_distribution_get_info(distribution->kind);
    double min = info->is_discrete ? -INFINITY : info->support[0];
    double max = info->is_discrete ? INFINITY : info->support[1];
    if (ir_distribution_is_bounded_by_arguments(info) &&
        are_constants(distribution->arg[0], distribution->arg[1])) {
        min = distribution->arg[0]->number;
        max = distribution->arg[1]->number;
    }
    if (!(distribution->lower->number < distribution->upper->number))
        diagnostics_add_error(l->d, span, "the lower bound (%g) must be below the upper (%g)",
                              distribution->lower->number, distribution->upper->number);
    else if (distribution->upper->number <= min || distribution->lower->number >= max)
        diagnostics_add_error(l->d, span, "this distribution has no values between these bounds");
}

static void check_constants(lowering *l, const ir_stmt *s, const ir_distribution_info *form)
{
    const ir_distribution *distribution = &s->distribution;
    for (int i = 0; i < form->arity; i++) {
        if (distribution->arg[i]->op != OP_NUMBER)
            continue;
        /* A draw may be a point mass, but that has no density. */
        ir_domain domain = form->domain[i];
        /* The Kalman filter takes an observation without error; the others refuse it. */
        bool is_exact = s->kind == STMT_OBSERVE && !distribution->lower && form->is_gaussian;
        if (domain == DOMAIN_NON_NEGATIVE && !form->is_discrete && s->kind != STMT_DRAW &&
            !is_exact)
            domain = DOMAIN_POSITIVE;
        const char *requirement = describe_violation(domain, distribution->arg[i]->number);
        if (requirement)
            diagnostics_add_error(l->d, distribution->arg[i]->span,
                                  "the `%s` of %s must be %s, but this is %g", form->argument[i],
                                  form->name, requirement, distribution->arg[i]->number);
    }
    if (ir_distribution_is_bounded_by_arguments(form) &&
        are_constants(distribution->arg[0], distribution->arg[1]) &&
        distribution->arg[0]->number >= distribution->arg[1]->number)
        diagnostics_add_error(l->d, distribution->arg[0]->span,
                              "the `%s` of %s (%g) must be below its `%s` (%g)", form->argument[0],
                              form->name, distribution->arg[0]->number, form->argument[1],
                              distribution->arg[1]->number);
    check_truncation(l, distribution);
}

/* A bound of `inf` is infinity even in a model that has a variable of that name. */
static const ir_expr *lower_bound(lowering *l, const ast_node *n)
{
    bool negated = n->kind == AST_OP && n->op == OP_NEG;
    if (is_plain_name(negated ? n->items[0] : n, "inf"))
        return make_number(l, n->span, negated ? -INFINITY : INFINITY);
    return lower_expression(l, n);
}

static void report_unknown_distribution(lowering *l, const ast_node *n)
{
    if (n->kind == AST_CALL && report_foreign_distribution(l, n))
        return;
    name_suggestion near = {.unknown_name = n->kind == AST_CALL ? n->name->text : ""};
    for (ir_distribution_kind kind = 0; kind < DISTRIBUTION_COUNT; kind++)
        suggestion_add_candidate(&near, ir_distribution_get_info(kind)->name);
    if (n->kind == AST_CALL)
        diagnostics_add_error(l->d, n->span, "there is no distribution `%s`%s", n->name->text,
                              near.best ? suggestion_format_hint(l->d, &near)
                                        : "; to set a value, write `=`, not `~`");
    else
        diagnostics_add_error(
            l->d, n->span,
            "`~` takes one distribution and nothing else, as in `x ~ normal(x + a, sd)`; to "
            "set a value, write `=`");
}

bool lower_distribution(lowering *l, const statement *s, ir_stmt *into)
{
    ir_distribution *distribution = &into->distribution;
    const ast_node *call = s->value;
    distribution->kind = find_called_distribution(call);
    if (distribution->kind == DISTRIBUTION_COUNT) {
        report_unknown_distribution(l, call);
        return false;
    }
    size_t previous_error_count = l->d->total_error_count;
    const ir_distribution_info *form = ir_distribution_get_info(distribution->kind);
    ir_distribution_info reciprocal_form = get_reciprocal_form(form);
    for (size_t i = 0; form->reciprocal_argument && i < call->count; i++)
        if (call->items[i]->label &&
            !strcmp(call->items[i]->label->name->text, form->reciprocal_argument))
            form = &reciprocal_form;
    bool valid = lower_arguments(l, call, form, distribution->arg);
    if (form->is_discrete && into->kind == STMT_PRIOR)
        diagnostics_add_error(l->d, call->span,
                              "a prior must be continuous, but `%s` gives integers", form->name);
    else if (form->is_discrete && s->lower)
        diagnostics_add_error(l->d, s->lower->span,
                              "only a continuous distribution can be truncated");
    if (s->lower) {
        distribution->lower = lower_bound(l, s->lower);
        distribution->upper = lower_bound(l, s->upper);
        valid &= distribution->lower && distribution->upper;
    }
    if (!valid)
        return false;
    if (!l->dead)
        check_constants(l, into, form);
    if (form == &reciprocal_form) {
        const ir_expr **last = &distribution->arg[form->arity - 1];
        *last = make_op(l, OP_DIV, (*last)->span, make_number(l, (*last)->span, 1), *last, NULL);
    }
    return previous_error_count == l->d->total_error_count;
}
