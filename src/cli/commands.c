/* The table of commands. */
#include "commands.h"

/* MODEL [DATA] */
static bool read_files(skua_job *job, const operands *given, skua_error *err)
{
    return skua_job_input(job, SKUA_INPUT_MODEL, given->words[0], NULL, 0, err) &&
           (given->count < 2 ||
            skua_job_input(job, SKUA_INPUT_DATA, given->words[1], NULL, 0, err));
}

static skua_result *run_fit(skua_job *job, const operands *given, skua_error *err)
{
    return read_files(job, given, err) ? skua_fit(job, given->output, err) : NULL;
}

static skua_result *run_example(skua_job *job, const operands *given, skua_error *err)
{
    return skua_example(job, given->count ? given->words[0] : NULL, ".", err);
}

static skua_result *run_check(skua_job *job, const operands *given, skua_error *err)
{
    return read_files(job, given, err) ? skua_check(job, err) : NULL;
}

static skua_result *run_simulate(skua_job *job, const operands *given, skua_error *err)
{
    return read_files(job, given, err) ? skua_simulate(job, err) : NULL;
}

static skua_result *run_loglik(skua_job *job, const operands *given, skua_error *err)
{
    return read_files(job, given, err) ? skua_loglik(job, err) : NULL;
}

static skua_result *run_tune(skua_job *job, const operands *given, skua_error *err)
{
    return read_files(job, given, err) ? skua_tune(job, err) : NULL;
}

static skua_result *run_grid(skua_job *job, const operands *given, skua_error *err)
{
    return read_files(job, given, err) ? skua_grid(job, err) : NULL;
}

static skua_result *run_summary(skua_job *job, const operands *given, skua_error *err)
{
    return skua_summary(job, given->words[0], err);
}

static skua_result *run_resume(skua_job *job, const operands *given, skua_error *err)
{
    return skua_resume(job, given->words[0], err);
}

static skua_result *run_predict(skua_job *job, const operands *given, skua_error *err)
{
    return skua_predict(job, given->words[0], err);
}

static skua_result *run_compare(skua_job *job, const operands *given, skua_error *err)
{
    return skua_compare(job, given->words, given->count, err);
}

static skua_result *run_report(skua_job *job, const operands *given, skua_error *err)
{
    if (given->output && !skua_job_set(job, "output", given->output, err))
        return NULL;
    return skua_report(job, given->words, given->count, err);
}

const command commands[] = {
    {"fit", "MODEL DATA", "find the posterior, the hidden states and a report", 2, 2, "DIR",
     run_fit, true},
    {"example", "[NAME]", "list the examples, or write one into this directory", 0, 1, NULL,
     run_example, false},
    {"check", "MODEL [DATA]", "say how the model and data were understood", 1, 2, NULL, run_check,
     false},
    {"simulate", "MODEL", "draw states and observations, as CSV", 1, 1, NULL, run_simulate, false},
    {"loglik", "MODEL DATA", "estimate the likelihood at one point", 2, 2, NULL, run_loglik, true},
    {"tune", "MODEL DATA", "show noise and efficiency against the particle number", 2, 2, NULL,
     run_tune, true},
    {"grid", "MODEL DATA", "find the exact posterior of a small linear Gaussian model", 2, 2, NULL,
     run_grid, true},
    {"summary", "DIR", "show a fit's summary, even while it runs", 1, 1, NULL, run_summary, false},
    {"resume", "DIR", "go on with an interrupted fit, or extend a finished one", 1, 1, NULL,
     run_resume, true},
    {"predict", "DIR", "replicate the data or forecast, as CSV", 1, 1, NULL, run_predict, false},
    {"compare", "DIR DIR...", "compare fits by DIC, evidence and predictive checks", 1, SIZE_MAX,
     NULL, run_compare, true},
    {"report", "DIR...", "write the HTML report of one fit, or several overlaid", 1, SIZE_MAX,
     "FILE", run_report, true},
    {0},
};
