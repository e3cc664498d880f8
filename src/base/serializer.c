#include "base/serializer.h"

#include <assert.h>
#include <cbor.h>
#include <stdio.h>
#include <string.h>

_Static_assert(sizeof(size_t) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "arrays are stored as they lie in memory");

enum { TAG_UINT64_ARRAY = 71, TAG_FLOAT64_ARRAY = 86, MAX_HEADER_BYTES = 9, ELEMENT_BYTES = 8 };

/* Appends the result of one of libcbor's encoders, which take a buffer after their arguments. */
#define ENCODE(s, encoder, ...)                                                                    \
    do {                                                                                           \
        unsigned char header[MAX_HEADER_BYTES];                                                    \
        text_append((s)->output, (const char *)header, encoder(__VA_ARGS__, sizeof header));       \
    } while (0)

serializer serializer_begin_save(text *output)
{
    serializer s = {.output = output};
    ENCODE(&s, cbor_encode_indef_map_start, header);
    return s;
}

serializer serializer_begin_load(const char *bytes, size_t length)
{
    struct cbor_load_result result;
    serializer s = {.map = cbor_load((cbor_data)bytes, length, &result)};
    serializer_require(&s, s.map && cbor_isa_map(s.map) && result.read == length);
    return s;
}

void serializer_end(serializer *s)
{
    if (s->output)
        ENCODE(s, cbor_encode_break, header);
    if (s->map)
        cbor_decref(&s->map);
    s->map = NULL;
}

void serializer_open_group(serializer *s, const char *name)
{
    size_t length = strlen(s->prefix);
    assert(length + strlen(name) + 1 < sizeof s->prefix);
    snprintf(s->prefix + length, sizeof s->prefix - length, "%s.", name);
}

void serializer_close_group(serializer *s)
{
    size_t length = strlen(s->prefix);
    assert(length > 0);
    for (length--; length > 0 && s->prefix[length - 1] != '.';)
        length--;
    s->prefix[length] = '\0';
}

bool serializer_require(serializer *s, bool condition)
{
    s->is_corrupt |= !condition;
    return !s->is_corrupt;
}

static void set_key(serializer *s, const char *name)
{
    size_t length = strlen(s->prefix);
    assert(length + strlen(name) < sizeof s->key);
    memcpy(s->key, s->prefix, length);
    snprintf(s->key + length, sizeof s->key - length, "%s", name);
}

static void write_string(serializer *s, const char *string)
{
    ENCODE(s, cbor_encode_string_start, strlen(string), header);
    text_append(s->output, string, strlen(string));
}

static bool is_string(const cbor_item_t *item, const char *expected)
{
    return cbor_isa_string(item) && cbor_string_is_definite(item) &&
           cbor_string_length(item) == strlen(expected) &&
           !memcmp(cbor_string_handle(item), expected, strlen(expected));
}

static const cbor_item_t *find_field(serializer *s, const char *name)
{
    if (s->is_corrupt)
        return NULL;
    set_key(s, name);
    const struct cbor_pair *pairs = cbor_map_handle(s->map);
    for (size_t i = 0; i < cbor_map_size(s->map); i++)
        if (is_string(pairs[i].key, s->key))
            return pairs[i].value;
    return NULL;
}

bool serializer_has_field(serializer *s, const char *name)
{
    return s->output || find_field(s, name);
}

/* When saving, writes the key. When loading, returns the value if it passes `has_type`. */
static const cbor_item_t *visit_field(serializer *s, const char *name,
                                      bool (*has_type)(const cbor_item_t *))
{
    if (s->output) {
        set_key(s, name);
        write_string(s, s->key);
        return NULL;
    }
    const cbor_item_t *item = find_field(s, name);
    return serializer_require(s, item && has_type(item)) ? item : NULL;
}

void serialize_size(serializer *s, const char *name, size_t *value)
{
    const cbor_item_t *item = visit_field(s, name, cbor_isa_uint);
    if (item)
        *value = cbor_get_int(item);
    else if (s->output)
        ENCODE(s, cbor_encode_uint, *value, header);
}

static bool is_bool(const cbor_item_t *item)
{
    return cbor_isa_float_ctrl(item) && cbor_float_ctrl_is_ctrl(item) && cbor_is_bool(item);
}

void serialize_bool(serializer *s, const char *name, bool *value)
{
    const cbor_item_t *item = visit_field(s, name, is_bool);
    if (item)
        *value = cbor_ctrl_value(item) == CBOR_CTRL_TRUE;
    else if (s->output)
        ENCODE(s, cbor_encode_bool, *value, header);
}

void serialize_double(serializer *s, const char *name, double *value)
{
    const cbor_item_t *item = visit_field(s, name, cbor_is_float);
    if (item)
        *value = cbor_float_get_float(item);
    else if (s->output)
        ENCODE(s, cbor_encode_double, *value, header);
}

void serialize_choice(serializer *s, const char *name, const char *const *names, unsigned *index)
{
    const cbor_item_t *item = visit_field(s, name, cbor_isa_string);
    if (s->output)
        write_string(s, names[*index]);
    if (!item)
        return;
    unsigned found = 0;
    while (names[found] && !is_string(item, names[found]))
        found++;
    if (serializer_require(s, names[found]))
        *index = found;
}

static void load_array(serializer *s, const cbor_item_t *item, uint64_t tag, strided_array array)
{
    size_t row_bytes = array.width * ELEMENT_BYTES;
    cbor_item_t *bytes = cbor_tag_item(item);
    if (serializer_require(s, cbor_tag_value(item) == tag && cbor_isa_bytestring(bytes) &&
                                  cbor_bytestring_is_definite(bytes) &&
                                  cbor_bytestring_length(bytes) == array.count * row_bytes))
        for (size_t i = 0; row_bytes && i < array.count; i++)
            memcpy((char *)array.first + i * array.stride,
                   cbor_bytestring_handle(bytes) + i * row_bytes, row_bytes);
    cbor_decref(&bytes);
}

void serialize_array(serializer *s, const char *name, strided_array array)
{
    uint64_t tag = array.is_integer ? TAG_UINT64_ARRAY : TAG_FLOAT64_ARRAY;
    const cbor_item_t *item = visit_field(s, name, cbor_isa_tag);
    if (item)
        load_array(s, item, tag, array);
    if (!s->output)
        return;
    size_t row_bytes = array.width * ELEMENT_BYTES;
    ENCODE(s, cbor_encode_tag, tag, header);
    ENCODE(s, cbor_encode_bytestring_start, array.count * row_bytes, header);
    for (size_t i = 0; row_bytes && i < array.count; i++)
        text_append(s->output, (const char *)array.first + i * array.stride, row_bytes);
}

void serialize_doubles(serializer *s, const char *name, double *values, size_t count)
{
    serialize_array(s, name, (strided_array){.first = values, .count = 1, .width = count});
}
