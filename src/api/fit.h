/* A fit in memory, the same whether it was just sampled or read from its directory. */
#pragma once

#include "api/engine.h"
#include "store/chains.h"

/* A zeroed one is empty. */
typedef struct {
    store *store;
    inputs inputs;
    options options; /* those that it was made with */
    uint64_t seed;
    size_t retained_draws; /* sampler_options.keep */
    text name;             /* of the model */
    json_t *history;       /* the commands that made it; see reproduce.h */
    text command;          /* a shell command that reproduces it */
    json_t *variables;     /* see variables.h; NULL until a new or format-1 fit is prepared */
    bool is_format_1;      /* as read from its directory */

    problem problem;
    likelihood_engine
        engine; /* engine.target has the prior, and likelihoods on the job's threads */
    /* A fit that is sampling has the first two, and one that was opened has the third. */
    sampler *sampler;
    chain_file_offsets file_offsets; /* as in the checkpoint */
    draw_set *loaded_draws;
    size_t *slots; /* of the values that are reported */
    size_t slot_count;
    chain_column *columns; /* of the chain files */
    size_t column_count;

    bool has_timed_out;    /* this command stopped sampling at its time limit */
    sampler_report report; /* its settings are those of the draws */
    json_t *summary;       /* as in summary.json */
} fit;

/* Reads a fit that has draws, finished or not, and compiles its model. It takes no lock. Free it
 * even on failure, and before the command ends. */
MUST_CHECK bool fit_open(skua_job *job, const char *directory, fit *f, skua_error *err);
void fit_free(fit *f);

/* Given the inputs, options and seed, makes everything up to a sampler that has not started. */
MUST_CHECK bool fit_prepare(skua_job *job, fit *f, skua_error *err);

/* Given the store and what its manifest holds, each prepares the fit and reads its checkpoint: the
 * first into a sampler, and the second only the draws. */
MUST_CHECK bool fit_restore(skua_job *job, fit *f, skua_error *err);
MUST_CHECK bool fit_load_draws(skua_job *job, fit *f, skua_error *err);

static inline const draw_set *fit_get_draws(const fit *f)
{
    return f->sampler ? sampler_get_draws(f->sampler) : f->loaded_draws;
}

/* Returns a new reference, or NULL. */
MUST_CHECK json_t *fit_read_json(const store *s, const char *name, skua_error *err);
MUST_CHECK bool fit_write_json(const store *s, const char *name, const json_t *value,
                               skua_error *err);
