#include "random_model.h"

typedef struct {
    random_model *m;
    gsl_rng *rng;
    const ir_var *visible[RANDOM_MAX_VARS];
    size_t count;
    bool timed, stepping, observing;
    const ir_var *counts, *pool; /* the states that react */
} model_generator;

static size_t draw_below(model_generator *g, size_t n)
{
    return gsl_rng_uniform_int(g->rng, n);
}

static const ir_expr *make_node(model_generator *g, ir_expr x)
{
    ir_expr *created = ARENA_NEW(&g->m->memory, ir_expr, 1);
    *created = x;
    return created;
}

#define OP(kind, ...) make_node(g, (ir_expr){.op = (kind), .arg = {__VA_ARGS__}})
#define NUMBER(value) make_node(g, (ir_expr){.op = OP_NUMBER, .number = (value)})

static const ir_expr *make_read(model_generator *g, ir_lvalue p)
{
    return make_node(g, (ir_expr){.op = OP_READ, .var = p.var, .arg = {p.index[0], p.index[1]}});
}

/* The extent of a loop's index is its maximum value. */
static ir_var *new_var(model_generator *g, ir_var_kind kind, int rank, size_t rows, size_t columns)
{
    random_model *m = g->m;
    ir_var *var = ARENA_NEW(&m->memory, ir_var, 1);
    *var = (ir_var){.name = arena_printf(&m->memory, "%c%zu", "cpdzyxak"[kind], m -> var_count),
                    .kind = kind,
                    .id = m->var_count,
                    .rank = rank,
                    .extent = {rows, columns},
                    .size = rank ? rows * columns : 1};
    return m->vars[m->var_count++] = var;
}

static const ir_var *make_visible(model_generator *g, const ir_var *var)
{
    return g->visible[g->count++] = var;
}

static const ir_expr *generate_index(model_generator *g, size_t extent, bool written)
{
    if (!written && g->timed && !draw_below(g, 6))
        return OP(OP_ADD, OP(OP_MOD, OP(OP_FLOOR, OP(OP_TIME, NULL)), NUMBER(extent)), NUMBER(1));
    for (size_t i = g->count; i-- > 0;) {
        const ir_var *k = g->visible[i];
        if (k->kind != VAR_INDEX || !draw_below(g, 4))
            continue;
        const ir_expr *at = make_read(g, (ir_lvalue){.var = k});
        if (k->extent[0] > extent || !draw_below(g, 4))
            return OP(OP_ADD, OP(OP_MOD, at, NUMBER(extent)), NUMBER(1));
        return draw_below(g, 3) ? at : OP(OP_SUB, NUMBER(extent + 1), at);
    }
    return NUMBER(1 + draw_below(g, extent));
}

static ir_lvalue generate_element(model_generator *g, const ir_var *var, bool written)
{
    ir_lvalue lvalue = {.var = var};
    for (int i = 0; i < var->rank; i++)
        lvalue.index[i] = generate_index(g, var->extent[i], written);
    return lvalue;
}

static const ir_expr *generate_leaf(model_generator *g)
{
    static const double numbers[] = {0, 1, 2, 3, -1, 0.5, 0.25, -1.5, 0.3, 7};
    size_t branch = draw_below(g, 12);
    if (branch < 2)
        return NUMBER(numbers[draw_below(g, sizeof numbers / sizeof *numbers)]);
    if (branch == 2 && g->timed)
        return OP(g->stepping && draw_below(g, 2) ? OP_DT : OP_TIME, NULL);
    size_t recent = g->count < 4 || draw_below(g, 2) ? g->count : 4;
    return make_read(g,
                     generate_element(g, g->visible[g->count - 1 - draw_below(g, recent)], false));
}

static const ir_expr *generate_expression(model_generator *g, int depth)
{
    if (depth == 0 || !draw_below(g, 6))
        return generate_leaf(g);
    ir_expr x = {.op = draw_below(g, 2) ? OP_SUM + draw_below(g, OP_COUNT - OP_SUM)
                                        : OP_ADD + draw_below(g, 4)};
    if (x.op == OP_SUM || !draw_below(g, 20)) {
        size_t last = draw_below(g, 4) ? 3 : RANDOM_MAX_SIZE;
        x = (ir_expr){.op = OP_SUM, .arg = {NUMBER(1), NUMBER(last)}};
        x.var = make_visible(g, new_var(g, VAR_INDEX, 0, last, 1));
        x.arg[2] = generate_expression(g, 1);
        g->count--;
        return make_node(g, x);
    }
    for (int i = 0; i < (x.op < OP_ADD ? 3 : x.op < OP_NEG ? 2 : 1); i++)
        x.arg[i] = generate_expression(g, depth - 1);
    return make_node(g, x);
}

