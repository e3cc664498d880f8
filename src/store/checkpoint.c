#include "store/checkpoint.h"

#include <string.h>
#include <xxhash.h>

#include "store/checkpoint_1.h"

#define FILE_NAME "checkpoint"

/* After the map comes a CBOR string of eight bytes: the hash of all before them, as in format 1. */
static const char HASH_HEADER = 0x48;

static void serialize_marks(chain_file_offsets *marks, size_t chain_count, serializer *s)
{
    strided_array column = {NULL, chain_count, 1, sizeof *marks->file, true};
    size_t rows = marks->rows;
    serialize_size(s, "chain_files.rows", &rows);
    marks->rows = rows;
    column.first = &marks->file->length;
    serialize_array(s, "chain_files.lengths", column);
    column.first = &marks->file->tail_hash;
    serialize_array(s, "chain_files.hashes", column);
}

bool checkpoint_write(const store *s, const sampler *state, const chain_file_offsets *marks,
                      skua_error *err)
{
    text bytes = {0};
    chain_file_offsets copy = *marks;
    serializer output = serializer_begin_save(&bytes);
    serialize_size(&output, "format", &(size_t){STORE_FORMAT});
    serialize_marks(&copy, sampler_get_draws(state)->chain_count, &output);
    sampler_save_state(state, &output);
    serializer_end(&output);
    text_append(&bytes, &HASH_HEADER, 1);
    uint64_t hash = XXH3_64bits(bytes.chars, bytes.length);
    text_append(&bytes, (const char *)&hash, sizeof hash);
    bool ok = (!bytes.failed || error_out_of_memory(err)) &&
              store_write(s, FILE_NAME, bytes.chars, bytes.length, err);
    text_free(&bytes);
    return ok;
}

static bool report_corruption(const store *s, const char *cause, const char *field, skua_error *err)
{
    return error_set(err, SKUA_ERR_DATA,
                     "%s/" FILE_NAME " is corrupt: %s%s. It and the chain files are left as they "
                     "are; put back a copy, or fit again",
                     store_get_path(s), cause, field);
}

/* Leaves only the map in `bytes`. */
static bool extract_map(const store *s, const target *t, const sampler_options *options,
                        text *bytes, skua_error *err)
{
    uint64_t hash;
    if (bytes->length <= sizeof hash)
        return report_corruption(s, "it is truncated", "", err);
    bytes->length -= sizeof hash;
    memcpy(&hash, bytes->chars + bytes->length, sizeof hash);
    if (hash != XXH3_64bits(bytes->chars, bytes->length))
        return report_corruption(s, "its checksum is wrong", "", err);
    if (!is_checkpoint_1(bytes)) {
        bytes->length -= sizeof HASH_HEADER;
        return true;
    }
    text converted = {0};
    bool is_valid = convert_checkpoint_1(bytes, t->prior, options, &converted);
    text_free(bytes);
    *bytes = converted;
    if (converted.failed)
        return error_out_of_memory(err);
    return is_valid || report_corruption(s, "it belongs to another fit", "", err);
}

/* End `input` even on failure. */
static bool open_checkpoint(const store *s, const target *t, const sampler_options *options,
                            serializer *input, skua_error *err)
{
    text bytes = {0};
    bool ok = store_read(s, FILE_NAME, &bytes, err) && extract_map(s, t, options, &bytes, err);
    *input = ok ? serializer_begin_load(bytes.chars, bytes.length) : (serializer){0};
    text_free(&bytes);
    size_t format = 0;
    if (ok)
        serialize_size(input, "format", &format);
    return ok && (format <= STORE_FORMAT ||
                  error_set(err, SKUA_ERR_DATA,
                            "%s/" FILE_NAME
                            " has format %zu, and this skua reads up to %d; use a newer skua",
                            store_get_path(s), format, STORE_FORMAT));
}

static bool check_input(const store *s, const serializer *input, skua_error *err)
{
    if (input->is_out_of_memory)
        return error_out_of_memory(err);
    return !input->is_corrupt ||
           report_corruption(s, "it does not match this fit, at the field ", input->key, err);
}

bool checkpoint_restore_sampler(const store *s, const target *t, const sampler_options *options,
                                sampler *state, chain_file_offsets *marks, skua_error *err)
{
    serializer input;
    bool ok = open_checkpoint(s, t, options, &input, err);
    if (ok) {
        serialize_marks(marks, options->chains, &input);
        sampler_load_state(state, &input);
        ok = check_input(s, &input, err);
    }
    serializer_end(&input);
    return ok;
}

draw_set *checkpoint_load_draws(const store *s, const target *t, const sampler_options *options,
                                skua_error *err)
{
    serializer input;
    draw_set *draws = NULL;
    if (open_checkpoint(s, t, options, &input, err) && !(draws = draw_set_load(t, &input)))
        check_input(s, &input, err);
    serializer_end(&input);
    return draws;
}

bool checkpoint_read_estimator(const store *s, const target *t, const sampler_options *options,
                               const char *const *names, unsigned *index, skua_error *err)
{
    serializer input;
    bool ok = open_checkpoint(s, t, options, &input, err);
    if (ok) {
        serialize_choice(&input, "draws.run.estimator", names, index);
        ok = check_input(s, &input, err);
    }
    serializer_end(&input);
    return ok;
}
