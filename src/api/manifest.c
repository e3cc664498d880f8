/* Writes and reads fit.json and the copies of the inputs. */
#include "api/manifest.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "api/format_1.h"
#include "api/reproduce.h"
#include "api/variables.h"
#include "report/document.h"

enum { MIN_RETAINED_DRAWS = 4000, MAX_RETAINED_DRAWS = 1000000 };

static const char *const stored_names[SKUA_INPUT_COUNT] = {"model.skua", "data.csv",
                                                           "covariates.csv", "proposal.csv"};

/* The others concern only one run of the program. */
static bool is_recorded(option_id id)
{
    return options_applies(id, "fit") && id != OPTION_SEED && id != OPTION_THREADS &&
           id != OPTION_FORCE && id != OPTION_MAX_TIME && id != OPTION_CHECKPOINT_EVERY;
}

static bool copy_options(const options *from, options *to, skua_error *err)
{
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (from->given[id] && is_recorded(id) && !options_set(to, id, from->given[id], err))
            return false;
    return true;
}

static bool set_name(fit *f, skua_error *err)
{
    inputs_format_model_name(&f->inputs, &f->name);
    return !f->name.failed || error_out_of_memory(err);
}

bool manifest_init_from_job(const skua_job *job, fit *f, skua_error *err)
{
    f->seed = job->seed;
    options_init(&f->options);
    for (skua_input which = 0; which < SKUA_INPUT_COUNT; which++) {
        data_source file = inputs_get_source(&job->inputs, which);
        bool changed;
        if (!inputs_put(&f->inputs, which, file.file, file.bytes, file.length, &changed, err))
            return false;
    }
    if (!f->inputs.files[SKUA_INPUT_MODEL].name)
        return error_set(err, SKUA_ERR_ARGUMENT, "no model was given");
    if (!copy_options(&job->options, &f->options, err))
        return false;
    f->retained_draws =
        f->options.paths > MIN_RETAINED_DRAWS ? f->options.paths : MIN_RETAINED_DRAWS;
    return set_name(f, err) && reproduce_record_fit(f, err);
}

bool manifest_extend(const skua_job *job, fit *f, skua_error *err)
{
    const options *requested = &job->options;
    if (!reproduce_record_extension(requested, f, err))
        return false;
    if (requested->given[OPTION_ESS] || requested->given[OPTION_MAX_ITERATIONS]) {
        f->options.given[OPTION_ITERATIONS] = NULL;
        f->options.iterations = 0;
    }
    if (requested->given[OPTION_ITERATIONS] && f->options.given[OPTION_MAX_ITERATIONS]) {
        f->options.given[OPTION_MAX_ITERATIONS] = NULL;
        f->options.max_iterations = requested->max_iterations; /* the default */
    }
    return copy_options(requested, &f->options, err);
}

typedef struct {
    char chars[32];
} stored_name;

static stored_name get_stored_name(size_t index)
{
    stored_name name;
    if (index < SKUA_INPUT_COUNT)
        snprintf(name.chars, sizeof name.chars, "%s", stored_names[index]);
    else
        snprintf(name.chars, sizeof name.chars, "read-%zu.csv", index - SKUA_INPUT_COUNT + 1);
    return name;
}

static json_t *encode_hash(const text *contents)
{
    return json_sprintf("%016" PRIx64, (uint64_t)XXH3_64bits(contents->chars, contents->length));
}

bool manifest_write_inputs(const fit *f, skua_error *err)
{
    for (size_t i = 0; i < SKUA_INPUT_COUNT + f->inputs.read_count; i++) {
        const input_file *file = inputs_get_file(&f->inputs, i);
        if (file->name && !store_write(f->store, get_stored_name(i).chars, file->contents.chars,
                                       file->contents.length, err))
            return false;
    }
    return true;
}

static const char *get_likelihood_source(const skua_job *job)
{
    if (!job->estimator.loglik)
        return "model";
    return job->estimator.exact ? "exact estimator" : "estimator";
}

static json_t *encode_files(const inputs *in)
{
    json_t *files = json_object();
    for (size_t i = 0; i < SKUA_INPUT_COUNT + in->read_count; i++) {
        const input_file *file = inputs_get_file(in, i);
        if (file->name)
            files = document_set(files, get_stored_name(i).chars,
                                 json_pack("{soso}", "name", encode_string(file->name), "xxh3",
                                           encode_hash(&file->contents)));
    }
    return files;
}

static json_t *encode_option(const options *o, option_id id)
{
    text value = {0};
    bool has_value = options_format_value(o, id, &value);
    json_t *encoded = value.failed ? NULL : has_value ? encode_string(value.chars) : json_null();
    text_free(&value);
    return encoded;
}

bool manifest_write(const skua_job *job, const fit *f, skua_error *err)
{
    json_t *resolved = json_object(), *given = json_array();
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const char *name = skua_option_at(id)->name;
        if (!is_recorded(id))
            continue;
        resolved = document_set(resolved, name, encode_option(&f->options, id));
        if (f->options.given[id])
            given = document_append(given, json_string(name));
    }
    json_t *manifest = json_pack(
        "{s:i,s:s,s:o,s:O,s:I,s:s,s:o,s:o,s:o,s:o,s:I}", "format", STORE_FORMAT, "skua",
        skua_version(), "command", encode_string(f->command.chars), "history", f->history, "seed",
        (json_int_t)f->seed, "likelihood", get_likelihood_source(job), "files",
        encode_files(&f->inputs), "dialects", inputs_encode_dialects(&f->inputs), "options",
        resolved, "given", given, "retained_draws", (json_int_t)f->retained_draws);
    bool ok = (!json_object_update(manifest, f->variables) || error_out_of_memory(err)) &&
              fit_write_json(f->store, STORE_MANIFEST, manifest, err);
    json_decref(manifest);
    return ok;
}

