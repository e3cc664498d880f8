/* The table of options, and the parser of their values. */
#include "api/options.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/advice.h"
#include "store/chains.h"

typedef enum {
    TAKES_TEXT,
    TAKES_NOTHING,
    TAKES_COUNT,
    TAKES_NUMBER,
    TAKES_SECONDS,
    TAKES_CHOICE, /* one of the words of its argument, stored as an enum in that order */
    TAKES_ASSIGNMENTS,
    TAKES_LIST
} option_kind;

typedef struct {
    skua_option description;
    option_kind kind;
    size_t field;
    double min, max;
} option_rule;

#define INTO(what, name) .kind = TAKES_##what, offsetof(options, name)
#define AS_TEXT .kind = TAKES_TEXT
#define MODEL_COMMANDS "fit check simulate loglik tune grid"
#define FILTER_COMMANDS "fit loglik tune"
#define SAMPLING_COMMANDS "fit resume"

/* clang-format off */
static const option_rule rules[OPTION_COUNT] = {
    [OPTION_SET] = {{"set", "a=1,b=2", MODEL_COMMANDS " predict",
        "fix parameters or override constants; may be repeated"}, INTO(ASSIGNMENTS, set)},
    [OPTION_INIT] = {{"init", "a=1,b=2", "fit",
        "start from these values of parameters"}, INTO(ASSIGNMENTS, init)},
    [OPTION_COVARIATES] = {{"covariates", "FILE", MODEL_COMMANDS " predict",
        "a table of covariates"}, AS_TEXT},
    [OPTION_TIME] = {{"time", "COLUMN", MODEL_COMMANDS,
        "the time column (default: `time`, else the dates, else the first)"}, AS_TEXT},
    [OPTION_MISSING] = {{"missing", "VALUE", MODEL_COMMANDS " predict",
        "one more spelling of a missing value; may be repeated"},
        INTO(LIST, column_rules.missing)},
    [OPTION_DIFFERENCE] = {{"difference", "COLUMN", MODEL_COMMANDS " predict",
        "read this running total as its increments; may be repeated"},
        INTO(LIST, column_rules.differenced)},
    [OPTION_ACCEPT_COLUMN] = {{"accept-column", "COLUMN", MODEL_COMMANDS " predict",
        "it has no missing-value code and is no running total; may be repeated"},
        INTO(LIST, column_rules.accepted)},
    [OPTION_TIMES] = {{"times", "FIRST:LAST[:STEP]", "simulate",
        "the times of the rows"}, AS_TEXT},
    [OPTION_LIKE] = {{"like", "DATA", "simulate",
        "use this file's times and covariates"}, AS_TEXT},
    [OPTION_RUNS] = {{"runs", "R", "simulate loglik",
        "the number of independent runs"}, INTO(COUNT, runs), 1, 1e8},
    [OPTION_ROWS] = {{"rows", NULL, "loglik",
        "list each row's contribution and effective particles"}, INTO(NOTHING, rows)},
    [OPTION_FILTER] = {{"filter", "auto|bootstrap|twisted|kalman", FILTER_COMMANDS,
        "the likelihood (default: the most efficient that is exact)"}, INTO(CHOICE, filter)},
    [OPTION_DETERMINISTIC] = {{"deterministic", NULL, "fit check simulate loglik grid",
        "use the model's noise-free counterpart"}, INTO(NOTHING, deterministic)},
    [OPTION_PARTICLES] = {{"particles", "N", "fit loglik",
        "the number of particles (default: tuned for fit, 1000 for loglik)"},
        INTO(COUNT, particles), 1, 1e9},
    [OPTION_TARGET_SD] = {{"target-sd", "SD", "fit tune",
        "take the fewest particles whose log-likelihood has at most this sd"},
        INTO(NUMBER, target_sd), 0.01, 100},
    [OPTION_RESAMPLING] = {{"resampling", "systematic|stratified|residual|multinomial", FILTER_COMMANDS,
        "the resampling scheme (default: systematic)"}, INTO(CHOICE, resampling)},
    [OPTION_RESAMPLE_BELOW] = {{"resample-below", "F", FILTER_COMMANDS,
        "resample when the weights' ESS is under F times N; 1 is always"},
        INTO(NUMBER, resample_below), 0, 1},
    [OPTION_CHAINS] = {{"chains", "C", "fit",
        "the number of chains (default: 4)"}, INTO(COUNT, chains), 1, MAX_CHAIN_COUNT},
    [OPTION_ESS] = {{"ess", "E", SAMPLING_COMMANDS,
        "stop at this effective sample size (default: 1000)"}, INTO(NUMBER, ess), 1, 1e10},
    [OPTION_MAX_ITERATIONS] = {{"max-iterations", "N", SAMPLING_COMMANDS,
        "stop after this many per chain (default: a million)"},
        INTO(COUNT, max_iterations), 1, 1e12},
    [OPTION_MAX_TIME] = {{"max-time", "TIME", SAMPLING_COMMANDS,
        "stop after this long, as in 90, 30m or 2h"}, INTO(SECONDS, max_time), 0.001, 1e9},
    [OPTION_ITERATIONS] = {{"iterations", "N", SAMPLING_COMMANDS,
        "take exactly this many draws per chain"}, INTO(COUNT, iterations), 1, 1e12},
    [OPTION_WARMUP] = {{"warmup", "N", "fit",
        "warm each chain up for exactly this many iterations"}, INTO(COUNT, warmup), 0, 1e9},
    [OPTION_PROPOSAL] = {{"proposal", "auto|ram|FILE", "fit",
        "fitted, an adaptive random walk, or a fixed walk's covariance as CSV"}, AS_TEXT},
    [OPTION_INEXACT_REFRESH] = {{"inexact-refresh", NULL, "fit",
        "for teaching: re-estimate the current likelihood, which is wrong"},
        INTO(NOTHING, inexact_refresh)},
    [OPTION_PATHS] = {{"paths", "N", "fit",
        "the number of state paths to draw (default: 1000)"}, INTO(COUNT, paths), 0, 1e5},
    [OPTION_NO_REPORT] = {{"no-report", NULL, SAMPLING_COMMANDS,
        "do not write report.html"}, INTO(NOTHING, no_report)},
    [OPTION_CHECKPOINT_EVERY] = {{"checkpoint-every", "TIME", SAMPLING_COMMANDS,
        "the time between checkpoints (default: what costs under 1%)"},
        INTO(SECONDS, checkpoint_every), 0, 1e9},
    [OPTION_FORCE] = {{"force", NULL, "fit",
        "replace an earlier fit in the directory"}, INTO(NOTHING, force)},
    [OPTION_AHEAD] = {{"ahead", "H", "predict",
        "forecast this many rows from the last states"}, INTO(COUNT, ahead), 1, 1e7},
    [OPTION_FROM] = {{"from", "initial|fitted|previous", "predict",
        "replicate from the initial state, the fitted states or the rows before"},
        INTO(CHOICE, from)},
    [OPTION_DRAWS] = {{"draws", "N", "predict",
        "the number of posterior draws to predict from (default: 1000)"},
        INTO(COUNT, draws), 1, 1e7},
    [OPTION_CHECKS] = {{"checks", NULL, "predict",
        "give the predictive checks, not the replicates"}, INTO(NOTHING, checks)},
    [OPTION_SUMMARY] = {{"summary", NULL, "predict",
        "give means and quantiles, not each replicate"}, INTO(NOTHING, summary)},
    [OPTION_OUTPUT] = {{"output", "FILE", "report",
        "where to write the page"}, AS_TEXT},
    [OPTION_SEED] = {{"seed", "S", "fit simulate loglik tune predict",
        "the seed (default: random, and recorded)"}, INTO(COUNT, seed), 0, 0x1p53 - 1},
    [OPTION_THREADS] = {{"threads", "T", MODEL_COMMANDS " resume summary predict compare report",
        "the number of threads (default: the cores allowed)"}, INTO(COUNT, threads), 1, 4096},
};
/* clang-format on */

