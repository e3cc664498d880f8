/* Named, typed fields in one CBOR map (RFC 8949). The same calls save and load, so one function
 * lists an object's fields for both. A key is the names of the open groups and of the field, joined
 * by dots. Arrays are little-endian typed arrays (RFC 8746). */
#pragma once

#include <stdint.h>

#include "base/text.h"

enum { SERIALIZER_MAX_KEY = 128 };

typedef struct {
    text *output;            /* NULL when loading */
    struct cbor_item_t *map; /* NULL when saving */
    char prefix[SERIALIZER_MAX_KEY];
    bool is_corrupt;              /* from then on, nothing is loaded */
    bool is_out_of_memory;        /* and so is_corrupt too */
    char key[SERIALIZER_MAX_KEY]; /* the last field visited, or the one that is corrupt */
} serializer;

serializer serializer_begin_save(text *output);
serializer serializer_begin_load(const char *bytes, size_t length);
void serializer_end(serializer *s);

static inline bool serializer_is_loading(const serializer *s)
{
    return !s->output;
}

void serializer_open_group(serializer *s, const char *name);
void serializer_close_group(serializer *s);

/* Marks the input as corrupt unless the condition holds. Returns whether it is still valid. */
bool serializer_require(serializer *s, bool condition);

/* Whether the input has the field. When loading, any other call on a missing one is corruption. */
bool serializer_has_field(serializer *s, const char *name);

void serialize_size(serializer *s, const char *name, size_t *value);
void serialize_bool(serializer *s, const char *name, bool *value);
void serialize_double(serializer *s, const char *name, double *value);

/* Stores names[*index]. `names` ends with NULL. */
void serialize_choice(serializer *s, const char *name, const char *const *names, unsigned *index);

/* `count` rows of `width` 64-bit elements, `stride` bytes apart, stored without the gaps. */
typedef struct {
    void *first;
    size_t count, width, stride;
    bool is_integer;
} strided_array;

void serialize_array(serializer *s, const char *name, strided_array array);
void serialize_doubles(serializer *s, const char *name, double *values, size_t count);

/* Serializes object->field under the field's own name. */
#define SERIALIZE_FIELD(s, object, field)                                                          \
    _Generic((object)->field, size_t                                                               \
             : serialize_size, bool                                                                \
             : serialize_bool, double                                                              \
             : serialize_double)(s, #field, &(object)->field)