static bool report_corruption(const store *s, skua_error *err)
{
    return error_set(err, SKUA_ERR_DATA, "%s/" STORE_MANIFEST " is corrupt, or is not a fit's",
                     store_get_path(s));
}

/* Returns the manifest in the current format, and sets f->variables or f->is_format_1. */
static json_t *load_manifest(fit *f, skua_error *err)
{
    json_t *manifest = fit_read_json(f->store, STORE_MANIFEST, err);
    if (!manifest)
        return NULL;
    json_int_t format = json_integer_value(json_object_get(manifest, "format"));
    f->is_format_1 = format == 1;
    if (format == STORE_FORMAT)
        f->variables = variables_extract(manifest);
    if (f->is_format_1 ? format_1_convert_manifest(manifest) : f->variables != NULL)
        return manifest;
    if (format > STORE_FORMAT)
        error_record(err, SKUA_ERR_DATA,
                     "%s has format %lld, and this skua reads up to %d; use a newer skua",
                     store_get_path(f->store), (long long)format, STORE_FORMAT);
    else
        report_corruption(f->store, err);
    json_decref(manifest);
    return NULL;
}

bool manifest_read_variables(fit *f, skua_error *err)
{
    json_t *manifest = load_manifest(f, err);
    bool ok = manifest;
    json_decref(manifest);
    return ok;
}

static bool read_input(fit *f, size_t index, const json_t *entry, skua_error *err)
{
    const char *name = json_string_value(json_object_get(entry, "name"));
    if (!name)
        return report_corruption(f->store, err);
    text contents = {0};
    bool ok = store_read(f->store, get_stored_name(index).chars, &contents, err);
    json_t *hash = encode_hash(&contents);
    if (ok && !json_equal(hash, json_object_get(entry, "xxh3")))
        ok = error_set(err, SKUA_ERR_DATA,
                       "%s/%s has changed since the fit was made; put it back, or fit again",
                       store_get_path(f->store), get_stored_name(index).chars);
    ok = ok && inputs_restore(&f->inputs, index, name, contents.chars, contents.length, err);
    json_decref(hash);
    text_free(&contents);
    return ok;
}

static bool contains_string(const json_t *array, const char *string)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *item = json_string_value(json_array_get(array, i));
        if (item && !strcmp(item, string))
            return true;
    }
    return false;
}

/* `o` starts zeroed, not with today's defaults. So an option that is newer than the fit is 0,
 * false or unset, which must mean what skua did before it had that option. */
static bool read_options(json_t *resolved, const json_t *given, options *o)
{
    const char *name;
    json_t *value;
    json_object_foreach(resolved, name, value)
    {
        option_id id;
        if (json_is_null(value))
            continue;
        if (!json_is_string(value) || !options_find(name, &id, NULL) ||
            !options_set(o, id, json_string_value(value), NULL))
            return false;
        if (!contains_string(given, name))
            o->given[id] = NULL;
    }
    return json_is_array(given) && o->chains && o->ess > 0 && o->max_iterations &&
           options_check(o, "fit", NULL);
}

static bool read_fields(const skua_job *job, json_t *manifest, fit *f, skua_error *err)
{
    json_t *history, *files, *resolved, *given, *value;
    json_int_t seed, retained_draws;
    const char *source;
    if (json_unpack(manifest, "{s:o,s:I,s:s,s:o,s:o,s:o,s:I}", "history", &history, "seed", &seed,
                    "likelihood", &source, "files", &files, "options", &resolved, "given", &given,
                    "retained_draws", &retained_draws) ||
        !json_object_get(files, stored_names[SKUA_INPUT_MODEL]) || !reproduce_is_valid(history) ||
        retained_draws < 1 || retained_draws > MAX_RETAINED_DRAWS ||
        !read_options(resolved, given, &f->options))
        return report_corruption(f->store, err);
    if (strcmp(source, get_likelihood_source(job)) != 0)
        return error_set(err, SKUA_ERR_ARGUMENT,
                         "the likelihood of %s came from its %s, so only a program that gives the "
                         "same can go on with it",
                         store_get_path(f->store), source);
    f->seed = (uint64_t)seed;
    f->retained_draws = (size_t)retained_draws;
    f->history = json_incref(history);
    f->inputs.sealed = true;
    for (size_t i = 0;
         (value = json_object_get(files, get_stored_name(i).chars)) || i < SKUA_INPUT_COUNT; i++)
        if (value && !read_input(f, i, value, err))
            return false;
    if (!inputs_decode_dialects(&f->inputs, json_object_get(manifest, "dialects")))
        return report_corruption(f->store, err);
    return set_name(f, err) && reproduce_format_command(f, err);
}

bool manifest_read(const skua_job *job, fit *f, skua_error *err)
{
    json_t *manifest = load_manifest(f, err);
    bool ok = manifest && read_fields(job, manifest, f, err);
    json_decref(manifest);
    return ok;
}
