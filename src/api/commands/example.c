/* skua example: the models of examples/, each in a directory NAME with NAME.skua and NAME.csv. */
#include <string.h>
#include <unistd.h>

#include "api/job.h"
#include "base/embedded.h"
#include "base/file.h"

extern const embedded_file example_files[];

typedef struct {
    const char *name, *directory;
} example_request;

static int get_name_length(const embedded_file *file)
{
    return (int)strcspn(file->name, "/");
}

static bool is_model(const embedded_file *file)
{
    size_t length = (size_t)get_name_length(file);
    const char *base = file->name + length + 1;
    return file->name[length] && !strncmp(base, file->name, length) &&
           !strcmp(base + length, ".skua");
}

static bool belongs_to(const embedded_file *file, const char *name)
{
    size_t length = strlen(name);
    return (size_t)get_name_length(file) == length && !strncmp(file->name, name, length);
}

/* A model's first line is a comment that gives its title. */
static void list_examples(skua_result *result)
{
    json_t *titles = json_object();
    for (const embedded_file *file = example_files; file->name; file++) {
        if (!is_model(file))
            continue;
        const char *title = file->bytes + strspn(file->bytes, "# ");
        size_t length = strcspn(title, "\n");
        text_printf(&result->text, "%-12.*s%.*s\n", get_name_length(file), file->name, (int)length,
                    title);
        result->failed |= json_object_setn_new(titles, file->name, (size_t)get_name_length(file),
                                               json_stringn(title, length)) != 0;
    }
    result_set(result, "examples", titles);
}

static bool write_file(const embedded_file *file, const char *directory, bool is_writing,
                       skua_error *err)
{
    text path = {0}, existing = {0};
    text_printf(&path, "%s%s", directory, file->name + get_name_length(file));
    bool ok = !path.failed || error_out_of_memory(err);
    if (ok && access(path.chars, F_OK) != 0)
        ok = !is_writing || file_replace(path.chars, file->bytes, file->length, err);
    else if (ok && !(file_read(path.chars, file->length, SKUA_ERR_ARGUMENT, &existing, NULL) &&
                     !strcmp(existing.chars, file->bytes)))
        ok = error_set(
            err, SKUA_ERR_ARGUMENT,
            "%s is already here, and is not the example's; move it, or use another directory",
            path.chars);
    text_free(&path);
    text_free(&existing);
    return ok;
}

static bool write_example(const example_request *request, skua_result *result, skua_error *err)
{
    /* Nothing is written unless everything can be. */
    for (int is_writing = 0; is_writing < 2; is_writing++)
        for (const embedded_file *file = example_files; file->name; file++)
            if (belongs_to(file, request->name) &&
                !write_file(file, request->directory, is_writing, err))
                return false;
    json_t *files = json_array();
    for (const embedded_file *file = example_files; file->name; file++)
        if (belongs_to(file, request->name)) {
            const char *base = file->name + get_name_length(file) + 1;
            text_printf(&result->text, "Wrote %s\n", base);
            result->failed |= json_array_append_new(files, json_string(base)) != 0;
        }
    text_printf(&result->text, "Now run: " COMMAND_ON_FILES("fit", "%s.skua", "%s.csv") "\n",
                request->name, request->name);
    result_set(result, "files", files);
    return true;
}

static bool run_example(skua_job *job, const void *argument, skua_result *result, skua_error *err)
{
    (void)job;
    const example_request *request = argument;
    for (const embedded_file *file = example_files; request->name && file->name; file++)
        if (is_model(file) && belongs_to(file, request->name))
            return write_example(request, result, err);
    list_examples(result);
    if (request->name)
        return error_set(err, SKUA_ERR_ARGUMENT, "there is no example `%s`. There are:\n%s",
                         request->name, skua_result_text(result));
    text_printf(&result->text,
                "\n" COMMAND("example") " with a name writes that example's files.\n");
    return true;
}

skua_result *skua_example(skua_job *job, const char *name, const char *directory, skua_error *err)
{
    example_request request = {name, directory ? directory : "."};
    return job_run(job, "example", run_example, &request, err);
}
