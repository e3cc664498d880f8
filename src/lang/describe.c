/* Formats the summary of a model that `check` prints. */
#include "lang/describe.h"

#include <string.h>

#include "data/write.h"
#include "lang/clock.h"

static void append_var(const ir_var *var, text *out)
{
    text_printf(out, "%s", var->name);
    if (var->rank == 1)
        text_printf(out, "[1..%zu]", var->extent[0]);
    else if (var->rank == 2)
        text_printf(out, "[1..%zu, 1..%zu]", var->extent[0], var->extent[1]);
}

/* Starts the line before its first item, and puts a comma before each other. */
static void append_item(const char *label, size_t *item_count, const ir_var *var, text *out)
{
    if ((*item_count)++)
        text_printf(out, ", ");
    else
        text_printf(out, "%-11s ", label);
    append_var(var, out);
}

static void end_line(size_t item_count, text *out)
{
    if (item_count)
        text_printf(out, "\n");
}

static bool is_counter(const ir_model *model, const ir_var *var)
{
    for (size_t i = 0; i < model->counter_count; i++)
        if (model->counters[i].var->id == var->id)
            return true;
    return false;
}

static void describe_slots(const ir_model *model, const char *label, const ir_slot *slots,
                           size_t first, size_t end, text *out)
{
    size_t item_count = 0;
    for (size_t i = first; i < end; i += slots[i].var->size) {
        const ir_var *var = slots[i].var;
        if (is_counter(model, var) || var == model->extra_loglik)
            continue;
        append_item(label, &item_count, var, out);
        if (var->kind == VAR_COVARIATE)
            text_printf(out, " (%s between rows)",
                        model->covariate_uses[i].constant ? "constant" : "linear");
    }
    end_line(item_count, out);
}

static void describe_counters(const ir_model *model, text *out)
{
    size_t item_count = 0;
    for (size_t i = 0; i < model->counter_count; i++) {
        const ir_counter *counter = &model->counters[i];
        append_item("counters", &item_count, counter->var, out);
        if (counter->window == WINDOW_FIXED) {
            text_printf(out, " (over the ");
            csv_append_number(out, counter->length);
            text_printf(out, " time units before a row)");
        } else if (counter->window == WINDOW_SINCE_OBSERVED) {
            text_printf(out, " (since its last observation)");
        } else {
            text_printf(out, " (since the row before)");
        }
    }
    end_line(item_count, out);
}

static void describe_constants(const ir_model *model, text *out)
{
    size_t item_count = 0;
    for (size_t i = 0; i < model->var_count; i++)
        if (model->vars[i]->kind == VAR_CONST && model->vars[i]->rank)
            append_item("constants", &item_count, model->vars[i], out);
    end_line(item_count, out);
}

static void describe_dynamics(const ir_model *model, text *out)
{
    static const char *const methods[] = {
        [DYNAMICS_STEP] = "steps",
        [DYNAMICS_EXACT] = "reactions, simulated exactly within steps",
        [DYNAMICS_LEAP] = "reactions, in Euler-multinomial leaps"};
    text_printf(out, "%-11s ", "dynamics");
    if (model->step_rule == STEPS_MAX_DT) {
        text_printf(out, "%s of at most ", methods[model->dynamics]);
        csv_append_number(out, model->max_dt);
    } else if (model->dynamics == DYNAMICS_EXACT) {
        text_printf(out, "reactions, simulated exactly");
    } else {
        text_printf(out, "%s, one per %s", methods[model->dynamics],
                    model->step_rule == STEPS_UNIT ? "time unit" : "gap between rows");
    }
    text_printf(out, "\n");
}

static void describe_time(const ir_model *model, text *out)
{
    if (model->time_unit)
        text_printf(out, "%-11s %s since %04d-%02d-%02d\n", "time", clock_get_unit_name(model),
                    model->origin[0], model->origin[1], model->origin[2]);
    text_printf(out, "%-11s ", "start");
    if (model->has_start)
        csv_append_number(out, model->start);
    else
        text_printf(out, "%s",
                    model->counter_count ? "one gap or window before the first row"
                                         : "the time of the first row");
    text_printf(out, "\n");
}

void lang_describe(const ir_model *model, text *out)
{
    describe_slots(model, "states", model->states, 0, model->state_count, out);
    describe_counters(model, out);
    describe_dynamics(model, out);
    describe_time(model, out);
    describe_constants(model, out);
    describe_slots(model, "covariates", model->covariates, 0, model->covariate_count, out);
    describe_slots(model, "observed", model->columns, 0, model->column_count, out);
    describe_slots(model, "derived", model->values, model->param_count, model->value_count, out);
}

void lang_describe_prior(const ir_model *model, size_t slot, text *out)
{
    const ir_var *var = model->values[slot].var;
    const ir_stmt *prior = model->declare.stmts;
    while (prior->span.offset > var->span.offset ||
           prior->span.offset + prior->span.length <= var->span.offset)
        prior++;
    const char *cursor = strchr(model->source + var->span.offset + var->span.length, '~') + 1;
    const char *end = model->source + prior->span.offset + prior->span.length;
    for (bool has_output = false; cursor < end; has_output = true) {
        const char *whitespace_start = cursor;
        while (cursor < end && strchr(" \t\r\n#", *cursor))
            cursor += *cursor == '#' ? strcspn(cursor, "\r\n") : 1;
        if (has_output && cursor > whitespace_start)
            text_append(out, " ", 1);
        if (cursor < end)
            text_append(out, cursor++, 1);
    }
}
