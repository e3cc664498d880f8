/* A skua_job behind an external pointer, and its commands. */
#include "options.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Utils.h>
#include <setjmp.h>
#include <string.h>

static void release_job(SEXP handle)
{
    skua_job_free(R_ExternalPtrAddr(handle));
    R_ClearExternalPtr(handle);
}

/* `inputs` has an element for each skua_input: NULL, or list(name, bytes). The handle keeps them,
 * so that it still works after it has been saved or sent to another process. */
static SEXP handle_new(SEXP inputs)
{
    return R_MakeExternalPtr(NULL, R_NilValue, inputs);
}

static const char *get_path(SEXP strings, R_xlen_t i)
{
    return Rf_translateChar(STRING_ELT(strings, i));
}

static bool set_input(skua_job *job, skua_input which, SEXP input, skua_error *err)
{
    SEXP bytes = VECTOR_ELT(input, 1);
    return skua_job_input(job, which, get_path(VECTOR_ELT(input, 0), 0),
                          Rf_isNull(bytes) ? NULL : (const char *)RAW(bytes),
                          (size_t)Rf_xlength(bytes), err);
}

static skua_job *get_job(SEXP handle, skua_error *err)
{
    skua_job *job = R_ExternalPtrAddr(handle);
    if (job || !(job = skua_job_new(err)))
        return job;
    skua_job_set_syntax(job, SKUA_SYNTAX_R);
    R_SetExternalPtrAddr(handle, job);
    R_RegisterCFinalizer(handle, release_job);
    SEXP inputs = R_ExternalPtrProtected(handle);
    for (R_xlen_t i = 0; i < Rf_xlength(inputs); i++)
        if (!Rf_isNull(VECTOR_ELT(inputs, i)) &&
            !set_input(job, (skua_input)i, VECTOR_ELT(inputs, i), err)) {
            release_job(handle);
            return NULL;
        }
    return job;
}

/* R leaves by longjmp on an interrupt or an error, which must not cross the library. So the jump
 * is held in `continuation` while the command stops, and then let go. */
typedef struct {
    SEXP show, continuation;
    const skua_progress *progress;
    jmp_buf jump_buffer;
    bool jumped;
} progress_context;

static SEXP show_progress(void *context)
{
    const progress_context *state = context;
    R_CheckUserInterrupt();
    if (Rf_isNull(state->show))
        return R_NilValue;
    SEXP stage = PROTECT(convert_string(state->progress->stage));
    SEXP detail = PROTECT(convert_string(state->progress->detail));
    SEXP seconds_left = PROTECT(Rf_ScalarReal(state->progress->seconds_left));
    SEXP note = PROTECT(state->progress->note ? convert_string(state->progress->note) : R_NilValue);
    Rf_eval(PROTECT(Rf_lang5(state->show, stage, detail, seconds_left, note)), R_BaseEnv);
    UNPROTECT(5);
    return R_NilValue;
}

static void intercept_jump(void *context, Rboolean jumping)
{
    if (jumping)
        longjmp(((progress_context *)context)->jump_buffer, 1);
}

static bool on_progress(void *context, const skua_progress *progress)
{
    progress_context *state = context;
    if (state->jumped)
        return false;
    state->progress = progress;
    if (setjmp(state->jump_buffer))
        state->jumped = true;
    else
        R_UnwindProtect(show_progress, state, intercept_jump, state, state->continuation);
    return !state->jumped;
}

/* Exactly one of the functions is set. */
typedef struct {
    const char *name;
    skua_result *(*on_inputs)(skua_job *, skua_error *);
    skua_result *(*on_fit)(skua_job *, const char *, skua_error *);
    skua_result *(*on_fits)(skua_job *, const char *const *, size_t, skua_error *);
    bool seeded, gives_csv;
} command_binding;

static skua_result *run_example(skua_job *job, const char *const *operands, size_t count,
                                skua_error *err)
{
    return skua_example(job, count > 1 ? operands[1] : NULL, operands[0], err);
}

static const command_binding *find_command(const char *name)
{
    static const command_binding commands[] = {
        {"loglik", .on_inputs = skua_loglik, .seeded = true},
        {"check", .on_inputs = skua_check},
        {"simulate", .on_inputs = skua_simulate, .seeded = true, .gives_csv = true},
        {"tune", .on_inputs = skua_tune, .seeded = true},
        {"grid", .on_inputs = skua_grid},
        {"fit", .on_fit = skua_fit, .seeded = true},
        {"resume", .on_fit = skua_resume},
        {"predict", .on_fit = skua_predict, .seeded = true, .gives_csv = true},
        {"checks", .on_fit = skua_predict, .seeded = true},
        {"read", .on_fit = skua_read},
        {"compare", .on_fits = skua_compare},
        {"report", .on_fits = skua_report},
        {"example", .on_fits = run_example},
    };
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (!strcmp(commands[i].name, name))
            return &commands[i];
    Rf_error("no command %s", name);
}

typedef struct {
    const command_binding *command;
    skua_result *result;
} job_outcome;

static SEXP convert_outcome(void *context)
{
    const job_outcome *o = context;
    return convert_result(o->result, !o->command->gives_csv);
}

static void free_outcome(void *context)
{
    skua_result_free(((job_outcome *)context)->result);
}

static SEXP handle_run(SEXP handle, SEXP name, SEXP options, SEXP paths, SEXP show)
{
    const command_binding *c = find_command(CHAR(STRING_ELT(name, 0)));
    size_t count = (size_t)Rf_xlength(paths);
    const char **operands = (const char **)R_alloc(count + 1, sizeof *operands);
    for (size_t i = 0; i < count; i++)
        operands[i] = get_path(paths, (R_xlen_t)i);

    skua_error err;
    skua_job *job = get_job(handle, &err);
    if (!job || !options_apply(job, options, c->seeded, &err))
        return convert_error(&err);
    progress_context state = {.show = show, .continuation = PROTECT(R_MakeUnwindCont())};
    skua_job_on_progress(job, on_progress, &state);
    job_outcome o = {c, c->on_inputs ? c->on_inputs(job, &err)
                        : c->on_fit  ? c->on_fit(job, operands[0], &err)
                                     : c->on_fits(job, operands, count, &err)};
    skua_job_on_progress(job, NULL, NULL);
    if (state.jumped) {
        free_outcome(&o);
        R_ContinueUnwind(state.continuation);
    }
    UNPROTECT(1);
    return o.result ? R_ExecWithCleanup(convert_outcome, &o, free_outcome, &o)
                    : convert_error(&err);
}

void R_init_skua(DllInfo *library);

void R_init_skua(DllInfo *library)
{
    static const R_CallMethodDef routines[] = {
        {"handle_new", (DL_FUNC)(void (*)(void))handle_new, 1},
        {"handle_run", (DL_FUNC)(void (*)(void))handle_run, 5},
        {"format_numbers", (DL_FUNC)(void (*)(void))format_numbers, 1},
        {NULL, NULL, 0},
    };
    R_registerRoutines(library, NULL, routines, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
}
