/* Holds the input files in memory, so that a fit can store and replay them. */
#include "api/inputs.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "data/dialect_json.h"

static void file_free(input_file *file)
{
    free(file->name);
    text_free(&file->contents);
}

static void clear_reads(inputs *in)
{
    for (size_t i = 0; i < in->read_count; i++)
        file_free(&in->reads[i]);
    in->read_count = 0;
}

void inputs_free(inputs *in)
{
    for (size_t i = 0; i < SKUA_INPUT_COUNT; i++)
        file_free(&in->files[i]);
    clear_reads(in);
    free(in->reads);
    *in = (inputs){0};
}

static bool load_file(input_file *file, const char *name, const char *bytes, size_t length,
                      skua_status failure_status, skua_error *err)
{
    *file = (input_file){.name = strdup(name)};
    if (bytes)
        text_append(&file->contents, bytes, length);
    bool ok = (bytes || file_read(name, DATA_MAX_BYTES, failure_status, &file->contents, err)) &&
              ((file->name && !file->contents.failed) || error_out_of_memory(err));
    if (!ok)
        file_free(file);
    return ok;
}

static bool is_same_file(const input_file *a, const input_file *b)
{
    if (!a->name || !b->name)
        return a->name == b->name;
    return !strcmp(a->name, b->name) && a->contents.length == b->contents.length &&
           !memcmp(a->contents.chars, b->contents.chars, a->contents.length);
}

bool inputs_put(inputs *in, skua_input which, const char *name, const char *bytes, size_t length,
                bool *changed, skua_error *err)
{
    input_file file = {0};
    skua_status failure_status = which == SKUA_INPUT_MODEL ? SKUA_ERR_MODEL : SKUA_ERR_DATA;
    if (name && !load_file(&file, name, bytes, length, failure_status, err))
        return false;
    /* What the model reads may have changed even where its text has not. */
    bool rereads = which == SKUA_INPUT_MODEL && in->read_count;
    if (rereads)
        clear_reads(in);
    *changed = rereads || !is_same_file(&file, &in->files[which]);
    if (*changed) {
        file_free(&in->files[which]);
        in->files[which] = file;
    } else {
        file_free(&file);
    }
    return true;
}

static bool add_read(inputs *in, const char *name, const char *bytes, size_t length,
                     skua_error *err)
{
    input_file *reads = realloc(in->reads, (in->read_count + 1) * sizeof *reads);
    if (!reads)
        return error_out_of_memory(err);
    in->reads = reads;
    if (!load_file(&reads[in->read_count], name, bytes, length, SKUA_ERR_DATA, err))
        return false;
    in->read_count++;
    return true;
}

const input_file *inputs_get_file(const inputs *in, size_t index)
{
    return index < SKUA_INPUT_COUNT ? &in->files[index] : &in->reads[index - SKUA_INPUT_COUNT];
}

bool inputs_restore(inputs *in, size_t index, const char *name, const char *bytes, size_t length,
                    skua_error *err)
{
    return index < SKUA_INPUT_COUNT
               ? load_file(&in->files[index], name, bytes, length, SKUA_ERR_DATA, err)
               : add_read(in, name, bytes, length, err);
}

static const char *get_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool inputs_read(void *context, const char *name, text *contents, skua_error *err)
{
    inputs *in = context;
    for (size_t i = 0; i < in->read_count; i++)
        if (!strcmp(in->reads[i].name, name)) {
            text_append(contents, in->reads[i].contents.chars, in->reads[i].contents.length);
            return !contents->failed || error_out_of_memory(err);
        }
    if (in->sealed)
        return error_set(err, SKUA_ERR_DATA, "the fit holds no copy of %s", name);

    const char *model = in->files[SKUA_INPUT_MODEL].name;
    text path = {0}, found = {0};
    text_printf(&path, "%.*s%s", *name == '/' ? 0 : (int)(get_base_name(model) - model), model,
                name);
    bool ok = (!path.failed || error_out_of_memory(err)) &&
              file_read(path.chars, DATA_MAX_BYTES, SKUA_ERR_DATA, &found, err) &&
              add_read(in, name, found.chars, found.length, err);
    if (ok)
        text_append(contents, found.chars, found.length);
    text_free(&path);
    text_free(&found);
    return ok && (!contents->failed || error_out_of_memory(err));
}

json_t *inputs_encode_dialects(const inputs *in)
{
    json_t *all = json_object();
    if ((in->data_dialect.delimiter &&
         json_object_set_new(all, "data", dialect_encode(&in->data_dialect))) ||
        (in->covariate_dialect.delimiter &&
         json_object_set_new(all, "covariates", dialect_encode(&in->covariate_dialect)))) {
        json_decref(all);
        return NULL;
    }
    return all;
}

bool inputs_decode_dialects(inputs *in, const json_t *dialects)
{
    json_t *data = json_object_get(dialects, "data");
    json_t *covariates = json_object_get(dialects, "covariates");
    return (!dialects || json_is_object(dialects)) &&
           (!data || dialect_decode(data, &in->data_dialect)) &&
           (!covariates || dialect_decode(covariates, &in->covariate_dialect));
}

data_source inputs_get_source(const inputs *in, skua_input which)
{
    const input_file *file = &in->files[which];
    return (data_source){file->name, file->contents.chars, file->contents.length};
}

void inputs_format_model_name(const inputs *in, text *out)
{
    const char *name = get_base_name(in->files[SKUA_INPUT_MODEL].name), *dot = strrchr(name, '.');
    text_append(out, name, dot && dot != name ? (size_t)(dot - name) : strlen(name));
}
