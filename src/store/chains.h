/* chain-1.csv, chain-2.csv, ...: the draws, in CmdStan's format. */
#pragma once

#include "infer/sampler.h"
#include "store/directory.h"

/* The ends of the files at the last sync. A zeroed one is their beginning. */
typedef struct {
    uint64_t rows;
    struct {
        uint64_t length;
        uint64_t tail_hash; /* a hash of the last bytes, to detect a file that was edited */
    } file[MAX_CHAIN_COUNT];
} chain_file_offsets;

typedef enum { COLUMN_LP, COLUMN_LOGLIK, COLUMN_VALUE, COLUMN_ZERO } chain_column_source;

typedef struct {
    const char *name; /* written to the header as it is */
    chain_column_source source;
    size_t slot; /* for COLUMN_VALUE, the index into a draw's values */
} chain_column;

typedef struct {
    const char *model_name;
    uint64_t seed;
    bool inexact;
    size_t chains;
    const chain_column *columns;
    size_t column_count; /* at least 1 */
} chain_layout;

typedef struct chain_writer chain_writer;

/* Continues from the offsets, and truncates what follows them. If a file is shorter than its
 * offset, changes nothing. Borrows the store and the layout's columns. */
MUST_CHECK chain_writer *chains_open(const store *s, const chain_layout *layout,
                                     const chain_file_offsets *offsets, skua_error *err);

MUST_CHECK bool chains_append(chain_writer *w, const sampler_slice *slice, skua_error *err);

/* Flushes all appended rows to stable storage. */
MUST_CHECK bool chains_sync(chain_writer *w, chain_file_offsets *offsets, skua_error *err);

/* Truncates the files to the last sync, so that they have equal numbers of complete rows. */
void chains_close(chain_writer *w); /* accepts NULL */

/* Reads the first `rows` of a chain, counted from 0. Column c of row r goes to
 * outputs[c][chain * rows + r], unless outputs[c] is NULL. */
MUST_CHECK bool chains_read(const store *s, size_t chain, size_t rows, size_t column_count,
                            double *const *outputs, skua_error *err);
