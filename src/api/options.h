/* The options of every command: one table names, parses and documents them. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "data/rules.h"
#include "lang/lang.h"
#include "likelihood/likelihood.h"

typedef enum {
    OPTION_SET,
    OPTION_INIT,
    OPTION_COVARIATES,
    OPTION_TIME,
    OPTION_MISSING,
    OPTION_DIFFERENCE,
    OPTION_ACCEPT_COLUMN,
    OPTION_TIMES,
    OPTION_LIKE,
    OPTION_RUNS,
    OPTION_ROWS,
    OPTION_FILTER,
    OPTION_DETERMINISTIC,
    OPTION_PARTICLES,
    OPTION_TARGET_SD,
    OPTION_RESAMPLING,
    OPTION_RESAMPLE_BELOW,
    OPTION_CHAINS,
    OPTION_ESS,
    OPTION_MAX_ITERATIONS,
    OPTION_MAX_TIME,
    OPTION_ITERATIONS,
    OPTION_WARMUP,
    OPTION_PROPOSAL,
    OPTION_INEXACT_REFRESH,
    OPTION_PATHS,
    OPTION_NO_REPORT,
    OPTION_CHECKPOINT_EVERY,
    OPTION_FORCE,
    OPTION_AHEAD,
    OPTION_FROM,
    OPTION_DRAWS,
    OPTION_CHECKS,
    OPTION_SUMMARY,
    OPTION_OUTPUT,
    OPTION_SEED,
    OPTION_THREADS,
    OPTION_COUNT
} option_id;

typedef struct {
    lang_override *items; /* no name twice */
    size_t count;
} assignments;

typedef enum { PREDICT_FROM_INITIAL, PREDICT_FROM_FITTED, PREDICT_FROM_PREVIOUS } predict_from;

typedef struct {
    arena memory;
    /* Each option as it was given, or NULL. A switch that is on is "true", and a list has an item
     * on each line. */
    const char *given[OPTION_COUNT];

    /* Those not given hold their defaults, or 0 if they have none. */
    assignments set, init;
    column_rules column_rules;
    size_t runs, particles, chains, max_iterations, iterations, warmup, seed, threads;
    size_t paths, ahead, draws;
    double target_sd, resample_below, ess, max_time, checkpoint_every;
    skua_filter filter;
    skua_resampling resampling;
    predict_from from;
    bool rows, deterministic, inexact_refresh, no_report, force, checks, summary;
} options;

void options_init(options *o);
void options_free(options *o);

/* Takes `_` for `-`. */
MUST_CHECK bool options_find(const char *name, option_id *id, skua_error *err);
MUST_CHECK bool options_set(options *o, option_id id, const char *value, skua_error *err);

/* Whether `command` takes the option. */
bool options_applies(option_id id, const char *command);

/* Appends the option's value, given or default, as options_set reads it. Returns false if it has
 * none: it is unset, or skua chooses it while running. */
bool options_format_value(const options *o, option_id id, text *out);

/* The values of an option that is repeated once for each, or NULL for any other option. */
const string_list *options_get_list(const options *o, option_id id);

/* Refuses an option that the command does not take, and options that contradict each other. */
MUST_CHECK bool options_check(const options *o, const char *command, skua_error *err);

filter_settings options_get_filter_settings(const options *o);
const char *options_get_resampling_name(skua_resampling scheme);

/* NULL if the name is not assigned. */
const lang_override *assignments_find(const assignments *list, const char *name);
