/* Buffers each chain's rows, and truncates the files to the offsets of the last checkpoint. */
#include "store/chains.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "store/decimal.h"

enum { BUFFER_BYTES = 1 << 17, TAIL_BYTES = 256 };

/* Readers take the number of rows from the header, so each sync writes it again in place. */
#define HEADER_PREFIX                                                                              \
    "# stan_version_major = 2\n# stan_version_minor = 36\n# stan_version_patch = 0\n"              \
    "# method = sample\n#   sample\n#     num_samples = "
#define ROW_COUNT_FORMAT "%-15" PRIu64

typedef struct {
    int descriptor;
    uint64_t header_length, length, synced_length;
    char *buffer;
    size_t used;
    size_t row_length; /* of the buffer's last row; 0 if it has none */
} chain_file;

struct chain_writer {
    const store *store;
    chain_layout layout;
    uint64_t rows;
    bool is_ready; /* every file has been checked and truncated to its offset */
    chain_file files[];
};

typedef struct {
    char chars[32];
} chain_file_name;

static chain_file_name format_file_name(size_t chain)
{
    chain_file_name name;
    snprintf(name.chars, sizeof name.chars, "chain-%zu.csv", chain + 1);
    return name;
}

static bool report_write_error(const chain_writer *w, size_t chain, skua_error *err)
{
    return error_set(err, SKUA_ERR_SYSTEM, "cannot write %s/%s: %s", store_get_path(w->store),
                     format_file_name(chain).chars, strerror(errno));
}