const skua_option *skua_option_at(size_t index)
{
    return index < OPTION_COUNT ? &rules[index].description : NULL;
}

void options_init(options *o)
{
    *o = (options){.chains = 4, .ess = 1000, .max_iterations = 1000000, .paths = 1000};
}

void options_free(options *o)
{
    arena_free(&o->memory);
}

filter_settings options_get_filter_settings(const options *o)
{
    /* To a filter, 0 means its own choice; from a user, it means never. */
    double below = o->given[OPTION_RESAMPLE_BELOW] ? fmax(o->resample_below, DBL_MIN) : 0;
    return (filter_settings){o->filter, o->particles, o->resampling, below};
}

const char *options_get_resampling_name(skua_resampling scheme)
{
    static const char *const names[] = {"systematic", "stratified", "residual", "multinomial"};
    return names[scheme];
}

bool options_find(const char *name, option_id *id, skua_error *err)
{
    for (*id = 0; *id < OPTION_COUNT; (*id)++) {
        const char *known = rules[*id].description.name;
        for (size_t i = 0; known[i] == (name[i] == '_' ? '-' : name[i]); i++)
            if (!known[i])
                return true;
    }
    return error_set(err, SKUA_ERR_ARGUMENT, "there is no option " OPTION("%s"), name);
}

