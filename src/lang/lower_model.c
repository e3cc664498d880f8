/* Runs the lowering passes and the checks in order. */
#include <math.h>

#include "lang/lower.h"

static void mark_initial_locals(statement_list list)
{
    for (size_t i = 0; i < list.count; i++) {
        const statement *s = &list.items[i];
        if (s->kind == SYNTAX_LET)
            s->target->name->initial_local = true;
        mark_initial_locals(s->body);
        mark_initial_locals(s->else_body);
    }
}

/* States and columns are declared by the first statement that sets them. */
static void declare_targets(lowering *l, statement_list list, ir_var_kind kind)
{
    for (size_t i = 0; i < list.count; i++) {
        const statement *s = &list.items[i];
        const ast_node *n = s->target;
        bool declares = kind == VAR_STATE
                            ? s->kind == SYNTAX_SET && !n->name->initial_local
                            : s->kind == SYNTAX_LOGDENSITY || (s->kind == SYNTAX_SET && s->draws);
        if (declares && !n->name->symbol)
            symbol_add_var(l, scope_define(l, n->name, n->span, kind), (int)n->count);
        declare_targets(l, s->body, kind);
        declare_targets(l, s->else_body, kind);
    }
}

/* Finds the declarations and blocks that may appear once. */
static void find_sections(lowering *l, statement_list model,
                          const statement *sections[SYNTAX_KIND_COUNT])
{
    for (size_t i = 0; i < model.count; i++) {
        const statement *s = &model.items[i];
        if (s->kind < SYNTAX_TIME)
            continue;
        if (sections[s->kind])
            diagnostics_add_error(l->d, s->span, "the model already has one of these, on line %u",
                                  sections[s->kind]->span.line);
        else
            sections[s->kind] = s;
    }
    if (sections[SYNTAX_STEP] && sections[SYNTAX_REACTIONS])
        diagnostics_add_error(
            l->d, sections[SYNTAX_REACTIONS]->span,
            "a model has either `step` or `reactions`; draws and assignments can go in "
            "`reactions (dt = ...)`");
}

static void lower_schedule(lowering *l, const statement *s)
{
    ir_model *model = l->model;
    bool is_reactions = s->kind == SYNTAX_REACTIONS;
    const ast_node *option[2] = {0};
    read_options(l, s->options, (const char *const[]){"dt", is_reactions ? "method" : NULL, NULL},
                 option);
    double length = option[0] ? lower_duration(l, option[0], "`dt`") : 0;
    l->has_dt = option[0] != NULL;
    model->max_dt = fmax(length, 0);
    model->step_rule = length > 0                  ? STEPS_MAX_DT
                       : l->has_dt || is_reactions ? STEPS_PER_GAP
                                                   : STEPS_UNIT;
    model->dynamics = is_reactions ? DYNAMICS_EXACT : DYNAMICS_STEP;
    if (!option[1] || is_plain_name(option[1], "exact"))
        return;
    model->dynamics = DYNAMICS_LEAP;
    if (!is_plain_name(option[1], "leap"))
        diagnostics_add_error(l->d, option[1]->span, "`method` must be `exact` or `leap`");
    else if (!l->has_dt)
        diagnostics_add_error(l->d, option[1]->span,
                              "leaps need a length, as in `(dt = 0.25, method = leap)`");
}

static void lower_start(lowering *l, const statement *s)
{
    ir_model *model = l->model;
    model->has_start = lower_constant(l, s->value, "the start", &model->start);
    if (model->has_start && !isfinite(model->start))
        diagnostics_add_error(l->d, s->value->span, "the start must be a finite time");
}

static void lower_section(lowering *l, const statement *s, ir_block *into)
{
    if (!s)
        return;
    if (s->kind != SYNTAX_STEP && s->kind != SYNTAX_REACTIONS)
        read_options(l, s->options, (const char *const[]){NULL}, NULL);
    l->block = s->kind;
    lower_statements(l, s->body, into);
}

static void report_missing_sections(lowering *l, const statement *const sections[SYNTAX_KIND_COUNT])
{
    ir_span model_span = {0};
    if (!sections[SYNTAX_INITIAL] && !l->model->counter_count)
        diagnostics_add_error(l->d, model_span,
                              "the model needs an `initial { }` block, which sets each state");
    if (!sections[SYNTAX_STEP] && !sections[SYNTAX_REACTIONS])
        diagnostics_add_error(l->d, model_span,
                              "the model needs a `step { }` or a `reactions { }` block");
    if (!sections[SYNTAX_OBSERVE])
        diagnostics_add_error(
            l->d, model_span,
            "the model needs an `observe { }` block, with the distribution of a column");
}

