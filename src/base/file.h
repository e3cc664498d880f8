/* Whole-file reads, atomic replacement, syncing and advisory locks. */
#pragma once

#include "base/text.h"

/* Appends the file to `contents`. A missing file, or one over `max_bytes`, fails with
 * `error_code`. */
MUST_CHECK bool file_read(const char *path, size_t max_bytes, skua_status error_code,
                          text *contents, skua_error *err);

/* Replaces the file atomically and syncs it. */
MUST_CHECK bool file_replace(const char *path, const char *bytes, size_t length, skua_error *err);

/* Flushes the file to stable storage. Sets errno on failure. */
MUST_CHECK bool file_sync(int descriptor);

typedef enum { FILE_LOCK_SHARED, FILE_LOCK_EXCLUSIVE } file_lock_mode;

/* Never blocks. Sets errno on failure, to EWOULDBLOCK if a conflicting lock exists. The lock is
 * released when the descriptor is closed, including by the death of the process. */
MUST_CHECK bool file_try_lock(int descriptor, file_lock_mode mode);
