/* Resolves top-level declarations depth first, so that they may appear in any order. */
#include <math.h>
#include <string.h>

#include "lang/lower.h"

bool is_plain_name(const ast_node *n, const char *word)
{
    return n->kind == AST_NAME && !n->count && !strcmp(n->name->text, word);
}

void read_options(lowering *l, const ast_node *options, const char *const *allowed,
                  const ast_node **found)
{
    for (size_t i = 0; options && i < options->count; i++) {
        const ast_node *item = options->items[i];
        size_t k = 0;
        while (allowed[k] && !(item->label && !strcmp(item->label->name->text, allowed[k])))
            k++;
        ir_span span = item->label ? item->label->span : item->span;
        if (!allowed[0])
            diagnostics_add_error(l->d, span, "this block takes no options");
        else if (!allowed[k] && allowed[1])
            diagnostics_add_error(l->d, span, "expected `%s = ...` or `%s = ...`", allowed[0],
                                  allowed[1]);
        else if (!allowed[k])
            diagnostics_add_error(l->d, span, "expected `%s = ...`, the only option here",
                                  allowed[0]);
        else if (found[k])
            diagnostics_add_error(l->d, span, "this option is given twice");
        else
            found[k] = item;
    }
}

double lower_duration(lowering *l, const ast_node *n, const char *what)
{
    if (is_plain_name(n, "gap")) {
        if (!n->name->symbol)
            return 0;
        diagnostics_add_error(l->d, n->span,
                              "here `gap` means the time between rows; rename the one on line %u",
                              n->name->symbol->span.line);
        return -1;
    }
    double length;
    if (!lower_constant(l, n, what, &length))
        return -1;
    if (length > 0 && isfinite(length))
        return length;
    diagnostics_add_error(l->d, n->span, "%s must be `gap`, or finite and above 0, but this is %g",
                          what, length);
    return -1;
}

void declare_names(lowering *l, statement_list model)
{
    static const ir_var_kind kinds[SYNTAX_KIND_COUNT] = {[SYNTAX_CONST] = VAR_CONST,
                                                         [SYNTAX_PARAM] = VAR_PARAM,
                                                         [SYNTAX_LET] = VAR_DERIVED,
                                                         [SYNTAX_COUNTER] = VAR_STATE,
                                                         [SYNTAX_COVARIATE] = VAR_COVARIATE};
    for (size_t i = 0; i < model.count; i++) {
        const statement *s = &model.items[i];
        if (!s->target || s->kind == SYNTAX_TIME)
            continue;
        symbol *declared = scope_define(l, s->target->name, s->target->span, kinds[s->kind]);
        declared->declaration = s;
        declared->is_counter = s->kind == SYNTAX_COUNTER;
        declared->status = SYMBOL_WAITING;
    }
}

static void add_counter(lowering *l, symbol *s, const ast_node *window)
{
    ir_model *model = l->model;
    if (model->counter_count == IR_MAX_COUNTERS)
        diagnostics_add_fatal_error(
            l->d, s->span,
            "the model declares more than the limit of %d counters; an array of them "
            "counts as one, except with `window = since_observed`",
            IR_MAX_COUNTERS);
    ir_counter counter = {.var = s->var};
    if (window && is_plain_name(window, "since_observed") && !window->name->symbol) {
        counter.window = WINDOW_SINCE_OBSERVED;
    } else if (window) {
        counter.length = lower_duration(l, window, "a window");
        counter.window = counter.length > 0 ? WINDOW_FIXED : WINDOW_GAP;
    }
    /* Each element's column may be filled in different rows, so each needs its own resets. */
    bool per_element = counter.window == WINDOW_SINCE_OBSERVED &&
                       s->var->size <= IR_MAX_COUNTERS - model->counter_count;
    for (size_t i = 0; i < (per_element ? s->var->size : 1); i++) {
        s->counter_bit |= (uint64_t)1 << model->counter_count;
        ARENA_PUSH(&model->memory, model->counters, model->counter_count) = counter;
    }
}

