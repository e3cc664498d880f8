/* Building and reading the JSON documents that commands produce. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Jansson rejects numbers that are not finite and text that is not UTF-8. These accept both. */
json_t *encode_number(double x);
json_t *encode_numbers(const double *x, size_t count);
json_t *encode_string(const char *chars);

/* The inverse of encode_number. NaN for anything else, NULL included. */
double decode_number(const json_t *number);

/* A document may come from a file, so a field that is absent or has the wrong type is NaN, "" or
 * false. */
double get_number_field(const json_t *object, const char *key);
const char *get_string_field(const json_t *object, const char *key);
bool get_bool_field(const json_t *object, const char *key);

/* Each takes ownership of the value and returns the container. If either is NULL, it frees both and
 * returns NULL, so that running out of memory anywhere makes the whole document NULL. */
json_t *document_append(json_t *array, json_t *value);
json_t *document_set(json_t *object, const char *key, json_t *value);
