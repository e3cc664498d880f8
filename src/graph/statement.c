/* Lowers statements to graph operations. A branch narrows the mask of active lanes. */
#include "graph/builder.h"

#include "graph/core/formula.h"

/* The size of a draw or a density, in operations. */
enum { DISTRIBUTION_SIZE = 30 };

node *build_check_id(graph_builder *b, fault_kind kind, ir_distribution_kind distribution_kind,
                     const char *name)
{
    program *p = b->program;
    ARENA_PUSH(&p->memory, p->checks, p->check_count) =
        (runtime_check){kind, b->set.graph->span, distribution_kind, name};
    return graph_number(b->set.graph, (double)p->check_count);
}

void build_check(graph_builder *b, node *valid, node *check_id, int count, node *const *values)
{
    node *args[2 + SK_FAULT_VALUES] = {mask_and(b->active, mask_not(valid)), check_id};
    if (is_value(args[0], 0))
        return;
    for (int i = 0; i < SK_FAULT_VALUES; i++)
        args[2 + i] = i < count ? values[i] : number(valid, 0);
    graph_effect(b->set.graph, NODE_CHECK, 2 + SK_FAULT_VALUES, args);
}

static cell build_lvalue(graph_builder *b, const ir_stmt *s)
{
    return build_element(b, s->lvalue.var, s->lvalue.index, s->span);
}

static void write_active(graph_builder *b, cell element, node *value)
{
    if (!is_value(b->active, 1))
        value = select_value(b->active, value, cell_read(&b->set, element));
    cell_write(&b->set, element, value);
}

static void build_assignment(graph_builder *b, const ir_stmt *s, node *value)
{
    value = select_value(b->undefined_lanes, number(value, NAN), value);
    if (b->program->assigned_once[s->lvalue.var->id])
        b->bound[s->lvalue.var->id] = value;
    else
        write_active(b, build_lvalue(b, s), value);
}

static distribution build_distribution(graph_builder *b, const ir_distribution *source)
{
    distribution d = {.kind = source->kind};
    for (int i = 0; i < 3; i++)
        d.arg[i] = i < ir_distribution_get_info(d.kind)->arity ? build_expression(b, source->arg[i])
                                                               : graph_number(b->set.graph, 0);
    if (source->lower) {
        d.lower = build_expression(b, source->lower);
        d.upper = build_expression(b, source->upper);
    }
    return d;
}

/* Returns the active lanes whose arguments are valid. */
static node *check_arguments(graph_builder *b, const ir_stmt *s, const distribution *d)
{
    node *valid = distribution_build_is_valid(d);
    node *values[] = {d->arg[0], d->arg[1], d->arg[2],
                      d->lower ? d->lower : number(valid, -INFINITY),
                      d->upper ? d->upper : number(valid, INFINITY)};
    build_check(b, valid, build_check_id(b, FAULT_ARGUMENTS, d->kind, s->lvalue.var->name), 5,
                values);
    return mask_and(b->active, valid);
}

/* A start that is not normal is drawn untwisted, and approximated by its mean. */
static node *build_untwisted_draw(graph_builder *b, const ir_stmt *s, const distribution *d,
                                  node *valid)
{
    program *p = b->program;
    unsupported_reason_record(b->function == SK_INITIAL ? &p->kalman_unsupported
                                                        : &p->twisting_unsupported,
                              "this draw is not normal", s->span);
    node *at_mean = graph_input(b->set.graph, INPUT_AT_MEANS);
    return select_value(at_mean, distribution_build_mean(d), distribution_build_draw(d, valid));
}

static node *build_from_supplied_noise(graph_builder *b, const ir_stmt *s, const distribution *d,
                                       node *valid)
{
    if (!distribution_is_gaussian(d))
        return build_untwisted_draw(b, s, d, valid);
    size_t k = b->result->noise_count++;
    return distribution_transform_standard(
        d, graph_load(b->input->array, number(b->active, (double)k), k, 1));
}