/* The word's index in a list, or -1. */
static int find_word_index(const char *list, const char *separator, const char *word)
{
    for (int index = 0; *list; index++) {
        size_t length = strcspn(list, separator);
        if (length == strlen(word) && !strncmp(list, word, length))
            return index;
        list += length + (list[length] != '\0');
    }
    return -1;
}

static bool parse_number(const option_rule *rule, const char *value, double *number,
                         skua_error *err)
{
    static const double unit_seconds[] = {1, 60, 3600, 86400};
    char *end;
    *number = strtod(value, &end);
    int unit = rule->kind == TAKES_SECONDS ? find_word_index("s m h d", " ", end) : -1;
    if (unit >= 0)
        *number *= unit_seconds[unit];
    if (end != value && (!*end || unit >= 0) && *number >= rule->min && *number <= rule->max &&
        (rule->kind != TAKES_COUNT || *number == floor(*number)))
        return true;
    if (rule->kind == TAKES_SECONDS)
        return error_set(err, SKUA_ERR_ARGUMENT,
                         OPTION("%s") " takes a time such as 90 (seconds), 30m, 2h or 1d, not `%s`",
                         rule->description.name, value);
    return error_set(err, SKUA_ERR_ARGUMENT,
                     OPTION("%s") " takes a %snumber from %g to %.16g, not `%s`",
                     rule->description.name, rule->kind == TAKES_COUNT ? "whole " : "", rule->min,
                     rule->max, value);
}

const lang_override *assignments_find(const assignments *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(list->items[i].name, name))
            return &list->items[i];
    return NULL;
}

static bool add_assignment(arena *memory, assignments *list, lang_override item)
{
    const lang_override *existing = assignments_find(list, item.name);
    if (existing) {
        list->items[existing - list->items] = item;
        return true;
    }
    lang_override *items = arena_grow(memory, list->items, list->count, sizeof item);
    if (!items)
        return false;
    list->items = items;
    list->items[list->count++] = item;
    return true;
}

/* NAME = NUMBER {, NAME = NUMBER}. A name runs to its `=`, so it may be C[1,2]. With a NULL list,
 * only checks. */
static bool parse_assignments(arena *memory, const option_rule *rule, const char *value,
                              assignments *list, skua_error *err)
{
    for (const char *at = value;;) {
        size_t span = strcspn(at, "="), length = 0;
        char *name = arena_alloc(memory, span + 1, 1), *end = NULL;
        if (!name)
            return error_out_of_memory(err);
        for (size_t i = 0; i < span; i++)
            if (!isspace((unsigned char)at[i]))
                name[length++] = at[i];
        double number = at[span] ? strtod(at + span + 1, &end) : NAN;
        bool named = length && name[strcspn(name, ",[")] != ',';
        const char *next = end && end != at + span + 1 ? end + strspn(end, " ") : NULL;
        if (!named || isnan(number) || !next || (*next && *next != ','))
            return error_set(err, SKUA_ERR_ARGUMENT,
                             OPTION("%s") " takes names and numbers, as in a=1,b=2.5, not `%s`",
                             rule->description.name, value);
        if (list && !add_assignment(memory, list, (lang_override){name, number}))
            return error_out_of_memory(err);
        if (!*next)
            return true;
        at = next + 1;
    }
}

/* One item on each line, without the blanks around it, as in a table's cell. */
static bool parse_list(arena *memory, const char *value, string_list *list, skua_error *err)
{
    for (const char *at = value;; at += strcspn(at, "\n") + 1) {
        at += strspn(at, " \t");
        size_t line_length = strcspn(at, "\n"), length = line_length;
        while (length && isblank((unsigned char)at[length - 1]))
            length--;
        const char *item = arena_printf(memory, "%.*s", (int)length, at);
        const char **items = arena_grow(memory, (void *)list->items, list->count, sizeof item);
        if (!item || !items)
            return error_out_of_memory(err);
        list->items = items;
        list->items[list->count++] = item;
        if (!at[line_length])
            return true;
    }
}

