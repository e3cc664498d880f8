/* The shell command that reproduces a fit, f->command. It is made from f->history, an array of
 * strings: the `skua fit` command line, then the options of each `skua resume` that changed the
 * stopping rule. */
#pragma once

#include "api/fit.h"

/* Starts the history from the fit's inputs, options and seed. */
MUST_CHECK bool reproduce_record_fit(fit *f, skua_error *err);

/* Adds the stopping options in `requested` that differ from the fit's, if there are any. */
MUST_CHECK bool reproduce_record_extension(const options *requested, fit *f, skua_error *err);

bool reproduce_is_valid(const json_t *history);

/* Sets f->command from the history. The two functions that record call it. */
MUST_CHECK bool reproduce_format_command(fit *f, skua_error *err);

/* Appends a space and a word, quoted for the shell if need be. */
void reproduce_append_word(text *out, const char *word);

/* Appends ` --NAME VALUE` once for each value that was given. */
void reproduce_append_option(text *out, const options *o, option_id id);