static bool lower_series(lowering *l, symbol *s)
{
    size_t outer = l->scope_count;
    bool valid = lower_shape(l, s->declaration->target, s, &(slice){0});
    scope_leave(l, outer);
    const ast_node *option = NULL;
    read_options(l, s->declaration->options,
                 (const char *const[]){s->is_counter ? "window" : "between", NULL}, &option);
    if (!valid)
        return false;
    if (!s->is_counter) {
        s->is_piecewise_constant = option && is_plain_name(option, "constant");
        if (option && !s->is_piecewise_constant && !is_plain_name(option, "linear"))
            diagnostics_add_error(l->d, option->span, "`between` must be `linear` or `constant`");
        return true;
    }
    add_counter(l, s, option);
    return true;
}

static bool lower_param(lowering *l, symbol *s)
{
    const statement *definition = s->declaration;
    if (definition->draws)
        return lower_definition(l, definition, s, &l->model->declare);
    if (find_called_distribution(definition->value) != DISTRIBUTION_COUNT)
        diagnostics_add_error(l->d, definition->value->span, "write `~`, not `=`, before a prior");
    else
        diagnostics_add_error(
            l->d, definition->span,
            "a parameter needs `~` and a prior; for a fixed value, write `const`");
    return false;
}

static void resolve_symbol(lowering *l, symbol *s);

/* Resolves each top-level name that the expression reads. */
static void resolve_references(lowering *l, const symbol *dependent, const ast_node *n)
{
    if (!n)
        return;
    if (++l->pending_depth > LIMIT_EXPRESSION_DEPTH + LIMIT_NESTING)
        diagnostics_add_fatal_error(
            l->d, dependent->span,
            "more than the limit of %d definitions and operations wait on this one; "
            "declare names before they are used",
            LIMIT_EXPRESSION_DEPTH);
    symbol *used = n->kind == AST_NAME ? n->name->symbol : NULL;
    if (used && used->status == SYMBOL_WAITING && used->kind != VAR_STATE &&
        used->kind != VAR_COVARIATE) {
        resolve_symbol(l, used);
    } else if (used && used->status == SYMBOL_RESOLVING && used != dependent) {
        diagnostics_add_error(l->d, n->span,
                              "`%s` and `%s` (line %u) are defined in terms of each other",
                              dependent->name->text, used->name->text, used->span.line);
        used->status = SYMBOL_BROKEN;
    }
    for (size_t i = 0; i < n->count; i++)
        resolve_references(l, dependent, n->items[i]);
    l->pending_depth--;
}

static void resolve_symbol(lowering *l, symbol *s)
{
    const statement *definition = s->declaration;
    s->status = SYMBOL_RESOLVING;
    const ast_node *parts[] = {definition->target, definition->value, definition->lower,
                               definition->upper, definition->options};
    for (size_t i = 0; i < sizeof parts / sizeof(const ast_node *); i++)
        resolve_references(l, s, parts[i]);
    bool valid = s->kind == VAR_PARAM                               ? lower_param(l, s)
                 : s->kind == VAR_STATE || s->kind == VAR_COVARIATE ? lower_series(l, s)
                                                                    : lower_value(l, s);
    s->status = valid && s->status != SYMBOL_BROKEN ? SYMBOL_READY : SYMBOL_BROKEN;
}

static void add_logdensity(lowering *l, const statement *s)
{
    ir_model *model = l->model;
    ir_stmt add = {.kind = STMT_ASSIGN, .span = s->span, .value = lower_expression(l, s->value)};
    if (!add.value)
        return;
    if (model->extra_loglik)
        add.value = make_op(l, OP_ADD, s->span,
                            make_read(l, s->span, (ir_lvalue){.var = model->extra_loglik}),
                            add.value, NULL);
    else
        model->extra_loglik = scope_add_temporary(l, "logdensity", s->span, VAR_DERIVED, 0);
    add.lvalue.var = model->extra_loglik;
    block_add(l, &model->declare, add);
}

void resolve_declarations(lowering *l, statement_list model)
{
    for (size_t i = 0; i < l->scope_count; i++)
        if (l->scope[i]->status == SYMBOL_WAITING)
            resolve_symbol(l, l->scope[i]);
    for (size_t i = 0; i < model.count; i++)
        if (model.items[i].kind == SYNTAX_LOGDENSITY)
            add_logdensity(l, &model.items[i]);
}
