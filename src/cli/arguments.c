/* Parses the command line with popt, from the library's table of options. */
#include "arguments.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The library's options are numbered from FIRST_LIBRARY_OPTION on. */
enum { OUTPUT = 1, JSON, QUIET, HELP, FIRST_LIBRARY_OPTION };

bool arguments_fail(skua_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    err->code = SKUA_ERR_ARGUMENT;
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    return false;
}

static void print_overview(FILE *to)
{
    fprintf(to, "skua fits state-space models by particle MCMC.\n\n"
                "Usage: skua COMMAND [OPTION...]\n\n");
    for (const command *c = commands; c->name; c++)
        fprintf(to, "  %-8s %-13s %s\n", c->name, c->usage, c->help);
    fprintf(to,
            "\n`skua COMMAND --help` lists a command's options. To begin, try `skua example`.\n");
}

static bool accepts_option(const command *c, const skua_option *option)
{
    size_t length = strlen(c->name);
    for (const char *at = option->commands; (at = strstr(at, c->name)); at += length)
        if ((at == option->commands || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

/* Options of other commands are hidden, not left out, so that the library can say whose they are.
 */
static struct poptOption *create_table(const command *c)
{
    size_t count = 0;
    while (skua_option_at(count))
        count++;
    struct poptOption *table = calloc(count + FIRST_LIBRARY_OPTION, sizeof *table), *row = table;
    if (!table)
        return NULL;
    if (c->output)
        *row++ = (struct poptOption){"output",         'o',      POPT_ARG_STRING, NULL, OUTPUT,
                                     "where to write", c->output};
    for (size_t i = 0; i < count; i++) {
        const skua_option *option = skua_option_at(i);
        if (!strcmp(option->name, "output"))
            continue;
        unsigned kind = option->argument ? POPT_ARG_STRING : POPT_ARG_NONE;
        *row++ = (struct poptOption){
            .longName = option->name,
            .argInfo = kind | (accepts_option(c, option) ? 0 : POPT_ARGFLAG_DOC_HIDDEN),
            .val = FIRST_LIBRARY_OPTION + (int)i,
            .descrip = option->help,
            .argDescrip = option->argument};
    }
    *row++ =
        (struct poptOption){.longName = "json", .val = JSON, .descrip = "print one JSON object"};
    *row++ = (struct poptOption){"quiet", 'q', .val = QUIET, .descrip = "show no progress"};
    *row = (struct poptOption){"help", 'h', .val = HELP, .descrip = "show this help"};
    return table;
}

/* popt's own help puts the descriptions past the longest option, which leaves them no space. */
static void print_help(const command *c, const struct poptOption *table)
{
    enum { INDENT = 26 };
    printf("Usage: skua %s %s [OPTION...]\n\nTo %s.\n\n", c->name, c->usage, c->help);
    for (const struct poptOption *row = table; row->longName; row++) {
        if (row->argInfo & POPT_ARGFLAG_DOC_HIDDEN)
            continue;
        int width = row->shortName ? printf("  -%c, ", row->shortName) : printf("  ");
        width += printf("--%s %s", row->longName, row->argDescrip ? row->argDescrip : "");
        printf("%s%*s%s\n", width < INDENT ? "" : "\n", width < INDENT ? INDENT - width : INDENT,
               "", row->descrip);
    }
}

static bool read_options(skua_job *job, arguments *args, skua_error *err)
{
    int code;
    while ((code = poptGetNextOpt(args->context)) > 0) {
        char *value = poptGetOptArg(args->context);
        args->json |= code == JSON;
        args->quiet |= code == QUIET;
        if (code == OUTPUT) {
            free(args->output);
            args->operands.output = args->output = value;
            continue;
        }
        bool ok = code < FIRST_LIBRARY_OPTION ||
                  skua_job_set(job, skua_option_at((size_t)code - FIRST_LIBRARY_OPTION)->name,
                               value, err);
        free(value);
        if (!ok)
            return false;
    }
    return code >= -1 ||
           arguments_fail(err, "%s: %s; `skua %s --help` lists the options",
                          poptBadOption(args->context, 0), poptStrerror(code), args->command->name);
}

static bool read_operands(arguments *args, skua_error *err)
{
    const command *c = args->command;
    operands *given = &args->operands;
    given->words = poptGetArgs(args->context);
    while (given->words && given->words[given->count])
        given->count++;
    if (given->words && given->count > c->max_operands)
        return arguments_fail(err,
                              "`%s` is one argument too many; the usage is: skua %s %s [OPTION...]",
                              given->words[c->max_operands], c->name, c->usage);
    return given->count >= c->min_operands ||
           arguments_fail(err, "an argument is missing; the usage is: skua %s %s [OPTION...]",
                          c->name, c->usage);
}

static const command *find_command(const char *name)
{
    const command *c = commands;
    while (c->name && strcmp(c->name, name) != 0)
        c++;
    return c->name ? c : NULL;
}

static bool has_help_option(poptContext context)
{
    int code;
    while ((code = poptGetNextOpt(context)) > 0 && code != HELP)
        free(poptGetOptArg(context));
    poptResetContext(context);
    return code == HELP;
}

bool arguments_read_command(int argc, const char **argv, arguments *args, skua_error *err)
{
    if (argc < 2) {
        print_overview(stderr);
        return arguments_fail(err, "no command was given");
    }
    if (!strcmp(argv[1], "--version")) {
        printf("skua %s\n", skua_version());
        return true;
    }
    bool is_help = !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    if (is_help && argc == 2) {
        print_overview(stdout);
        return true;
    }
    const command *c = find_command(argv[1 + is_help]);
    if (!c)
        return arguments_fail(err, "there is no command `%s`; `skua --help` lists them",
                              argv[1 + is_help]);
    args->table = create_table(c);
    if (!args->table)
        return arguments_fail(err, "out of memory");
    args->context = poptGetContext(NULL, argc - 1, argv + 1, args->table, POPT_CONTEXT_NO_EXEC);
    if (is_help || has_help_option(args->context))
        print_help(c, args->table);
    else
        args->command = c;
    return true;
}

bool arguments_apply(arguments *args, skua_job *job, skua_error *err)
{
    return read_options(job, args, err) && read_operands(args, err);
}

void arguments_free(arguments *args)
{
    poptFreeContext(args->context);
    free(args->table);
    free(args->output);
}