static void append_statement(model_generator *g, ir_block *block, ir_stmt s)
{
    ARENA_PUSH(&g->m->memory, block->stmts, block->count) = s;
}

static ir_stmt make_assignment(ir_lvalue lvalue, const ir_expr *value, unsigned written)
{
    return (ir_stmt){.kind = STMT_ASSIGN, .span.length = written, .lvalue = lvalue, .value = value};
}

/* Finite, between -1.6 and 1.6, and different when `x` is NaN. */
static const ir_expr *make_bounded(model_generator *g, const ir_expr *x)
{
    return OP(OP_IF, OP(OP_IS_FINITE, OP(OP_ATAN, x)), OP(OP_ATAN, x), NUMBER(-0.7));
}

/* A bounded value, through a new local. */
static const ir_expr *generate_value(model_generator *g, ir_block *block)
{
    const ir_expr *value = generate_expression(g, 3);
    ir_lvalue local = {.var = make_visible(g, new_var(g, VAR_LOCAL, 0, 1, 1))};
    append_statement(g, block, make_assignment(local, value, WRITTEN_LET));
    return make_bounded(g, make_read(g, local));
}

static const ir_expr *generate_positive(model_generator *g, ir_block *block)
{
    return OP(OP_ADD, NUMBER(1.7), generate_value(g, block));
}

static ir_stmt open_loop(model_generator *g, size_t last)
{
    return (ir_stmt){.kind = STMT_FOR,
                     .first = NUMBER(1),
                     .last = NUMBER(last),
                     .lvalue.var = make_visible(g, new_var(g, VAR_INDEX, 0, last, 1))};
}

static void add_slice_assignment(model_generator *g, ir_block *block, const ir_var *var,
                                 unsigned written)
{
    ir_stmt loop = open_loop(g, var->extent[0]);
    ir_lvalue element = {var, {make_read(g, loop.lvalue)}};
    append_statement(g, &loop.body,
                     make_assignment(element, make_bounded(g, generate_expression(g, 2)), written));
    loop.span.length = WRITTEN_SLICE;
    append_statement(g, block, loop);
    g->count--;
}

/* States that are drawn, or that count members, are marked in `slot` and never assigned. */
static const ir_var *generate_target(model_generator *g, bool states)
{
    for (int attempt_count = 0; attempt_count < 20; attempt_count++) {
        const ir_var *var = g->visible[draw_below(g, g->count)];
        if (!var->slot && (var->kind == VAR_LOCAL || (states && var->kind == VAR_STATE)))
            return var;
    }
    return NULL;
}

static void add_reaction(model_generator *g, ir_block *block)
{
    ir_stmt s = {.kind = STMT_REACTION, .changes = ARENA_NEW(&g->m->memory, ir_change, 3)};
    s.value = OP(OP_MUL, NUMBER(0.1), generate_positive(g, block));
    if (draw_below(g, 5)) {
        ir_lvalue from = generate_element(g, draw_below(g, 3) ? g->counts : g->pool, true);
        s.changes[s.change_count++] = (ir_change){from, NUMBER(-1)};
        s.value = OP(OP_MUL, s.value, make_read(g, from));
    }
    if (!s.change_count || draw_below(g, 4))
        s.changes[s.change_count++] = (ir_change){
            generate_element(g, draw_below(g, 3) ? g->counts : g->pool, true), NUMBER(1)};
    if (draw_below(g, 2))
        s.changes[s.change_count++] =
            (ir_change){{.var = g->m->counter}, NUMBER(1 + draw_below(g, 2))};
    append_statement(g, block, s);
}

static void add_noise(model_generator *g, ir_block *block)
{
    ir_distribution distribution = {.kind = DISTRIBUTION_EXPONENTIAL,
                                    .arg = {generate_positive(g, block)}};
    ir_var *noise = new_var(g, VAR_LOCAL, 0, 1, 1);
    noise->slot = 1;
    append_statement(g, block,
                     (ir_stmt){.kind = STMT_DRAW,
                               .span.length = WRITTEN_LET,
                               .lvalue.var = noise,
                               .distribution = distribution});
    make_visible(g, noise);
}

static void add_statements(model_generator *g, ir_block *block, int count, int depth,
                           bool conditional);

