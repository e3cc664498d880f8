#include "options.h"

#include <R_ext/Random.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char chars[32];
} number_text;

static number_text format_number(double number)
{
    number_text d = {"NA"};
    if (isnan(number))
        return d;
    snprintf(d.chars, sizeof d.chars, "%.15g", number);
    if (strtod(d.chars, NULL) != number)
        snprintf(d.chars, sizeof d.chars, "%.17g", number);
    char *comma = strchr(d.chars, ',');
    if (comma)
        *comma = '.';
    return d;
}

SEXP format_numbers(SEXP numbers)
{
    SEXP strings = PROTECT(Rf_allocVector(STRSXP, XLENGTH(numbers)));
    for (R_xlen_t i = 0; i < XLENGTH(numbers); i++)
        SET_STRING_ELT(strings, i, Rf_mkChar(format_number(REAL(numbers)[i]).chars));
    UNPROTECT(1);
    return strings;
}

static bool reject_option(skua_error *err, const char *name, const char *rule)
{
    err->code = SKUA_ERR_ARGUMENT;
    snprintf(err->message, sizeof err->message, "%s must be %s", name, rule);
    return false;
}

static double get_number(SEXP numbers, R_xlen_t i)
{
    if (Rf_isReal(numbers))
        return REAL(numbers)[i];
    return INTEGER(numbers)[i] == NA_INTEGER ? (double)NAN : INTEGER(numbers)[i];
}

static bool apply_assignments(skua_job *job, const char *option, SEXP numbers, skua_error *err)
{
    SEXP names = Rf_getAttrib(numbers, R_NamesSymbol);
    if (Rf_isNull(names))
        return reject_option(err, option, "named numbers, as in c(a = 1, b = 2.5)");
    for (R_xlen_t i = 0; i < XLENGTH(numbers); i++) {
        const char *name = Rf_translateCharUTF8(STRING_ELT(names, i));
        size_t size = strlen(name) + 1 + sizeof(number_text);
        char *assignment = R_alloc(size, 1);
        snprintf(assignment, size, "%s=%s", name, format_number(get_number(numbers, i)).chars);
        if (!skua_job_set(job, option, assignment, err))
            return false;
    }
    return true;
}

static bool is_repeatable(const char *name)
{
    return !strcmp(name, "missing") || !strcmp(name, "difference") ||
           !strcmp(name, "accept_column") || !strcmp(name, "accept-column");
}

static bool apply_each(skua_job *job, const char *option, SEXP values, skua_error *err)
{
    for (R_xlen_t i = 0; i < XLENGTH(values); i++)
        if (!skua_job_set(job, option,
                          Rf_isString(values) ? Rf_translateCharUTF8(STRING_ELT(values, i))
                                              : format_number(get_number(values, i)).chars,
                          err))
            return false;
    return true;
}

static bool apply_option(skua_job *job, const char *name, SEXP value, skua_error *err)
{
    bool numeric = Rf_isReal(value) || Rf_isInteger(value), is_scalar = Rf_xlength(value) == 1;
    if (!*name)
        return reject_option(err, "options", "given by name, as in particles = 100");
    if (numeric && (!strcmp(name, "set") || !strcmp(name, "init")))
        return apply_assignments(job, name, value, err);
    if (is_repeatable(name) && (numeric || Rf_isString(value)))
        return apply_each(job, name, value, err);
    if (is_scalar && numeric)
        return skua_job_set(job, name, format_number(get_number(value, 0)).chars, err);
    if (is_scalar && Rf_isLogical(value) && LOGICAL(value)[0] != NA_LOGICAL)
        return skua_job_set(job, name, LOGICAL(value)[0] ? "true" : "false", err);
    if (is_scalar && Rf_isString(value))
        return skua_job_set(job, name, Rf_translateChar(STRING_ELT(value, 0)), err);
    return reject_option(err, name, "one number, one string, TRUE or FALSE");
}

bool options_apply(skua_job *job, SEXP options, bool seeded, skua_error *err)
{
    skua_job_reset(job);
    SEXP names = Rf_getAttrib(options, R_NamesSymbol);
    for (R_xlen_t i = 0; i < Rf_xlength(options); i++) {
        const char *name = Rf_isNull(names) ? "" : CHAR(STRING_ELT(names, i));
        if (Rf_xlength(VECTOR_ELT(options, i)) == 0)
            continue;
        if (!apply_option(job, name, VECTOR_ELT(options, i), err))
            return false;
        seeded &= strcmp(name, "seed") != 0;
    }
    if (!seeded)
        return true;
    GetRNGstate();
    double seed = R_unif_index(INT_MAX);
    PutRNGstate();
    return skua_job_set(job, "seed", format_number(seed).chars, err);
}
