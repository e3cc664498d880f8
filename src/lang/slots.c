/* Assigns each element of a parameter, state, covariate or column its slot in the run-time arrays.
 */
#include "lang/lower.h"

/* Narrows each counter that add_counter repeated to its own element, once slots are known. */
static void narrow_element_counters(ir_model *m)
{
    for (size_t first = 0, end; first < m->counter_count; first = end) {
        const ir_var *array = m->counters[first].var;
        for (end = first + 1; end < m->counter_count && m->counters[end].var == array;)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++) {
            ir_var *element = ARENA_NEW(&m->memory, ir_var, 1);
            *element = *array;
            element->slot += i - first;
            element->name = m->states[element->slot].name;
            element->rank = 0;
            element->size = element->extent[0] = element->extent[1] = 1;
            m->counters[i].var = element;
        }
    }
}

typedef struct {
    ir_slot **slots;
    size_t *count;
    size_t limit;
    const char *what;
} slot_list;

static void add_slots(lowering *l, ir_var *var, slot_list list)
{
    arena *memory = &l->model->memory;
    var->slot = *list.count;
    if (var->slot + var->size > list.limit)
        diagnostics_add_fatal_error(l->d, var->span,
                                    "with `%s`, the model has more than the limit of %zu %s",
                                    var->name, list.limit, list.what);
    for (size_t i = 0; i < var->size; i++) {
        ir_slot slot = {format_element_name(memory, var, i), var};
        ARENA_PUSH(memory, *list.slots, *list.count) = slot;
    }
}

static void assign_kind_slots(lowering *l, ir_var_kind kind, bool counters, slot_list list)
{
    for (size_t i = 0; i < l->scope_count; i++) {
        const symbol *s = l->scope[i];
        if (s->var && s->var->kind == kind && s->is_counter == counters)
            add_slots(l, s->var, list);
    }
}

void assign_slots(lowering *l)
{
    ir_model *m = l->model;
    assign_kind_slots(l, VAR_PARAM, false,
                      (slot_list){&m->values, &m->value_count, LIMIT_PARAMS, "parameters"});
    m->param_count = m->value_count;
    slot_list values = {&m->values, &m->value_count, LIMIT_VALUES, "parameters and derived values"};
    assign_kind_slots(l, VAR_DERIVED, false, values);
    if (m->extra_loglik)
        add_slots(l, m->vars[m->extra_loglik->id], values);
    slot_list states = {&m->states, &m->state_count, LIMIT_STATES, "states"};
    assign_kind_slots(l, VAR_STATE, false, states);
    assign_kind_slots(l, VAR_STATE, true, states);
    narrow_element_counters(m);
    assign_kind_slots(l, VAR_COVARIATE, false,
                      (slot_list){&m->covariates, &m->covariate_count, LIMIT_SERIES, "covariates"});
    assign_kind_slots(l, VAR_COLUMN, false,
                      (slot_list){&m->columns, &m->column_count, LIMIT_SERIES, "observed columns"});
    m->column_uses = ARENA_NEW(&m->memory, ir_column, m->column_count);
    m->covariate_uses = ARENA_NEW(&m->memory, ir_covariate, m->covariate_count);
    for (size_t i = 0; i < m->covariate_count; i++) {
        const symbol *s = l->by_id[m->covariates[i].var->id];
        const ast_node *options = s->declaration->options; /* `between` is the only option */
        m->covariate_uses[i].constant = s->is_piecewise_constant;
        m->covariate_uses[i].between_given = options && options->count;
    }
}
