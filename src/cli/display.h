/* Progress on standard error: a bar on a terminal, and occasional lines in a log. */
#pragma once

#include <skua.h>

typedef struct {
    bool terminal, is_bar_visible;
    double started, next_line;
} display;

void display_start(display *d);
bool display_progress(void *context, const skua_progress *progress); /* a skua_progress_fn */

/* Erases the bar, before anything else is printed. */
void display_clear(display *d);
