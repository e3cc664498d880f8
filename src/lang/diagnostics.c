/* Records diagnostics, and formats each with its source line and a caret. */
#include "lang/diagnostics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "lang/bounds.h"

enum { MAX_ERRORS = 20, MESSAGE_BYTES = 1024, CONTEXT_BYTES = 70 };

size_t utf8_decode(const char *chars, uint32_t *code)
{
    utf8proc_int32_t decoded;
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)chars, -1, &decoded);
    *code = (uint32_t)decoded;
    return length > 0 ? (size_t)length : 0;
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r' || c == '\0';
}

/* Appends the character at `cursor` in a form that is safe to print, and returns the next. */
static const char *append_printable_character(const char *cursor, text *out)
{
    uint32_t code;
    size_t length = utf8_decode(cursor, &code);
    if (!length || code < ' ' || (code >= 0x7F && code < 0xA0))
        text_append(out, code == '\t' ? " " : "?", 1);
    else
        text_append(out, cursor, length);
    return cursor + (length ? length : 1);
}

static size_t count_characters(const char *from, const char *to)
{
    size_t count = 0;
    for (uint32_t code; from < to && !ends_line(*from); count++) {
        size_t length = utf8_decode(from, &code);
        from += length ? length : 1;
    }
    return count;
}

void lang_format_diagnostic(const ir_model *model, ir_span span, const char *message, text *out)
{
    if (!span.line) {
        text_printf(out, "%s: %s\n", model->file, message);
        return;
    }
    const char *start = model->source + span.offset, *from = start;
    while (from > model->source && !ends_line(from[-1]))
        from--;
    text_printf(out, "%s:%u:%zu: %s\n%5u | ", model->file, span.line,
                count_characters(from, start) + 1, message, span.line);

    size_t indent = 0;
    if (start - from > CONTEXT_BYTES + CONTEXT_BYTES) {
        for (from = start - CONTEXT_BYTES; from < start && (*from & 0xC0) == 0x80;)
            from++;
        text_printf(out, "...");
        indent = 3;
    }
    const char *to = from;
    while (!ends_line(*to) && to - start < CONTEXT_BYTES + CONTEXT_BYTES)
        to = append_printable_character(to, out);
    indent += count_characters(from, start);
    text_printf(out, "%s\n      | %*s^", ends_line(*to) ? "" : "...", (int)indent, "");
    size_t width = count_characters(start, start + span.length < to ? start + span.length : to);
    for (size_t i = 1; i < width; i++)
        text_append(out, "~", 1);
    text_append(out, "\n", 1);
}

static bool is_reported(const ir_diagnostic *list, size_t count, ir_span span)
{
    for (size_t i = 0; i < count; i++)
        if (span.line && list[i].span.line && list[i].span.offset == span.offset)
            return true;
    return false;
}

void diagnostics_add_error(diagnostics *d, ir_span span, const char *format, ...)
{
    d->total_error_count++;
    if (is_reported(d->errors, d->error_count, span))
        return;
    if (d->error_count == MAX_ERRORS) {
        d->is_truncated = true;
        longjmp(d->stop, STOP_REJECTED);
    }
    char message[MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    ir_diagnostic error = {.span = span, .message = arena_printf(&d->scratch, "%s", message)};
    ARENA_PUSH(&d->scratch, d->errors, d->error_count) = error;
}

void diagnostics_add_notice(diagnostics *d, ir_span span, bool warning, const char *format, ...)
{
    ir_model *model = d->model;
    /* The lower limit on notes reserves capacity for warnings. */
    if (model->diagnostic_count >= (warning ? 2 * LIMIT_NOTES : LIMIT_NOTES) ||
        is_reported(model->diagnostics, model->diagnostic_count, span))
        return;
    char message[MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    ir_diagnostic notice = {span, arena_printf(&model->memory, "%s", message), warning};
    ARENA_PUSH(&model->memory, model->diagnostics, model->diagnostic_count) = notice;
}

static int compare_offsets(const void *a, const void *b)
{
    const ir_diagnostic *x = a, *y = b;
    uint32_t first = x->span.line ? x->span.offset : UINT32_MAX;
    uint32_t second = y->span.line ? y->span.offset : UINT32_MAX;
    return first == second ? strcmp(x->message, y->message) : (first > second) - (first < second);
}

bool diagnostics_finish(diagnostics *d, skua_error *err)
{
    if (d->model->diagnostic_count)
        qsort(d->model->diagnostics, d->model->diagnostic_count, sizeof(ir_diagnostic),
              compare_offsets);
    if (!d->error_count)
        return true;
    qsort(d->errors, d->error_count, sizeof(ir_diagnostic), compare_offsets);

    static const char truncation_notice[] = "and more errors after these\n";
    text report = {0};
    for (size_t i = 0; i < d->error_count; i++) {
        size_t before = report.length;
        lang_format_diagnostic(d->model, d->errors[i].span, d->errors[i].message, &report);
        if (i && report.length + sizeof truncation_notice > sizeof err->message) {
            report.length = before;
            d->is_truncated = true;
            break;
        }
    }
    if (d->is_truncated)
        text_printf(&report, "%s", truncation_notice);
    if (report.failed)
        (void)error_out_of_memory(err);
    else
        error_record(err, SKUA_ERR_MODEL, "%.*s", (int)report.length - 1, report.chars);
    text_free(&report);
    return false;
}

bool lang_fail_at(const ir_model *model, ir_span span, text *cause, skua_error *err)
{
    text message = {0};
    if (!cause->failed)
        lang_format_diagnostic(model, span, cause->chars, &message);
    if (cause->failed || message.failed)
        (void)error_out_of_memory(err);
    else
        error_record(err, SKUA_ERR_MODEL, "%s", message.chars);
    text_free(cause);
    text_free(&message);
    return false;
}
