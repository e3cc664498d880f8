/* The symbol table. Each interned name points to its current binding; shadowing is an error. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "lang/lower.h"

const char *symbol_describe(const symbol *s)
{
    static const char *const descriptions[] = {
        [VAR_CONST] = "a constant",
        [VAR_PARAM] = "a parameter",
        [VAR_DERIVED] = "a derived value",
        [VAR_COVARIATE] = "a covariate",
        [VAR_COLUMN] = "an observed column",
        [VAR_STATE] = "a state",
        [VAR_LOCAL] = "a local",
        [VAR_INDEX] = "a loop's index",
    };
    return s->is_counter ? "a counter" : descriptions[s->kind];
}

const char *format_element_name(arena *memory, const ir_var *var, size_t element)
{
    if (var->rank == 0)
        return var->name;
    if (var->rank == 1)
        return arena_printf(memory, "%s[%zu]", var->name, element + 1);
    return arena_printf(memory, "%s[%zu,%zu]", var->name, element / var->extent[1] + 1,
                        element % var->extent[1] + 1);
}

symbol *scope_define(lowering *l, interned_name *n, ir_span span, ir_var_kind kind)
{
    symbol *s = ARENA_NEW(&l->d->scratch, symbol, 1);
    *s = (symbol){
        .span = span, .kind = kind, .block = l->block, .loop_depth = l->loop_depth, .index = NAN};
    if (!n)
        return s;
    if (!strcmp(n->text, "t") || !strcmp(n->text, "dt")) {
        diagnostics_add_error(l->d, span, "`%s` always means %s; choose another name", n->text,
                              n->text[1] ? "the length of the step" : "the time");
    } else if (n->symbol) {
        bool settable = n->symbol->kind == VAR_STATE || n->symbol->kind == VAR_LOCAL;
        diagnostics_add_error(l->d, span, "`%s` is already %s (line %u); %s", n->text,
                              symbol_describe(n->symbol), n->symbol->span.line,
                              settable && kind == VAR_LOCAL ? "to change it, leave out `let`"
                                                            : "choose another name");
    } else {
        s->name = n;
        n->symbol = s;
        if (l->scope_count == l->scope_capacity)
            ARENA_PUSH(&l->d->scratch, l->scope, l->scope_capacity) = s;
        l->scope[l->scope_count++] = s;
    }
    return s;
}

void scope_leave(lowering *l, size_t count)
{
    while (l->scope_count > count) {
        const symbol *s = l->scope[--l->scope_count];
        s->name->symbol = NULL;
        s->name->local = s->span;
        if (s->kind == VAR_LOCAL && !s->used)
            diagnostics_add_notice(l->d, s->span, true, "`%s` is never used", s->name->text);
    }
}

static const char *translate_foreign_name(const char *name)
{
    static const char *const pairs[][2] = {{"time", "t"},  {"Inf", "inf"}, {"M_PI", "pi"},
                                           {"PI", "pi"},   {"TRUE", "1"},  {"true", "1"},
                                           {"FALSE", "0"}, {"false", "0"}, {"e", "exp(1)"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (!strcmp(name, pairs[i][0]))
            return pairs[i][1];
    return NULL;
}

void scope_report_unknown(lowering *l, const ast_node *n, const char *advice)
{
    interned_name *unknown = n->name;
    if (unknown->in_invalid_statement)
        return;
    unknown->in_invalid_statement = true;
    if (unknown->local.line) {
        diagnostics_add_error(
            l->d, n->span,
            "`%s` is not defined here: the one on line %u lasts only to the end of its block",
            unknown->text, unknown->local.line);
        return;
    }
    name_suggestion suggestion = {.unknown_name = unknown->text};
    for (size_t i = l->scope_count; i-- > 0;)
        suggestion_add_candidate(&suggestion, l->scope[i]->name->text);
    if (!suggestion.best)
        suggestion.best = translate_foreign_name(unknown->text);
    diagnostics_add_error(l->d, n->span, "`%s` is not defined%s", unknown->text,
                          suggestion.best ? suggestion_format_hint(l->d, &suggestion) : advice);
}

ir_var *symbol_add_var(lowering *l, symbol *s, int rank)
{
    ir_model *model = l->model;
    ir_var *var = ARENA_NEW(&model->memory, ir_var, 1);
    *var = (ir_var){.name = s->name ? s->name->text : "an index",
                    .span = s->span,
                    .kind = s->kind,
                    .id = model->var_count,
                    .rank = rank,
                    .extent = {1, 1},
                    .size = 1};
    size_t count = model->var_count;
    ARENA_PUSH(&l->d->scratch, l->by_id, count) = s;
    ARENA_PUSH(&model->memory, model->vars, model->var_count) = var;
    for (int i = 0; i < rank; i++)
        s->extent[i] = make_number(l, s->span, 1);
    return s->var = var;
}

void symbol_set_extents(lowering *l, symbol *s, size_t rows, size_t columns)
{
    ir_var *var = s->var;
    assert(rows >= 1 && columns >= 1);
    if (rows > LIMIT_ARRAY || columns > LIMIT_ARRAY / rows)
        diagnostics_add_fatal_error(l->d, s->span, "`%s` has more than the limit of %d elements",
                                    var->name, LIMIT_ARRAY);
    l->cells += rows * columns - var->size;
    if (l->cells > LIMIT_CELLS)
        diagnostics_add_fatal_error(
            l->d, s->span, "with `%s`, the model's arrays have more than the limit of %d elements",
            var->name, LIMIT_CELLS);
    var->extent[0] = rows;
    var->extent[1] = columns;
    var->size = rows * columns;
    for (int i = 0; i < var->rank; i++)
        s->extent[i]->number = (double)var->extent[i];
}

ir_var *scope_add_temporary(lowering *l, const char *label, ir_span span, ir_var_kind kind,
                            int rank)
{
    ir_var *var = symbol_add_var(l, scope_define(l, NULL, span, kind), rank);
    var->name = label;
    return var;
}