static bool write_at(int descriptor, const char *bytes, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = pwrite(descriptor, bytes + done, length - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

/* Resuming rewrites it in place, so its length must not change for the same layout. */
static void append_header(text *out, const chain_layout *layout, size_t chain, uint64_t rows)
{
    text_printf(out,
                HEADER_PREFIX ROW_COUNT_FORMAT
                "\n#     num_warmup = 0\n#     save_warmup = 0\n#     thin = 1\n"
                "#     algorithm = rwm\n# id = %zu\n# random\n#   seed = %" PRIu64 "\n# model = ",
                rows, chain + 1, layout->seed);
    for (const char *c = layout->model_name; *c; c++)
        text_append(out, isalnum((unsigned char)*c) ? c : "_", 1);
    /* rstan warns without the last comment. A time would make equal runs' files differ. */
    text_printf(out,
                "\n# Adaptation terminated\n# Written by skua, in CmdStan's format.\n%s"
                "#  Elapsed Time: not recorded\n",
                layout->inexact ? "# NOT EXACT: the likelihood was refreshed at each iteration.\n"
                                : "");
    for (size_t i = 0; i < layout->column_count; i++)
        text_printf(out, "%s%s", i ? "," : "", layout->columns[i].name);
    text_append(out, "\n", 1);
}

static bool hash_tail(const chain_file *file, uint64_t *hash)
{
    char tail[TAIL_BYTES];
    uint64_t body = file->length - file->header_length;
    size_t length = body < sizeof tail ? (size_t)body : sizeof tail;
    if (pread(file->descriptor, tail, length, (off_t)(file->length - length)) != (ssize_t)length)
        return false;
    *hash = XXH3_64bits(tail, length);
    return true;
}

static bool open_file(chain_writer *w, size_t chain, const chain_file_offsets *offsets,
                      skua_error *err)
{
    chain_file *file = &w->files[chain];
    text header = {0};
    append_header(&header, &w->layout, chain, 0);
    file->header_length = header.length;
    file->length = file->synced_length =
        offsets->rows ? offsets->file[chain].length : header.length;
    file->buffer = malloc(BUFFER_BYTES + (w->layout.column_count + 1) * DECIMAL_CAPACITY);
    bool failed = header.failed || !file->buffer;
    text_free(&header);
    if (failed)
        return error_out_of_memory(err);

    file->descriptor = store_open_file(w->store, format_file_name(chain).chars,
                                       O_RDWR | (offsets->rows ? 0 : O_CREAT));
    if (file->descriptor < 0)
        return report_write_error(w, chain, err);
    uint64_t tail;
    return !offsets->rows || (hash_tail(file, &tail) && tail == offsets->file[chain].tail_hash) ||
           error_set(err, SKUA_ERR_DATA,
                     "%s/%s has been cut short or changed since the checkpoint; put it back as it "
                     "was, or fit again",
                     store_get_path(w->store), format_file_name(chain).chars);
}

static bool truncate_file(chain_writer *w, size_t chain, skua_error *err)
{
    const chain_file *file = &w->files[chain];
    text header = {0};
    append_header(&header, &w->layout, chain, w->rows);
    bool ok = (!header.failed || error_out_of_memory(err)) &&
              ((!ftruncate(file->descriptor, (off_t)file->length) &&
                write_at(file->descriptor, header.chars, header.length, 0)) ||
               report_write_error(w, chain, err));
    text_free(&header);
    return ok;
}

chain_writer *chains_open(const store *s, const chain_layout *layout,
                          const chain_file_offsets *offsets, skua_error *err)
{
    chain_writer *w = calloc(1, sizeof *w + layout->chains * sizeof *w->files);
    if (!w) {
        error_out_of_memory(err);
        return NULL;
    }
    w->store = s;
    w->layout = *layout;
    w->rows = offsets->rows;
    for (size_t c = 0; c < layout->chains; c++)
        w->files[c].descriptor = -1;
    w->is_ready = true;
    for (size_t c = 0; w->is_ready && c < layout->chains; c++)
        w->is_ready = open_file(w, c, offsets, err);
    for (size_t c = 0; w->is_ready && c < layout->chains; c++)
        w->is_ready = truncate_file(w, c, err);
    if (w->is_ready)
        return w;
    chains_close(w);
    return NULL;
}

void chains_close(chain_writer *w)
{
    if (!w)
        return;
    for (chain_file *file = w->files; file < w->files + w->layout.chains; file++) {
        /* If this fails, the next chains_open does it. */
        if (w->is_ready && ftruncate(file->descriptor, (off_t)file->synced_length))
            w->is_ready = false;
        if (file->descriptor >= 0)
            close(file->descriptor);
        free(file->buffer);
    }
    free(w);
}

static bool flush_buffer(chain_file *file)
{
    if (!write_at(file->descriptor, file->buffer, file->used, file->length))
        return false;
    file->length += file->used;
    file->used = file->row_length = 0;
    return true;
}

static char *write_cell(char *out, const chain_column *column, const sampler_draw *draw)
{
    switch (column->source) {
    case COLUMN_LP:
        return decimal_write(out, draw->lp);
    case COLUMN_LOGLIK:
        return decimal_write(out, draw->loglik);
    case COLUMN_VALUE:
        return decimal_write(out, draw->values[column->slot]);
    case COLUMN_ZERO:
        break;
    }
    *out = '0';
    return out + 1;
}

static void append_row(chain_file *file, const chain_layout *layout, const sampler_draw *draw)
{
    char *row = file->buffer + file->used;
    if (!draw->moved && file->row_length) {
        memcpy(row, row - file->row_length, file->row_length);
    } else {
        char *end = row;
        for (size_t i = 0; i < layout->column_count; i++) {
            end = write_cell(end, &layout->columns[i], draw);
            *end++ = i + 1 < layout->column_count ? ',' : '\n';
        }
        file->row_length = (size_t)(end - row);
    }
    file->used += file->row_length;
}

bool chains_append(chain_writer *w, const sampler_slice *slice, skua_error *err)
{
    for (size_t c = 0; c < w->layout.chains; c++)
        for (size_t i = 0; i < slice->count; i++) {
            append_row(&w->files[c], &w->layout, &slice->draws[c * slice->count + i]);
            if (w->files[c].used >= BUFFER_BYTES && !flush_buffer(&w->files[c]))
                return report_write_error(w, c, err);
        }
    w->rows += slice->count;
    return true;
}

bool chains_sync(chain_writer *w, chain_file_offsets *offsets, skua_error *err)
{
    char rows[24];
    size_t width = (size_t)snprintf(rows, sizeof rows, ROW_COUNT_FORMAT, w->rows);
    for (size_t c = 0; c < w->layout.chains; c++)
        if (!flush_buffer(&w->files[c]))
            return report_write_error(w, c, err);
    for (size_t c = 0; c < w->layout.chains; c++) {
        const chain_file *file = &w->files[c];
        bool has_grown = file->length > file->synced_length;
        if ((has_grown && !(write_at(file->descriptor, rows, width, strlen(HEADER_PREFIX)) &&
                            file_sync(file->descriptor))) ||
            !hash_tail(file, &offsets->file[c].tail_hash))
            return report_write_error(w, c, err);
    }
    offsets->rows = w->rows;
    for (size_t c = 0; c < w->layout.chains; c++)
        offsets->file[c].length = w->files[c].synced_length = w->files[c].length;
    return true;
}

static bool parse_row(const char *line, size_t column_count, double *const *outputs, size_t index)
{
    for (size_t c = 0; c < column_count; c++) {
        char *end;
        double value = strtod(line, &end);
        if (end == line || *end != (c + 1 < column_count ? ',' : '\n'))
            return false;
        if (outputs[c])
            outputs[c][index] = value;
        line = end + 1;
    }
    return true;
}

bool chains_read(const store *s, size_t chain, size_t rows, size_t column_count,
                 double *const *outputs, skua_error *err)
{
    FILE *file = fdopen(store_open_file(s, format_file_name(chain).chars, O_RDONLY), "r");
    char *line = NULL;
    size_t capacity = 0, row = 0;
    while (file && row < rows && getline(&line, &capacity, file) > 0) {
        if (*line == '#' || *line == 'l')
            continue;
        if (!parse_row(line, column_count, outputs, chain * rows + row))
            break;
        row++;
    }
    free(line);
    if (file)
        fclose(file);
    return row == rows || error_set(err, SKUA_ERR_DATA, "%s/%s is missing or corrupt at draw %zu",
                                    store_get_path(s), format_file_name(chain).chars, row + 1);
}