/* What depends on a missing cell or covariate is itself missing, and no fault. */
static void build_simulated_draw(graph_builder *b, const ir_stmt *s, distribution d)
{
    node *outer = b->active;
    node *missing =
        mask_or(b->undefined_lanes,
                mask_and(build_is_missing_allowed(b), mask_not(distribution_build_is_valid(&d))));
    b->active = mask_and(outer, mask_not(missing));
    node *value = distribution_build_draw(&d, check_arguments(b, s, &d));
    b->active = outer;
    build_assignment(b, s, select_value(missing, number(value, NAN), value));
}

static void build_draw(graph_builder *b, const ir_stmt *s)
{
    if (b->function == SK_GENERATE) {
        build_simulated_draw(b, s, build_distribution(b, &s->distribution));
        return;
    }
    distribution d = build_distribution(b, &s->distribution);
    program_variant variant = b->program->variant;
    d.fractional = variant == VARIANT_DETERMINISTIC;
    node *valid = check_arguments(b, s, &d);
    build_assignment(b, s,
                     variant == VARIANT_STOCHASTIC ? distribution_build_draw(&d, valid)
                     : d.fractional                ? distribution_build_mean(&d)
                                                   : build_from_supplied_noise(b, s, &d, valid));
}

static void build_prior(graph_builder *b, const ir_stmt *s)
{
    distribution d = build_distribution(b, &s->distribution);
    cell element = build_lvalue(b, s);
    node *lower, *upper, *valid = distribution_build_is_valid(&d);
    distribution_build_support(&d, &lower, &upper);
    standard_form form = distribution_build_standard_form(&d);
    node *args[] = {element.index,
                    number(valid, d.kind),
                    form.location,
                    form.scale,
                    form.shape[0],
                    form.shape[1],
                    select_or_default(valid, lower, NAN),
                    select_or_default(valid, upper, NAN)};
    node *value = graph_effect(b->set.graph, NODE_PARAMETER, 8, args);
    cell_write(&b->set, element, value);
    d.lower = d.upper = NULL;
    element.cells = b->log_priors;
    cell_write(&b->set, element, distribution_build_log_density(&d, value));
}

/* A deterministic model's counts are fractional, but an observation's trials cannot be. */
static distribution build_observation_distribution(graph_builder *b, const ir_stmt *s)
{
    distribution d = build_distribution(b, &s->distribution);
    if (ir_distribution_get_info(d.kind)->has_trials &&
        b->program->variant == VARIANT_DETERMINISTIC)
        d.arg[0] = build_round(d.arg[0]);
    return d;
}

static void add_log_weight(graph_builder *b, const ir_stmt *s)
{
    node *observed = cell_read(&b->set, build_lvalue(b, s)), *outer = b->active, *density;
    b->active = mask_and(outer, is_not_nan(observed));
    distribution d = {.kind = DISTRIBUTION_COUNT};
    if (s->kind == STMT_OBSERVE) {
        d = build_observation_distribution(b, s);
        check_arguments(b, s, &d);
        density = distribution_build_log_density(&d, observed);
    } else {
        density = d.arg[0] = build_expression(b, s->value);
    }
    program *p = b->program;
    ARENA_PUSH(&p->memory, p->observations, p->observation_count) = (observation){
        d.kind, {d.arg[0], d.arg[1], d.arg[2]}, {b->active, d.lower, d.upper}, s->span};
    density = select_value(b->undefined_lanes, number(density, NAN), density);
    build_check(b, less_than(density, INFINITY),
                build_check_id(b, FAULT_DENSITY, 0, s->lvalue.var->name), 2,
                (node *[]){density, observed});
    cell weight = cell_at(b->log_weight, number(density, 0));
    write_active(b, weight, add(cell_read(&b->set, weight), density));
    b->active = outer;
}

static void output_moments(graph_builder *b, const ir_stmt *s)
{
    program *p = b->program;
    cell element = build_lvalue(b, s);
    node *outer = b->active;
    b->active = mask_and(outer, is_not_nan(cell_read(&b->set, element)));
    distribution d = s->kind == STMT_OBSERVE ? build_distribution(b, &s->distribution)
                                             : (distribution){.kind = DISTRIBUTION_COUNT};
    if (distribution_is_gaussian(&d))
        check_arguments(b, s, &d);
    b->active = outer;
    if (!distribution_is_gaussian(&d)) {
        unsupported_reason_record(&p->kalman_unsupported, "this observation is not normal",
                                  s->span);
        return;
    }
    /* Its mean, sd and whether it is logged, in three runs of the output. */
    node *moments[] = {d.arg[0], d.arg[1],
                       number(outer, ir_distribution_get_info(d.kind)->is_exponentiated)};
    for (size_t i = 0; i < 3; i++) {
        node *index = add_constant(element.index, (double)(i * b->model->column_count));
        write_active(b, cell_at(b->output, index),
                     select_value(b->undefined_lanes, number(outer, NAN), moments[i]));
    }
}