static ir_stmt open_branch(model_generator *g, ir_block *block)
{
    return (ir_stmt){.kind = STMT_IF, .value = OP(OP_GT, generate_value(g, block), NUMBER(0.4))};
}

static void add_statement(model_generator *g, ir_block *block, int depth, bool conditional)
{
    bool reacting = g->stepping && g->counts, changes_states = !g->observing && g->timed;
    size_t branch = draw_below(g, reacting ? 13 : 8);
    const ir_var *target = generate_target(g, changes_states);
    if (branch < 2 && depth) {
        ir_stmt s = open_branch(g, block);
        add_statements(g, &s.body, 2, depth - 1, true);
        add_statements(g, &s.else_body, (int)draw_below(g, 3), depth - 1, true);
        append_statement(g, block, s);
    } else if (branch < 4 && depth) {
        bool large = !g->counts && depth == 2 && draw_below(g, 2);
        const ir_var *outer = g->visible[g->count - 1];
        ir_stmt s = open_loop(g, large ? RANDOM_MAX_SIZE : 3);
        if (outer->kind == VAR_INDEX && !reacting)
            s.first = make_read(g, (ir_lvalue){.var = outer});
        add_statements(g, &s.body, 2, depth - 1, conditional);
        g->count--;
        append_statement(g, block, s);
    } else if (branch == 4) {
        const ir_var *local =
            new_var(g, VAR_LOCAL, 1, g->counts || draw_below(g, 2) ? 3 : RANDOM_MAX_SIZE, 1);
        add_slice_assignment(g, block, local, WRITTEN_LET);
        make_visible(g, local);
    } else if (branch == 8 && g->timed && !conditional) {
        add_noise(g, block);
    } else if (branch >= 8) {
        add_reaction(g, block);
    } else if (target && target->rank == 1 && draw_below(g, 2)) {
        add_slice_assignment(g, block, target, WRITTEN_ASSIGNMENT);
    } else if (target) {
        ir_lvalue lvalue = generate_element(g, target, true);
        const ir_expr *value = generate_value(g, block);
        append_statement(
            g, block,
            make_assignment(lvalue,
                            draw_below(g, 2) ? value : OP(OP_ADD, make_read(g, lvalue), value),
                            WRITTEN_ASSIGNMENT));
    }
}

static void add_statements(model_generator *g, ir_block *block, int count, int depth,
                           bool conditional)
{
    size_t outer = g->count;
    for (int i = 0; i < count && g->m->var_count < RANDOM_MAX_VARS / 2; i++)
        add_statement(g, block, depth, conditional);
    if (depth < 2)
        g->count = outer;
}

static ir_distribution generate_distribution(model_generator *g, ir_block *block, bool counts)
{
    const ir_expr *positive = generate_positive(g, block);
    if (!counts)
        return (ir_distribution){.kind = DISTRIBUTION_NORMAL,
                                 .arg = {generate_value(g, block), positive}};
    if (draw_below(g, 2))
        return (ir_distribution){.kind = DISTRIBUTION_POISSON, .arg = {positive}};
    return (ir_distribution){.kind = DISTRIBUTION_BINOMIAL,
                             .arg = {NUMBER(9), OP(OP_DIV, positive, NUMBER(4))}};
}

static void make_declarations(model_generator *g)
{
    random_model *m = g->m;
    for (int rank = 1; rank <= 2; rank++) {
        ir_var *table =
            new_var(g, VAR_CONST, rank, rank == 1 ? RANDOM_MAX_SIZE : 3, rank == 1 ? 1 : 4);
        double *values = ARENA_NEW(&m->memory, double, table->size);
        for (size_t i = 0; i < table->size; i++)
            values[i] = (double)draw_below(g, 17) / 4 - 1;
        table->values = values;
        make_visible(g, table);
        make_visible(g, new_var(g, VAR_PARAM, rank - 1, rank == 1 ? 1 : 3, 1));
    }
    const ir_var *derived = new_var(g, VAR_DERIVED, 1, draw_below(g, 2) ? 3 : RANDOM_MAX_SIZE, 1);
    add_slice_assignment(g, &m->declare, derived, WRITTEN_LET);
    make_visible(g, derived);
    m->covariate = new_var(g, VAR_COVARIATE, 0, 1, 1);
    m->counter = new_var(g, VAR_STATE, 0, 1, 1);
    m->columns = new_var(g, VAR_COLUMN, 1, RANDOM_COLUMNS, 1);
}

