/* Helpers over Jansson. */
#include "report/document.h"
#include "base/advice.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *encode_number(double x)
{
    if (isfinite(x))
        return json_real(x);
    if (isnan(x))
        return json_string("nan");
    return json_string(x < 0 ? "-inf" : "inf");
}

json_t *encode_numbers(const double *x, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = document_append(list, encode_number(x[i]));
    return list;
}

json_t *encode_string(const char *chars)
{
    json_t *string = json_string(chars);
    char *ascii = string ? NULL : strdup(chars);
    if (!ascii)
        return string;
    /* The markers of base/advice.h differ only in their last byte, and must survive. */
    for (char *c = ascii; *c; c++)
        if (!strncmp(c, ADVICE_END_MARKER, 2) && ((unsigned char)c[2] & 0xC0) == 0x80)
            c += 2;
        else if ((unsigned char)*c > 127)
            *c = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

double decode_number(const json_t *number)
{
    if (json_is_number(number))
        return json_number_value(number);
    const char *word = json_string_value(number);
    if (word && !strcmp(word, "inf"))
        return INFINITY;
    return word && !strcmp(word, "-inf") ? -INFINITY : NAN;
}

double get_number_field(const json_t *object, const char *key)
{
    return decode_number(json_object_get(object, key));
}

const char *get_string_field(const json_t *object, const char *key)
{
    const char *chars = json_string_value(json_object_get(object, key));
    return chars ? chars : "";
}

bool get_bool_field(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

json_t *document_append(json_t *array, json_t *value)
{
    if (!json_array_append_new(array, value))
        return array;
    json_decref(array);
    return NULL;
}

json_t *document_set(json_t *object, const char *key, json_t *value)
{
    if (!json_object_set_new(object, key, value))
        return object;
    json_decref(object);
    return NULL;
}