static void reject_time_series_sections(lowering *l, statement_list model)
{
    for (size_t i = 0; i < model.count; i++)
        if (model.items[i].kind >= SYNTAX_COUNTER)
            diagnostics_add_error(
                l->d, model.items[i].span,
                "the caller supplies the likelihood, so only `const`, `param`, `let` and "
                "`logdensity` belong here");
}

static void report_empty_sections(lowering *l, const statement *const sections[SYNTAX_KIND_COUNT])
{
    if (!l->model->state_count && sections[SYNTAX_INITIAL])
        diagnostics_add_error(l->d, sections[SYNTAX_INITIAL]->span,
                              "this block sets no state; a name set here without `let` is one");
    if (!l->model->column_count && sections[SYNTAX_OBSERVE])
        diagnostics_add_error(
            l->d, sections[SYNTAX_OBSERVE]->span,
            "this block observes nothing; give a column its distribution, as in `y ~ poisson(x)`");
}

/* Returns false if an error makes the states' extents unreliable. */
static bool lower_blocks(lowering *l, const statement *const sections[SYNTAX_KIND_COUNT])
{
    ir_model *model = l->model;
    size_t global_count = l->scope_count, initial_error_count = l->d->total_error_count;
    lower_section(l, sections[SYNTAX_INITIAL], &model->initial);
    scope_leave(l, global_count);
    bool is_valid = initial_error_count == l->d->total_error_count &&
                    !(sections[SYNTAX_INITIAL] && sections[SYNTAX_INITIAL]->body.has_syntax_error);
    infer_array_extents(l, model->initial, VAR_STATE);

    lower_section(l, sections[sections[SYNTAX_STEP] ? SYNTAX_STEP : SYNTAX_REACTIONS],
                  &model->step);
    scope_leave(l, global_count);
    if (sections[SYNTAX_STEP] && model->step_rule == STEPS_MAX_DT && !l->reads_dt)
        diagnostics_add_notice(
            l->d, sections[SYNTAX_STEP]->span, true,
            "this block never reads `dt`, so its rates are per step, not per time unit");

    lower_section(l, sections[SYNTAX_OBSERVE], &model->observe);
    infer_array_extents(l, model->observe, VAR_COLUMN);
    lower_section(l, sections[SYNTAX_SIMULATE], &model->simulate);
    scope_leave(l, global_count);
    return is_valid;
}

void lower_model(lowering *l, statement_list model)
{
    const statement *sections[SYNTAX_KIND_COUNT] = {0};
    find_sections(l, model, sections);
    l->block = SYNTAX_LET;
    if (sections[SYNTAX_TIME])
        lower_time_unit(l, sections[SYNTAX_TIME]);
    declare_names(l, model);
    if (sections[SYNTAX_INITIAL]) {
        mark_initial_locals(sections[SYNTAX_INITIAL]->body);
        declare_targets(l, sections[SYNTAX_INITIAL]->body, VAR_STATE);
    }
    if (sections[SYNTAX_OBSERVE])
        declare_targets(l, sections[SYNTAX_OBSERVE]->body, VAR_COLUMN);
    size_t initial_error_count = l->d->total_error_count;
    resolve_declarations(l, model);
    bool is_valid = initial_error_count == l->d->total_error_count && !model.has_syntax_error;
    if (sections[SYNTAX_START])
        lower_start(l, sections[SYNTAX_START]);
    if (sections[SYNTAX_STEP] || sections[SYNTAX_REACTIONS])
        lower_schedule(l, sections[sections[SYNTAX_STEP] ? SYNTAX_STEP : SYNTAX_REACTIONS]);

    is_valid &= lower_blocks(l, sections);
    assign_slots(l);
    if (l->input->declarations_only)
        reject_time_series_sections(l, model);
    else if (!model.has_syntax_error)
        report_missing_sections(l, sections);
    if (!l->d->total_error_count)
        report_empty_sections(l, sections);
    if (is_valid)
        check_flow(l);
    if (!l->d->total_error_count && sections[SYNTAX_REACTIONS])
        split_reactions(l, sections[SYNTAX_REACTIONS]->span);
    if (!l->d->total_error_count)
        check_dependence(l);
}
