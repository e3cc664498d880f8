/* Assembles report.html from embedded files and the report's JSON. */
#include "report/page.h"

#include <stdlib.h>

#include "base/embedded.h"

extern const embedded_file chart_libraries[], page_files[];

static const char PREAMBLE[] = "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                               "<meta name=\"generator\" content=\"skua\">\n";
/* The policy forbids every request, whatever the page holds. */
static const char HEAD[] =
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline' data:\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<title>skua report</title>\n";

static void append_file(text *out, const char *before, const embedded_file *file, const char *after)
{
    text_printf(out, "%s", before);
    text_append(out, file->bytes, file->length);
    text_printf(out, "%s", after);
}

/* With every < escaped, no text of the user's can close the element. */
static int append_json(const char *chars, size_t length, void *out)
{
    for (const char *end = chars + length; chars < end;) {
        const char *angle = memchr(chars, '<', (size_t)(end - chars));
        text_append(out, chars, (size_t)((angle ? angle : end) - chars));
        if (angle)
            text_printf(out, "\\u003c");
        chars = angle ? angle + 1 : end;
    }
    return 0;
}

/* The page's modules import each other as skua/NAME.js, which this maps to their text. */
static void append_import_map(text *out)
{
    const char *separator = "";
    text_printf(out, "<script type=\"importmap\">{\"imports\": {");
    for (const embedded_file *file = page_files; file->name; file++) {
        if (!strstr(file->name, ".js"))
            continue;
        text_printf(out, "%s\n\"skua/%s\": \"data:text/javascript;charset=utf-8,", separator,
                    file->name);
        for (const char *at = file->bytes; *at;) {
            size_t literal_length = strcspn(at, "\t\r\n\"#%<\\");
            text_append(out, at, literal_length);
            at += literal_length;
            if (*at)
                text_printf(out, "%%%02X", (unsigned)*at++);
        }
        text_printf(out, "\"");
        separator = ",";
    }
    text_printf(out, "}}</script>\n");
}

bool page_write(const json_t *report, text *out, skua_error *err)
{
    text_printf(out, "%s%s", PREAMBLE, HEAD);
    append_file(out, "<style>\n", embedded_file_find(page_files, "style.css"), "</style>\n");
    text_printf(out,
                "<main><noscript>This report needs JavaScript to draw itself.</noscript></main>\n"
                "<script type=\"application/json\" id=\"report\">");
    if (json_dump_callback(report, append_json, out, JSON_COMPACT | JSON_REAL_PRECISION(14)))
        return error_out_of_memory(err);
    text_printf(out, "</script>\n");
    append_file(out, "<script>/* D3\n", embedded_file_find(chart_libraries, "d3.LICENSE"), "*/\n");
    append_file(out, "", embedded_file_find(chart_libraries, "d3.min.js"), "</script>\n");
    append_file(out, "<script>/* Observable Plot\n",
                embedded_file_find(chart_libraries, "plot.LICENSE"), "*/\n");
    append_file(out, "", embedded_file_find(chart_libraries, "plot.umd.min.js"), "</script>\n");
    append_import_map(out);
    text_printf(out, "<script type=\"module\">import \"skua/main.js\";</script>\n</html>\n");
    return !out->failed || error_out_of_memory(err);
}

bool page_is_report(const char *bytes, size_t length)
{
    return length >= strlen(PREAMBLE) && !memcmp(bytes, PREAMBLE, strlen(PREAMBLE));
}
