#include "convert.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static SEXP make_utf8_char(const char *text)
{
    return Rf_mkCharCE(text, CE_UTF8);
}

SEXP convert_string(const char *text)
{
    return Rf_ScalarString(make_utf8_char(text));
}

/* False unless it is a number, which skua's JSON writes as a string when it is not finite. */
static bool read_number(const json_t *json, double *number)
{
    const char *text = json_string_value(json);
    *number = text ? strtod(text, NULL) : json_number_value(json);
    return text ? !strcmp(text, "inf") || !strcmp(text, "-inf") || !strcmp(text, "nan")
                : json_is_number(json);
}

static SEXP convert_json(json_t *json);

/* Numbers or strings alone make a vector, and anything else a list. */
static SEXP convert_array(const json_t *array)
{
    size_t length = json_array_size(array), numbers = 0, strings = 0;
    double ignored;
    for (size_t i = 0; i < length; i++) {
        numbers += read_number(json_array_get(array, i), &ignored);
        strings += json_is_string(json_array_get(array, i));
    }
    SEXPTYPE type = numbers && numbers == length ? REALSXP : strings == length ? STRSXP : VECSXP;
    SEXP vector = PROTECT(Rf_allocVector(type, (R_xlen_t)length));
    for (R_xlen_t i = 0; i < (R_xlen_t)length; i++) {
        json_t *item = json_array_get(array, (size_t)i);
        if (type == REALSXP)
            read_number(item, REAL(vector) + i);
        else if (type == STRSXP)
            SET_STRING_ELT(vector, i, make_utf8_char(json_string_value(item)));
        else
            SET_VECTOR_ELT(vector, i, convert_json(item));
    }
    UNPROTECT(1);
    return vector;
}

static SEXP convert_object(json_t *object)
{
    R_xlen_t length = (R_xlen_t)json_object_size(object), i = 0;
    SEXP list = PROTECT(Rf_allocVector(VECSXP, length));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, length));
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at), i++) {
        SET_STRING_ELT(names, i, make_utf8_char(json_object_iter_key(at)));
        SET_VECTOR_ELT(list, i, convert_json(json_object_iter_value(at)));
    }
    Rf_setAttrib(list, R_NamesSymbol, names);
    UNPROTECT(2);
    return list;
}

static SEXP convert_json(json_t *json)
{
    double number;
    if (read_number(json, &number))
        return Rf_ScalarReal(number);
    if (json_is_string(json))
        return convert_string(json_string_value(json));
    if (json_is_array(json))
        return convert_array(json);
    if (json_is_object(json))
        return convert_object(json);
    return Rf_ScalarLogical(json_is_null(json) ? NA_LOGICAL : json_is_true(json));
}

static SEXP convert_values(skua_result *result)
{
    json_t *json = json_loads(skua_result_json(result), 0, NULL);
    if (!json)
        Rf_error("out of memory");
    SEXP values = convert_json(json);
    json_decref(json);
    return values;
}

/* The messages, named by their codes. */
static SEXP convert_warnings(const skua_result *result)
{
    R_xlen_t count = 0;
    while (skua_result_warning(result, (size_t)count))
        count++;
    SEXP warnings = PROTECT(Rf_allocVector(STRSXP, count));
    SEXP codes = PROTECT(Rf_allocVector(STRSXP, count));
    for (R_xlen_t i = 0; i < count; i++) {
        SET_STRING_ELT(warnings, i, make_utf8_char(skua_result_warning(result, (size_t)i)));
        SET_STRING_ELT(codes, i, make_utf8_char(skua_result_warning_code(result, (size_t)i)));
    }
    Rf_setAttrib(warnings, R_NamesSymbol, codes);
    UNPROTECT(2);
    return warnings;
}

static SEXP convert_draws(const skua_draws *draws)
{
    if (!draws)
        return R_NilValue;
    SEXP array = PROTECT(Rf_alloc3DArray(REALSXP, (int)draws->iterations, (int)draws->chains,
                                         (int)draws->variables));
    if (XLENGTH(array))
        memcpy(REAL(array), draws->values, (size_t)XLENGTH(array) * sizeof(double));
    SEXP axes = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"iteration", "chain", "variable", ""}));
    SEXP names = SET_VECTOR_ELT(axes, 2, Rf_allocVector(STRSXP, (R_xlen_t)draws->variables));
    for (size_t i = 0; i < draws->variables; i++)
        SET_STRING_ELT(names, (R_xlen_t)i, make_utf8_char(draws->names[i]));
    Rf_setAttrib(array, R_DimNamesSymbol, axes);
    UNPROTECT(2);
    return array;
}

SEXP convert_result(skua_result *result, bool has_json)
{
    const char *fields[] = {"text", "values", "warnings", "draws", ""};
    SEXP list = PROTECT(Rf_mkNamed(VECSXP, fields));
    SET_VECTOR_ELT(list, 0, convert_string(skua_result_text(result)));
    SET_VECTOR_ELT(list, 1, has_json ? convert_values(result) : R_NilValue);
    SET_VECTOR_ELT(list, 2, convert_warnings(result));
    SET_VECTOR_ELT(list, 3, convert_draws(skua_result_draws(result)));
    UNPROTECT(1);
    return list;
}

SEXP convert_error(const skua_error *err)
{
    static const char *const statuses[] = {[SKUA_ERR_ARGUMENT] = "argument",
                                           [SKUA_ERR_MODEL] = "model",
                                           [SKUA_ERR_DATA] = "data",
                                           [SKUA_ERR_MEMORY] = "memory",
                                           [SKUA_ERR_SYSTEM] = "system",
                                           [SKUA_ERR_FAILED] = "failed",
                                           [SKUA_ERR_INTERRUPTED] = "interrupted"};
    SEXP list = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"status", "message", ""}));
    SET_VECTOR_ELT(list, 0, convert_string(statuses[err->code]));
    SET_VECTOR_ELT(list, 1, convert_string(err->message));
    UNPROTECT(1);
    return list;
}