static void build_observation(graph_builder *b, const ir_stmt *s)
{
    if (b->function == SK_OBSERVE)
        add_log_weight(b, s);
    else if (b->function == SK_MOMENTS)
        output_moments(b, s);
    else if (s->kind == STMT_OBSERVE)
        build_simulated_draw(b, s, build_observation_distribution(b, s));
}

static void build_branch(graph_builder *b, node *mask, ir_block block)
{
    node *outer = b->active;
    b->active = mask_and(outer, mask);
    /* Reactions keep their numbers even where they cannot happen. */
    if (!is_value(b->active, 0) || b->network)
        build_block(b, block);
    b->active = outer;
}

static void build_if(graph_builder *b, const ir_stmt *s)
{
    condition c = build_condition(b, s->value);
    node *decided = mask_or(c.is_true, c.is_false), *outer_undefined = b->undefined_lanes;
    /* A missing cell must not cost the row its other cells, unless they depend on it. */
    bool may_be_missing =
        (decided->varies & VARIES_COLUMN) ||
        ((decided->varies & VARIES_TIME) && !is_value(build_is_missing_allowed(b), 0));
    if (may_be_missing) {
        b->undefined_lanes = mask_or(outer_undefined, mask_not(decided));
        c = (condition){mask_not(c.is_false), mask_not(c.is_true)};
    } else {
        build_check(b, decided, build_check_id(b, FAULT_CONDITION, 0, NULL), 0, NULL);
    }
    build_branch(b, c.is_true, s->body);
    build_branch(b, c.is_false, s->else_body);
    b->undefined_lanes = outer_undefined;
}

static double estimate_block_size(ir_block block, double trip_count)
{
    double size = 0;
    for (size_t k = 0; k < block.count; k++) {
        const ir_stmt *s = &block.stmts[k];
        double body = estimate_block_size(s->body, trip_count) +
                      estimate_block_size(s->else_body, trip_count);
        size += s->kind == STMT_FOR ? estimate_range_length(s->first, s->last, trip_count) * body
                                    : body;
        size += 1 + estimate_expression_size(s->value, trip_count);
        for (int i = 0; i < 3; i++)
            size += estimate_expression_size(s->distribution.arg[i], trip_count);
        size += s->distribution.arg[0] || s->kind == STMT_LOGDENSITY ? DISTRIBUTION_SIZE : 0;
        size += 4 * (double)s->change_count;
    }
    return size;
}

static void build_for(graph_builder *b, const ir_stmt *s)
{
    node *first = build_expression(b, s->first), *last = build_expression(b, s->last);
    double size = estimate_block_size(s->body, last->number - first->number + 1);
    for (loop_builder r = repeat_begin_range(&b->set, first, last, size); repeat_next(&r);) {
        b->bound[s->lvalue.var->id] = r.index;
        build_block(b, s->body);
    }
}

void build_block(graph_builder *b, ir_block block)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = &block.stmts[i];
        b->set.graph->span = s->span;
        if (!b->network)
            graph_split_long_stage(b->set.graph);
        switch (s->kind) {
        case STMT_ASSIGN:
            build_assignment(b, s, build_expression(b, s->value));
            break;
        case STMT_DRAW:
            build_draw(b, s);
            break;
        case STMT_PRIOR:
            build_prior(b, s);
            break;
        case STMT_OBSERVE:
        case STMT_LOGDENSITY:
            build_observation(b, s);
            break;
        case STMT_REACTION:
            build_reaction(b, s);
            break;
        case STMT_IF:
            build_if(b, s);
            break;
        case STMT_FOR:
            build_for(b, s);
            break;
        }
    }
}
