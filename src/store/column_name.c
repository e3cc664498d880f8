/* Sanitizes names by Unicode category. */
#include "store/column_name.h"

#include <string.h>
#include <utf8proc.h>

static bool is_letter(utf8proc_int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

/* The ASCII digit for a subscript or superscript one, as in R₀. Otherwise `_`. */
static char get_replacement(utf8proc_int32_t code)
{
    utf8proc_int32_t decomposed;
    int boundary_class = 0;
    bool is_digit =
        utf8proc_decompose_char(code, &decomposed, 1, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT,
                                &boundary_class) == 1 &&
        decomposed >= '0' && decomposed <= '9';
    return is_digit ? (char)decomposed : '_';
}

void column_name_sanitize(const char *name, text *out)
{
    utf8proc_int32_t code;
    utf8proc_ssize_t length;
    for (const char *cursor = name;
         *cursor && (length = utf8proc_iterate((const utf8proc_uint8_t *)cursor, -1, &code)) > 0;
         cursor += length) {
        if (is_letter(code))
            text_append(out, cursor, (size_t)length);
        else
            text_printf(out, "%s%c", cursor == name ? "X" : "", get_replacement(code));
    }
}

bool column_name_is_reserved(const char *name)
{
    static const char *const r_keywords[] = {
        "if",    "else",        "repeat",   "while",         "function",   "for", "next",
        "break", "in",          "TRUE",     "FALSE",         "NULL",       "Inf", "NaN",
        "NA",    "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"};
    for (size_t i = 0; i < sizeof r_keywords / sizeof *r_keywords; i++)
        if (!strcmp(name, r_keywords[i]))
            return true;
    size_t length = strlen(name);
    return length >= 2 && !strcmp(name + length - 2, "__");
}
