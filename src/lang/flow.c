/* Definite-assignment analysis by abstract interpretation. Loops are unrolled, so each array
 * element has its own flags. Both branches of a non-constant `if` are analysed from the same state,
 * through an undo log, and then merged. The same pass checks indices, and records the counters that
 * each column reads and the blocks that read each covariate. */
#include <math.h>

#include "lang/lower.h"

/* The flags of one element. */
enum {
    SET = 1, /* on every path to here */
    MODIFIED =
        2,    /* on some path: a state changed in this step, or a column given its distribution */
    READ = 4, /* anywhere */
    HAS_LOGDENSITY = 8, /* a column with a `logdensity` */
    PENDING = 16,       /* while two branches are joined */
};

typedef struct {
    uint8_t *flags;
    uint64_t *counters; /* by element of a local: the counters that it depends on, in `observe` */
    uint32_t noted_line;
} flow_record;

/* A flag that was set inside an `if`, and is cleared before the other branch. */
typedef struct {
    uint8_t *flag;
    uint8_t bit;
} undo_entry;

typedef struct {
    static_evaluator e; /* first member, so that on_read can downcast */
    bool indices_only;
    flow_record *records;
    const ir_stmt *current;
    size_t branch_depth;
    uint64_t condition_counters;
    undo_entry *undo_log;
    size_t undo_count, undo_capacity, reactions;
    double *net_change; /* by state, within one reaction */
} flow_analysis;

static void analyze_block(flow_analysis *f, ir_block block);

static uint8_t *get_flags(flow_analysis *f, const ir_var *var)
{
    flow_record *r = &f->records[var->id];
    if (!r->flags)
        r->flags = ARENA_NEW(&f->e.l->d->scratch, uint8_t, var->size);
    return r->flags;
}

static const char *format_name(const flow_analysis *f, const ir_var *var, size_t element)
{
    return format_element_name(&f->e.l->d->scratch, var, element);
}

static void set_flag(flow_analysis *f, uint8_t *flag, uint8_t bit)
{
    if (*flag & bit)
        return;
    *flag |= bit;
    if (!f->branch_depth)
        return;
    if (f->undo_count == f->undo_capacity)
        ARENA_PUSH(&f->e.l->d->scratch, f->undo_log, f->undo_capacity) = (undo_entry){0};
    f->undo_log[f->undo_count++] = (undo_entry){flag, bit};
}

static bool must_be_set(const lowering *l, const ir_var *var, uint8_t flag)
{
    switch (var->kind) {
    case VAR_STATE:
        return l->block == SYNTAX_INITIAL && !l->by_id[var->id]->is_counter;
    case VAR_COLUMN:
        return l->block == SYNTAX_SIMULATE && (flag & HAS_LOGDENSITY);
    case VAR_COVARIATE:
        return false;
    case VAR_CONST:
    case VAR_PARAM:
    case VAR_DERIVED:
    case VAR_LOCAL:
    case VAR_INDEX:
        break;
    }
    return true;
}

static void note_modified_read(flow_analysis *f, const ir_expr *read, size_t element)
{
    lowering *l = f->e.l;
    flow_record *r = &f->records[read->var->id];
    bool own_update = read->span.offset == f->current->span.offset;
    if (l->block != SYNTAX_STEP || own_update || r->noted_line == read->span.line ||
        l->model->diagnostic_count >= LIMIT_NOTES)
        return;
    r->noted_line = read->span.line;
    diagnostics_add_notice(l->d, read->span, false,
                           "this reads the new value of `%s`, which the step has already changed",
                           format_name(f, read->var, element));
}

/* An array of counters with `window = since_observed` has consecutive bits, one per element. */
static uint64_t get_counter_bit(const symbol *s, size_t element)
{
    uint64_t lowest = s->counter_bit & -s->counter_bit;
    return s->counter_bit == lowest ? lowest : lowest << element;
}

static uint64_t read_element(flow_analysis *f, const ir_expr *read, size_t element)
{
    lowering *l = f->e.l;
    const ir_var *var = read->var;
    uint8_t *flag = &get_flags(f, var)[element];
    *flag |= READ;
    if (!(*flag & SET) && must_be_set(l, var, *flag))
        diagnostics_add_error(l->d, read->span,
                              "`%s` is read here before it is sure to have a value",
                              format_name(f, var, element));
    if (var->kind == VAR_STATE && (*flag & MODIFIED))
        note_modified_read(f, read, element);
    const ir_stmt *s = f->current;
    if (s->kind == STMT_OBSERVE && s->lvalue.var == var && !var->rank)
        diagnostics_add_notice(
            l->d, read->span, true,
            "the distribution of `%s` reads the value that it describes; was a state meant?",
            var->name);
    if (var->kind == VAR_COVARIATE) {
        ir_covariate *use = &l->model->covariate_uses[var->slot + element];
        use->in_initial |= l->block == SYNTAX_INITIAL;
        use->in_dynamics |= l->block == SYNTAX_STEP || l->block == SYNTAX_REACTIONS;
        use->in_observe |= l->block >= SYNTAX_OBSERVE;
    }
    const uint64_t *counters = f->records[var->id].counters;
    return counters ? counters[element] : get_counter_bit(l->by_id[var->id], element);
}

