/* The compiler's entry point: lexes, parses and lowers. Fatal errors and failed allocations longjmp
 * here. */
#include <stdlib.h>
#include <string.h>

#include "base/c_locale.h"
#include "lang/lower.h"

static bool compile_model(diagnostics *d, const lang_input *input, skua_error *err)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    ir_model *model = d->model;
    model->file = arena_printf(&model->memory, "%s", input->file);
    if (input->length > LIMIT_SOURCE_BYTES)
        diagnostics_add_fatal_error(
            d, (ir_span){0},
            "the model is larger than the limit of %d bytes; load long tables with "
            "`read(\"file.csv\")`",
            LIMIT_SOURCE_BYTES);
    char *source = arena_alloc(&model->memory, input->length + 1, 1);
    if (input->length)
        memcpy(source, input->source, input->length);
    size_t skipped = strncmp(source, byte_order_mark, strlen(byte_order_mark)) ? 0 : 3;
    model->source = source + skipped;

    statement_list syntax = parse_model(d, lex(d, input->length - skipped));
    lowering l = {.d = d, .model = model, .input = input};
    lower_model(&l, syntax);
    return diagnostics_finish(d, err) && check_overrides(&l, err);
}

static bool try_compile_model(diagnostics *d, const lang_input *input, skua_error *err)
{
    switch (setjmp(d->stop)) {
    case 0:
        return compile_model(d, input, err);
    case STOP_REJECTED:
        return diagnostics_finish(d, err);
    default: /* STOP_OUT_OF_MEMORY */
        return error_out_of_memory(err);
    }
}

ir_model *lang_compile(const lang_input *input, skua_error *err)
{
    diagnostics d = {.model = calloc(1, sizeof(ir_model))};
    locale_t host_locale = d.model ? c_locale_enter() : (locale_t)0;
    if (!host_locale) {
        free(d.model);
        (void)error_out_of_memory(err);
        return NULL;
    }
    d.model->memory.on_failure = d.scratch.on_failure = &d.stop;
    bool valid = try_compile_model(&d, input, err);
    d.model->memory.on_failure = NULL;
    c_locale_leave(host_locale);
    arena_free(&d.scratch);
    if (valid)
        return d.model;
    ir_model_free(d.model);
    return NULL;
}

void ir_model_free(ir_model *model)
{
    if (!model)
        return;
    arena_free(&model->memory);
    free(model);
}
