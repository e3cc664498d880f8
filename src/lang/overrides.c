/* Matches the names in lang_input.overrides to constants and parameters, and applies their values.
 */
#include <string.h>

#include "lang/lower.h"

/* Whether `override_name` is all of `name` (ANY_ELEMENT) or one element. `var` is NULL for a scalar
 * constant. */
static bool override_matches(const char *override_name, const char *name, const ir_var *var,
                             size_t *element)
{
    size_t length = strlen(name);
    if (strncmp(override_name, name, length) != 0)
        return false;
    const char *cursor = override_name + length;
    *element = *cursor ? 0 : ANY_ELEMENT;
    if (!*cursor)
        return true;
    for (int i = 0; var && i < var->rank; i++) {
        if (*cursor++ != (i ? ',' : '['))
            return false;
        size_t index = 0;
        for (cursor += strspn(cursor, " ");
             *cursor >= '0' && *cursor <= '9' && index <= LIMIT_ARRAY; cursor++)
            index = 10 * index + (size_t)(*cursor - '0');
        cursor += strspn(cursor, " ");
        if (index < 1 || index > var->extent[i])
            return false;
        *element = *element * var->extent[i] + index - 1;
    }
    return var && var->rank && !strcmp(cursor, "]");
}

void apply_overrides(lowering *l, const symbol *s, double *values)
{
    for (size_t i = 0; s->kind == VAR_CONST && s->name && i < l->input->override_count; i++) {
        const lang_override *override = &l->input->overrides[i];
        size_t element;
        if (!override_matches(override->name, s->name->text, s->var, &element))
            continue;
        if (element != ANY_ELEMENT)
            values[element] = override->value;
        for (size_t k = 0; element == ANY_ELEMENT && k < (s->var ? s->var->size : 1); k++)
            values[k] = override->value;
    }
}

static bool report_invalid_override(const lowering *l, const char *override_name, skua_error *err)
{
    name_suggestion suggestion = {.unknown_name = override_name};
    size_t length = strcspn(override_name, "[");
    for (size_t i = 0; i < l->scope_count; i++) {
        const symbol *s = l->scope[i];
        const char *name = s->name->text;
        bool settable = s->kind == VAR_CONST || s->kind == VAR_PARAM;
        if (settable)
            suggestion_add_candidate(&suggestion, name);
        if (strncmp(override_name, name, length) != 0 || name[length])
            continue;
        if (!settable)
            return error_set(err, SKUA_ERR_ARGUMENT,
                             "cannot set `%s`: it is %s (%s:%u), not a parameter or a constant",
                             override_name, symbol_describe(s), l->model->file, s->span.line);
        if (!s->var || !s->var->rank)
            return error_set(err, SKUA_ERR_ARGUMENT, "cannot set `%s`: `%s` is a single value",
                             override_name, name);
        return error_set(err, SKUA_ERR_ARGUMENT, "cannot set `%s`: name one of `%s` to `%s`",
                         override_name, format_element_name(&l->d->scratch, s->var, 0),
                         format_element_name(&l->d->scratch, s->var, s->var->size - 1));
    }
    return error_set(err, SKUA_ERR_ARGUMENT,
                     "cannot set `%s`: %s has no such parameter or constant%s", override_name,
                     l->model->file, suggestion_format_hint(l->d, &suggestion));
}

bool check_overrides(const lowering *l, skua_error *err)
{
    for (size_t i = 0; i < l->input->override_count; i++) {
        const char *override_name = l->input->overrides[i].name;
        bool found = false;
        for (size_t k = 0, element; k < l->scope_count && !found; k++) {
            const symbol *s = l->scope[k];
            found = (s->kind == VAR_CONST || s->kind == VAR_PARAM) &&
                    override_matches(override_name, s->name->text, s->var, &element);
        }
        if (!found)
            return report_invalid_override(l, override_name, err);
    }
    return true;
}