static uint64_t on_read(static_evaluator *e, const ir_expr *read, size_t element)
{
    flow_analysis *f = (flow_analysis *)e;
    if (f->indices_only)
        return 0;
    if (element != ANY_ELEMENT)
        return read_element(f, read, element);
    evaluate_add_cost(e->l, read->span, read->var->size);
    uint64_t counters = 0;
    for (size_t i = 0, initial_error_count = e->l->d->total_error_count;
         i < read->var->size && initial_error_count == e->l->d->total_error_count; i++)
        counters |= read_element(f, read, i);
    return counters;
}

static void observe_column(flow_analysis *f, const ir_stmt *s, size_t element, uint64_t counters)
{
    lowering *l = f->e.l;
    const ir_var *var = s->lvalue.var;
    uint8_t *flag = &get_flags(f, var)[element];
    ir_column *use = &l->model->column_uses[var->slot + element];
    if (*flag & MODIFIED)
        diagnostics_add_error(l->d, s->span,
                              "`%s` already has a distribution (line %u), so it would count twice",
                              format_name(f, var, element), use->span.line);
    set_flag(f, flag, MODIFIED);
    if (s->kind == STMT_LOGDENSITY)
        *flag |= HAS_LOGDENSITY;
    bool is_count =
        s->kind == STMT_OBSERVE && ir_distribution_get_info(s->distribution.kind)->is_discrete;
    use->is_count = is_count && (use->is_count || !use->observed);
    use->simulated = !(*flag & HAS_LOGDENSITY);
    use->counters |= counters;
    use->observed = true;
    use->span = s->span;
}

static void simulate_column(flow_analysis *f, const ir_stmt *s, size_t element)
{
    lowering *l = f->e.l;
    const ir_var *var = s->lvalue.var;
    uint8_t *flag = &get_flags(f, var)[element];
    if (!(*flag & HAS_LOGDENSITY))
        diagnostics_add_error(
            l->d, s->span, "`simulate` sets only columns that have a `logdensity`; `%s` has none",
            format_name(f, var, element));
    set_flag(f, flag, SET);
    l->model->column_uses[var->slot + element].simulated = true;
}

static void analyze_assignment(flow_analysis *f, const ir_stmt *s)
{
    lowering *l = f->e.l;
    size_t initial_error_count = l->d->total_error_count;
    uint64_t counters = f->condition_counters;
    for (int i = 0; i < STMT_OPERAND_COUNT; i++)
        if (get_statement_operand(s, i))
            counters |= evaluate(&f->e, get_statement_operand(s, i)).counters;
    const ir_var *var = s->lvalue.var;
    size_t element = evaluate_element(&f->e, var, s->lvalue.index);
    /* A loop stops at an error, which leaves elements unset. */
    f->indices_only |= initial_error_count != l->d->total_error_count;
    if (f->indices_only || element == ANY_ELEMENT)
        return;
    if (var->kind == VAR_COLUMN) {
        if (l->block == SYNTAX_OBSERVE)
            observe_column(f, s, element, counters);
        else
            simulate_column(f, s, element);
        f->indices_only |= initial_error_count != l->d->total_error_count;
        return;
    }
    bool changes = var->kind == VAR_STATE && l->block != SYNTAX_INITIAL;
    set_flag(f, &get_flags(f, var)[element], changes ? MODIFIED : SET);
    flow_record *r = &f->records[var->id];
    if (l->block == SYNTAX_OBSERVE && counters && !r->counters)
        r->counters = ARENA_NEW(&l->d->scratch, uint64_t, var->size);
    if (r->counters)
        r->counters[element] = counters | (f->branch_depth ? r->counters[element] : 0);
}

static void analyze_reaction(flow_analysis *f, const ir_stmt *s)
{
    lowering *l = f->e.l;
    size_t initial_error_count = l->d->total_error_count;
    if (++f->reactions > LIMIT_REACTIONS)
        diagnostics_add_fatal_error(
            l->d, s->span, "the model has more than the limit of %d reactions", LIMIT_REACTIONS);
    evaluate(&f->e, s->value);
    evaluate_add_cost(l, s->span, s->change_count);
    /* The first pass nets the changes. The second reads them, and leaves zeros. */
    double removed = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (const ir_change *c = s->changes; c < s->changes + s->change_count; c++) {
            size_t element = evaluate_element(&f->e, c->state.var, c->state.index);
            if (element == ANY_ELEMENT)
                continue;
            double *net_change = &f->net_change[c->state.var->slot + element];
            removed += pass ? fmax(-*net_change, 0) : 0;
            *net_change = pass ? 0 : *net_change + c->count->number;
        }
    }
    if (removed > 1 && l->model->dynamics == DYNAMICS_LEAP)
        diagnostics_add_error(
            l->d, s->span,
            "in a leap a reaction can remove one member, but this removes %g; leave out "
            "`method = leap` to simulate it exactly",
            removed);
    f->indices_only |= initial_error_count != l->d->total_error_count;
}