static bool parse_value(options *o, const option_rule *rule, const char *value, skua_error *err)
{
    void *field = (char *)o + rule->field;
    double number;
    int choice;
    switch (rule->kind) {
    case TAKES_TEXT:
        return true;
    case TAKES_NOTHING:
        choice = find_word_index("false true", " ", value);
        if (choice < 0)
            return error_set(err, SKUA_ERR_ARGUMENT, OPTION("%s") " is true or false, not `%s`",
                             rule->description.name, value);
        *(bool *)field = choice;
        return true;
    case TAKES_CHOICE:
        choice = find_word_index(rule->description.argument, "|", value);
        if (choice < 0)
            return error_set(err, SKUA_ERR_ARGUMENT, OPTION("%s") " takes one of %s, not `%s`",
                             rule->description.name, rule->description.argument, value);
        memcpy(field, &choice, sizeof choice);
        return true;
    case TAKES_ASSIGNMENTS:
        return parse_assignments(&o->memory, rule, value, NULL, err) &&
               parse_assignments(&o->memory, rule, value, field, err);
    case TAKES_LIST:
        return parse_list(&o->memory, value, field, err);
    case TAKES_COUNT:
    case TAKES_NUMBER:
    case TAKES_SECONDS:
        if (!parse_number(rule, value, &number, err))
            return false;
        if (rule->kind == TAKES_COUNT)
            *(size_t *)field = (size_t)number;
        else
            *(double *)field = number;
        return true;
    }
    abort();
}

bool options_set(options *o, option_id id, const char *value, skua_error *err)
{
    const option_rule *rule = &rules[id];
    if (!value && rule->kind != TAKES_NOTHING)
        return error_set(err, SKUA_ERR_ARGUMENT, OPTION("%s") " needs a value",
                         rule->description.name);
    if (!value)
        value = "true";
    const char *separator = rule->kind == TAKES_ASSIGNMENTS ? ","
                            : rule->kind == TAKES_LIST      ? "\n"
                                                            : NULL;
    const char *given = separator && o->given[id]
                            ? arena_printf(&o->memory, "%s%s%s", o->given[id], separator, value)
                            : arena_printf(&o->memory, "%s", value);
    if (!given)
        return error_out_of_memory(err);
    if (!parse_value(o, rule, value, err))
        return false;
    o->given[id] = rule->kind == TAKES_NOTHING && !strcmp(value, "false") ? NULL : given;
    return true;
}

bool options_applies(option_id id, const char *command)
{
    return find_word_index(rules[id].description.commands, " ", command) >= 0;
}

bool options_format_value(const options *o, option_id id, text *out)
{
    const option_rule *rule = &rules[id];
    const void *field = (const char *)o + rule->field;
    if (o->given[id]) {
        text_printf(out, "%s", o->given[id]);
    } else if (rule->kind == TAKES_NOTHING) {
        text_printf(out, "%s", *(const bool *)field ? "true" : "false");
    } else if (rule->kind == TAKES_CHOICE) {
        const char *word = rule->description.argument;
        int choice;
        for (memcpy(&choice, field, sizeof choice); choice > 0; choice--)
            word = strchr(word, '|') + 1;
        text_append(out, word, strcspn(word, "|"));
    } else if (rule->kind == TAKES_COUNT && *(const size_t *)field) {
        text_printf(out, "%zu", *(const size_t *)field);
    } else if ((rule->kind == TAKES_NUMBER || rule->kind == TAKES_SECONDS) &&
               *(const double *)field > 0) {
        text_printf(out, "%.17g", *(const double *)field);
    } else {
        return false;
    }
    return true;
}

const string_list *options_get_list(const options *o, option_id id)
{
    return rules[id].kind == TAKES_LIST ? (const void *)((const char *)o + rules[id].field) : NULL;
}

bool options_check(const options *o, const char *command, skua_error *err)
{
    static const option_id exclusive_pairs[][2] = {
        {OPTION_TIMES, OPTION_LIKE},
        {OPTION_ITERATIONS, OPTION_MAX_ITERATIONS},
        {OPTION_PARTICLES, OPTION_TARGET_SD},
        {OPTION_DETERMINISTIC, OPTION_PARTICLES},
        {OPTION_DETERMINISTIC, OPTION_INEXACT_REFRESH},
    };
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (o->given[i] && !options_applies((option_id)i, command))
            return error_set(err, SKUA_ERR_ARGUMENT,
                             "%s does not take " OPTION("%s") ", which is for: %s", command,
                             rules[i].description.name, rules[i].description.commands);
    for (size_t i = 0; i < sizeof exclusive_pairs / sizeof *exclusive_pairs; i++)
        if (o->given[exclusive_pairs[i][0]] && o->given[exclusive_pairs[i][1]])
            return error_set(err, SKUA_ERR_ARGUMENT,
                             "give " OPTION("%s") " or " OPTION("%s") ", not both",
                             rules[exclusive_pairs[i][0]].description.name,
                             rules[exclusive_pairs[i][1]].description.name);
    if (o->deterministic && o->filter != SKUA_FILTER_AUTO)
        return error_set(err, SKUA_ERR_ARGUMENT,
                         "give " OPTION("deterministic") " or " OPTION("filter") ", not both");
    return true;
}
