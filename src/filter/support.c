/* Whether a filter applies to a model, the reason, and the loading of its kernel. */
#include "base/advice.h"
#include "filter/selection.h"
#include "filter/table.h"
#include "lang/lang.h"

static void append_reason(const ir_model *model, unsupported_reason found, text *out)
{
    if (found.span.line)
        lang_format_diagnostic(model, found.span, found.reason, out);
    else
        text_printf(out, "%s", found.reason);
}

static unsupported_reason find_reason(unsupported_reason (*finder)(const program *),
                                      const program *p)
{
    return finder ? finder(p) : (unsupported_reason){0};
}

/* `p` may be NULL if the definition has no finder. */
static bool is_program_supported(const ir_model *model, const program *p,
                                 const filter_definition *definition, text *reason)
{
    unsupported_reason found = find_reason(definition->find_unsupported, p);
    if (!reason)
        return !found.reason;
    unsupported_reason caveat = find_reason(definition->find_caveat, p);
    if (found.reason) {
        append_reason(model, found, reason);
    } else if (caveat.reason) {
        text_printf(reason, "but only with " OPTION_VALUE("filter", "%s") ", as %s: ",
                    definition->traits.name, definition->caveat_risk);
        append_reason(model, caveat, reason);
    } else {
        text_printf(reason, "%s", definition->supported_reason);
    }
    return !found.reason;
}

static void describe_exact_observation(const ir_model *model, text *out)
{
    lang_format_diagnostic(model, find_exact_observation(model->observe)->distribution.arg[1]->span,
                           "no simulated state matches an observation whose sd is 0", out);
    if (out->length && out->chars[out->length - 1] != '\n')
        text_printf(out, "\n");
    text reason = {0};
    const filter_traits *alternative = filter_get_traits(select_zero_sd_filter());
    if (ssm_supports(model, select_zero_sd_filter(), &reason))
        text_printf(
            out,
            "Use " OPTION_VALUE("filter", "%s") ", without " OPTION("particles") " or " OPTION(
                "deterministic") ", or give "
                                 "the observation an sd above 0.",
            alternative->name);
    else
        text_printf(out,
                    "Give the observation an sd above 0. Only the %s filter takes an sd of 0, "
                    "and it does not apply: %s",
                    alternative->label, reason.length ? reason.chars : "");
    text_free(&reason);
}

bool ssm_supports(const ir_model *model, skua_filter kind, text *reason)
{
    const filter_definition *definition = filter_get_definition(kind);
    if (!definition->traits.accepts_zero_sd && find_exact_observation(model->observe)) {
        if (reason)
            describe_exact_observation(model, reason);
        return false;
    }
    if (!definition->find_unsupported && !definition->find_caveat)
        return is_program_supported(model, NULL, definition, reason);
    program *p = program_build(model, definition->variant, NULL);
    bool is_supported = p && is_program_supported(model, p, definition, reason);
    if (!p && reason)
        text_printf(reason, "out of memory");
    program_free(p);
    return is_supported;
}

bool ssm_has_caveat(const ir_model *model, skua_filter kind, text *reason)
{
    const filter_definition *definition = filter_get_definition(kind);
    if (!definition->find_caveat)
        return false;
    program *p = program_build(model, definition->variant, NULL);
    unsupported_reason caveat =
        p ? definition->find_caveat(p) : (unsupported_reason){.reason = "out of memory"};
    if (reason && caveat.reason)
        append_reason(model, caveat, reason);
    program_free(p);
    return caveat.reason;
}

static bool check_program(const ssm *s, const program *p, skua_filter kind, skua_error *err)
{
    const filter_definition *definition = filter_get_definition(kind);
    if ((definition->traits.accepts_zero_sd || !s->has_exact_observation) &&
        is_program_supported(s->model, p, definition, NULL))
        return true;
    text reason = {0};
    ssm_supports(s->model, kind, &reason);
    error_record(err, SKUA_ERR_ARGUMENT, "the %s filter does not apply to this model: %s",
                 definition->traits.label, reason.length ? reason.chars : "");
    text_free(&reason);
    return false;
}

bool ssm_check_enabled(const ssm *s, skua_filter kind, skua_error *err)
{
    const filter_definition *definition = filter_get_definition(kind);
    const program *loaded = ssm_find_program(s, definition->variant);
    return loaded ? check_program(s, loaded, kind, err)
                  : error_set(err, SKUA_ERR_ARGUMENT, "the %s filter is not enabled for this model",
                              definition->traits.label);
}

bool ssm_enable(ssm *s, skua_filter kind, skua_error *err)
{
    const filter_definition *definition = filter_get_definition(kind);
    bool is_deterministic = ssm_find_program(s, VARIANT_DETERMINISTIC);
    if (is_deterministic != definition->traits.omits_process_noise)
        return error_set(err, SKUA_ERR_ARGUMENT,
                         "a model's deterministic counterpart takes no other filter");
    if (ssm_find_program(s, definition->variant))
        return ssm_check_enabled(s, kind, err);
    program *p = program_build(s->model, definition->variant, err);
    if (p && check_program(s, p, kind, err))
        return ssm_load_program(s, p, err);
    program_free(p);
    return false;
}