/* Afterwards an element is SET if both branches set it, and MODIFIED if either modified it. */
static void analyze_branches(flow_analysis *f, const ir_stmt *s)
{
    size_t start = f->undo_count;
    f->branch_depth++;
    analyze_block(f, s->body);
    size_t middle = f->undo_count;
    for (size_t i = start; i < middle; i++)
        *f->undo_log[i].flag &= (uint8_t)~f->undo_log[i].bit;
    analyze_block(f, s->else_body);
    f->branch_depth--;

    size_t end = f->undo_count;
    evaluate_add_cost(f->e.l, s->span, end - start);
    for (size_t i = start; i < middle; i++)
        if (f->undo_log[i].bit == SET && (*f->undo_log[i].flag & SET))
            *f->undo_log[i].flag |= PENDING;
    for (size_t i = middle; i < end; i++)
        *f->undo_log[i].flag &= (uint8_t)~f->undo_log[i].bit;
    f->undo_count = start;
    for (size_t i = start; i < end; i++) {
        undo_entry t = f->undo_log[i];
        if (t.bit == MODIFIED || (*t.flag & PENDING))
            set_flag(f, t.flag, t.bit);
        if (t.bit == SET)
            *t.flag &= (uint8_t)~PENDING;
    }
}

static void analyze_if(flow_analysis *f, const ir_stmt *s)
{
    size_t initial_error_count = f->e.l->d->total_error_count;
    static_value condition = evaluate(&f->e, s->value);
    f->indices_only |= initial_error_count != f->e.l->d->total_error_count;
    if (condition.known) {
        analyze_block(f, condition.value != 0 ? s->body : s->else_body);
        return;
    }
    uint64_t outer = f->condition_counters;
    f->condition_counters |= condition.counters;
    analyze_branches(f, s);
    f->condition_counters = outer;
}

static void analyze_block(flow_analysis *f, ir_block block)
{
    for (size_t i = 0; i < block.count; i++) {
        const ir_stmt *s = f->current = &block.stmts[i];
        if (s->kind == STMT_FOR) {
            loop_iterator k = loop_start(&f->e, s->lvalue.var, s->first, s->last);
            f->indices_only |= !k.known;
            while (loop_next(&k))
                analyze_block(f, s->body);
        } else if (s->kind == STMT_IF) {
            analyze_if(f, s);
        } else if (s->kind == STMT_REACTION) {
            analyze_reaction(f, s);
        } else {
            analyze_assignment(f, s);
        }
    }
}

/* The first element that lacks the flag, or var->size. */
static size_t find_element_without_flag(flow_analysis *f, const ir_var *var, uint8_t bit)
{
    const uint8_t *flags = get_flags(f, var);
    size_t i = 0;
    while (i < var->size && (flags[i] & bit))
        i++;
    return i;
}

static void check_elements(flow_analysis *f, const symbol *s)
{
    diagnostics *d = f->e.l->d;
    const ir_var *var = s->var;
    size_t unset = find_element_without_flag(f, var, SET),
           unread = find_element_without_flag(f, var, READ);
    if (var->kind == VAR_STATE && !s->is_counter && unset < var->size)
        diagnostics_add_error(d, s->span,
                              "`initial` must give every state a value, but may leave `%s` without",
                              format_name(f, var, unset));
    if ((var->kind == VAR_PARAM || var->kind == VAR_COVARIATE) && unread < var->size)
        diagnostics_add_notice(
            d, s->span, true, "`%s` is never used%s", format_name(f, var, unread),
            var->kind == VAR_PARAM ? ", so its posterior will be its prior" : "");
    for (size_t i = 0; var->kind == VAR_COLUMN && i < var->size; i++) {
        const ir_column *use = &f->e.l->model->column_uses[var->slot + i];
        if (use->observed && !use->simulated)
            diagnostics_add_notice(
                d, use->span, true,
                "`%s` will be simulated as missing; set it in a `simulate { }` block",
                format_name(f, var, i));
    }
}

void check_flow(lowering *l)
{
    ir_model *model = l->model;
    flow_analysis f = {.e = {.l = l, .on_read = on_read},
                       .indices_only = l->d->total_error_count > 0};
    f.records = ARENA_NEW(&l->d->scratch, flow_record, model->var_count);
    f.net_change = ARENA_NEW(&l->d->scratch, double, model->state_count);
    const struct {
        syntax_kind kind;
        ir_block block;
    } parts[] = {{SYNTAX_LET, model->declare},
                 {SYNTAX_INITIAL, model->initial},
                 {model->dynamics == DYNAMICS_STEP ? SYNTAX_STEP : SYNTAX_REACTIONS, model->step},
                 {SYNTAX_OBSERVE, model->observe},
                 {SYNTAX_SIMULATE, model->simulate}};
    l->operation_count = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        l->block = parts[i].kind;
        analyze_block(&f, parts[i].block);
    }
    for (size_t i = 0; !f.indices_only && !l->input->declarations_only && i < l->scope_count; i++)
        if (l->scope[i]->var)
            check_elements(&f, l->scope[i]);
}
