/* Formats the references to options and commands in a message (base/advice.h) for a front end. */
#pragma once

#include <jansson.h>

#include "base/advice.h"
#include "base/text.h"

/* Appends `message` with its references formatted. All other text is copied unchanged. */
void syntax_append_message(text *out, skua_syntax syntax, const char *message);

bool syntax_has_reference(const char *message);

/* The form of a message that is stored, and so can be formatted for any reader: a list of strings
 * and of objects {"option" or "command": NAME, "value": VALUE}. NULL if memory runs out. */
json_t *syntax_split_message(const char *message);

/* The inverse. Skips malformed parts, and accepts NULL. */
void syntax_join_message(const json_t *parts, text *out);

/* These format in place. `err` may be NULL. */
void syntax_format_text(text *message, skua_syntax syntax);
void syntax_format_error(skua_error *err, skua_syntax syntax);

/* Formats every string in `value`, in place. Returns false if memory runs out. */
MUST_CHECK bool syntax_format_json(json_t *value, skua_syntax syntax);

/* Appends a word, quoted for the shell if necessary. */
void syntax_append_shell_word(text *out, const char *word);