static ir_var *add_state(model_generator *g, size_t rows, size_t columns, const ir_expr *value)
{
    ir_var *state = new_var(g, VAR_STATE, (rows > 1) + (columns > 1), rows, columns);
    ir_stmt loops[2];
    ir_lvalue lvalue = {.var = state};
    for (int i = 0; i < state->rank; i++) {
        loops[i] = open_loop(g, state->extent[i]);
        lvalue.index[i] = make_read(g, loops[i].lvalue);
    }
    ir_stmt s = make_assignment(lvalue, value ? value : make_bounded(g, generate_expression(g, 2)),
                                WRITTEN_ASSIGNMENT);
    for (int i = state->rank; i-- > 0; g->count--) {
        append_statement(g, &loops[i].body, s);
        s = loops[i];
    }
    append_statement(g, &g->m->initial, s);
    state->slot = value != NULL;
    make_visible(g, state);
    return state;
}

static void make_steps(model_generator *g)
{
    ir_block *step = &g->m->step;
    const ir_var *drawn[] = {add_state(g, 1, 1, NUMBER(0)), add_state(g, 1, 1, NUMBER(2))};
    add_state(g, draw_below(g, 2) ? 3 : RANDOM_MAX_SIZE, 1, NULL);
    add_state(g, 2, 3, NULL);
    const ir_var *last = add_state(g, 1, 1, NULL);
    make_visible(g, g->m->counter);
    g->stepping = true;
    size_t outer = g->count;
    for (int i = 0; i < 2; i++) {
        ir_stmt draw = {.kind = STMT_DRAW,
                        .lvalue.var = drawn[i],
                        .distribution = generate_distribution(g, step, i)};
        ir_stmt branch = open_branch(g, step);
        append_statement(g, &branch.body, draw);
        append_statement(g, step, draw_below(g, 3) ? draw : branch);
        add_statements(g, step, 4, 2, false);
    }
    const ir_expr *value = generate_value(g, step);
    append_statement(g, step, make_assignment((ir_lvalue){.var = last}, value, WRITTEN_ASSIGNMENT));
    g->count = outer;
}

static void make_reactions(model_generator *g)
{
    g->counts = add_state(g, 3, 1, NUMBER(8));
    g->pool = add_state(g, 1, 1, NUMBER(20));
    add_state(g, 1, 1, NULL);
    g->stepping = true;
    size_t outer = g->count;
    add_statements(g, &g->m->step, 8, 2, false);
    add_reaction(g, &g->m->step);
    g->count = outer;
    make_visible(g, g->m->counter);
}

static ir_stmt generate_observation(model_generator *g, ir_block *block, size_t column)
{
    ir_stmt s = {.kind = STMT_OBSERVE, .lvalue = {g->m->columns, {NUMBER(column + 1)}}};
    if (draw_below(g, 4)) {
        s.distribution = generate_distribution(g, block, column % 2);
        return s;
    }
    s.kind = STMT_LOGDENSITY;
    s.value = OP(OP_NEG, OP(OP_ABS, OP(OP_SUB, make_read(g, s.lvalue), generate_value(g, block))));
    return s;
}

static void make_observations(model_generator *g)
{
    ir_block *block = &g->m->observe;
    g->stepping = false;
    g->observing = g->timed = true;
    add_statements(g, block, g->counts ? 0 : 2, 2, false);
    for (size_t column = 0; column < RANDOM_COLUMNS; column++) {
        ir_stmt s = generate_observation(g, block, column);
        if (!draw_below(g, 4)) {
            ir_stmt branch = open_branch(g, block);
            append_statement(g, &branch.body, s);
            append_statement(g, &branch.else_body, generate_observation(g, block, column));
            s = branch;
        }
        append_statement(g, block, s);
    }
}

void random_model_make(random_model *m, gsl_rng *rng, ir_dynamics dynamics)
{
    *m = (random_model){.dynamics = dynamics};
    model_generator g = {.m = m, .rng = rng};
    make_declarations(&g);
    if (dynamics == DYNAMICS_LEAP || (dynamics == DYNAMICS_EXACT && draw_below(&g, 3)))
        m->max_dt = 0.5;
    g.timed = dynamics == DYNAMICS_STEP || m->max_dt > 0;
    if (g.timed)
        make_visible(&g, m->covariate);
    (dynamics == DYNAMICS_STEP ? make_steps : make_reactions)(&g);
    make_observations(&g);
    random_model_write(m);
}

void random_model_free(random_model *m)
{
    arena_free(&m->memory);
    text_free(&m->source);
}
