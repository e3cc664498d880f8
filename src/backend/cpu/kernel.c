/* Loads a program, and formats the faults that its kernel reports. */
#include "backend/cpu/kernel.h"

#include <math.h>

#include "backend/cpu/emit.h"
#include "lang/lang.h"

bool kernel_load(kernel *k, program *p, skua_error *err)
{
    *k = (kernel){.program = p};
    text source = {0};
    if (emit_kernel(p, &source, err))
        k->code = native_load(source.chars, err);
    text_free(&source);
    if (!k->code)
        return false;
    k->run = native_find_symbol(k->code, "skua_kernel");
    return k->run || error_set(err, SKUA_ERR_SYSTEM,
                               "the compiled model is corrupt; empty skua's cache directory");
}

void kernel_free(kernel *k)
{
    native_free(k->code);
    program_free(k->program);
    *k = (kernel){0};
}

static void explain_arguments(const runtime_check *check, const double *value, text *out)
{
    const ir_distribution_info *info = ir_distribution_get_info(check->distribution);
    text_printf(out, "the distribution of `%s` has invalid arguments: %s(", check->name,
                info->name);
    for (int i = 0; i < info->arity; i++)
        text_printf(out, "%s%s = %.10g", i ? ", " : "", info->argument[i], value[i]);
    text_printf(out, ")");
    if (value[3] != -INFINITY || value[4] != INFINITY)
        text_printf(out, " in (%.10g, %.10g)", value[3], value[4]);
}

static void explain_cause(const ir_model *m, const runtime_check *check, const double *value,
                          text *out)
{
    switch (check->kind) {
    case FAULT_ARGUMENTS:
        explain_arguments(check, value, out);
        break;
    case FAULT_DENSITY:
        text_printf(out, "the log density of `%s` = %.10g is %s", check->name, value[1],
                    isnan(value[0]) ? "NaN" : "+inf");
        break;
    case FAULT_CONDITION:
        text_printf(out, "this condition compares a NaN");
        break;
    case FAULT_RATE:
        text_printf(out, "a rate is %.10g, and must be finite and at least 0", value[0]);
        break;
    case FAULT_NEGATIVE:
        text_printf(out, "a reaction takes `%s` below 0, to %.10g",
                    m->states[(size_t)value[1]].name, value[0]);
        break;
    case FAULT_NOT_INTEGER:
        text_printf(out, "`%s` is %.10g, and a leap needs an integer number of members, 0 or more",
                    m->states[(size_t)value[1]].name, value[0]);
        break;
    case FAULT_EVENTS:
        text_printf(out,
                    "the reactions passed the limit of %d events between two rows; "
                    "`method = leap` has none",
                    SK_EVENT_LIMIT);
        break;
    case FAULT_INDEX:
        text_printf(out, "the index of `%s` is %.10g, and must be an integer from 1 to %.0f",
                    check->name, value[0], value[1]);
        break;
    }
}

void kernel_describe_fault(const kernel *k, const sk_fault *fault, text *out)
{
    if (fault->check_id < 0) {
        text_printf(
            out, "%s: at time %.10g, %s", k->program->model->file, fault->time,
            fault->check_id == SK_CHECK_ODE_DIVERGED
                ? "the ODE grew without bound"
                : "the ODE solver reached its step limit, as with a very fast oscillation "
                  "or a discontinuous rate; the limit is per step, so try `reactions (dt = ...)`");
        return;
    }
    const runtime_check *check = &k->program->checks[fault->check_id - 1];
    sk_fault normalized = *fault;
    for (int i = 0; i < SK_FAULT_VALUES; i++)
        normalized.value[i] =
            isnan(normalized.value[i]) ? NAN : normalized.value[i]; /* never "-nan" */
    text message = {0};
    text_printf(&message, "at time %.10g, ", fault->time);
    explain_cause(k->program->model, check, normalized.value, &message);
    lang_format_diagnostic(k->program->model, check->span,
                           message.failed ? "a fault" : message.chars, out);
    text_free(&message);
}
