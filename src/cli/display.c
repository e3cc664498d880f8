/* Draws progress on standard error. */
#include "display.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 16, LINE_CAPACITY = 256 };

static double get_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void display_start(display *d)
{
    const char *kind = getenv("TERM");
    *d = (display){.terminal = isatty(STDERR_FILENO) && !(kind && !strcmp(kind, "dumb")),
                   .started = get_seconds(),
                   .next_line = 2};
}

void display_clear(display *d)
{
    if (d->is_bar_visible)
        fputs("\r\033[K", stderr);
    d->is_bar_visible = false;
}

typedef struct {
    char chars[48];
} formatted_field;

static formatted_field format_time_left(double seconds)
{
    formatted_field field = {""};
    if (seconds < 100)
        snprintf(field.chars, sizeof field.chars, "about %.0f s left; ", ceil(seconds));
    else if (seconds < 6000)
        snprintf(field.chars, sizeof field.chars, "about %.0f min left; ", seconds / 60);
    else if (seconds < 1e9)
        snprintf(field.chars, sizeof field.chars, "about %.1f h left; ", seconds / 3600);
    return field;
}

static formatted_field format_fraction(double fraction, bool as_bar)
{
    formatted_field field = {""};
    if (!(fraction >= 0 && fraction <= 1))
        return field;
    if (as_bar)
        snprintf(field.chars, sizeof field.chars, "[%-*.*s] ", BAR_WIDTH,
                 (int)(fraction * BAR_WIDTH), "################");
    else
        snprintf(field.chars, sizeof field.chars, "%.0f%%, ", 100 * fraction);
    return field;
}

static int get_terminal_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || !size.ws_col ? 80 : size.ws_col;
}

bool display_progress(void *context, const skua_progress *progress)
{
    display *d = context;
    double elapsed = get_seconds() - d->started;
    if (progress->note) {
        display_clear(d);
        fprintf(stderr, "%s\n", progress->note);
        return true;
    }
    char line[LINE_CAPACITY];
    snprintf(line, sizeof line, "%-10s %s%s%s", progress->stage,
             format_fraction(progress->fraction, d->terminal).chars,
             format_time_left(progress->seconds_left).chars, progress->detail);
    for (size_t end = strlen(line); end && strchr(",; ", line[end - 1]);)
        line[--end] = '\0';
    if (d->terminal) {
        fprintf(stderr, "\r%.*s\033[K", get_terminal_width() - 1, line);
        d->is_bar_visible = true;
    } else if (elapsed >= d->next_line) {
        fprintf(stderr, "[%5.0f s] %s\n", elapsed, line);
        d->next_line = elapsed + fmin(fmax(elapsed / 2, 3), 300);
    }
    return true;
}
