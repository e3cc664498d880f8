/* The directory that holds a fit: its files, and the lock that admits one writer. */
#pragma once

#include "base/text.h"

enum { STORE_FORMAT = 2 };

/* A directory is a fit once it has this file, which is written after the inputs. */
#define STORE_MANIFEST "fit.json"

typedef struct store store;

/* Makes and locks the directory for a new fit. It must be absent or empty, or with `force` hold an
 * earlier fit, which stays until store_clear. */
MUST_CHECK store *store_create(const char *path, bool force, skua_error *err);

/* Opens a fit. Only the process that continues sampling needs the lock: every other file is
 * replaced atomically. */
MUST_CHECK store *store_open(const char *path, bool lock, skua_error *err);

void store_close(store *s); /* accepts NULL */

/* Removes the files that a fit writes, and no others. */
MUST_CHECK bool store_clear(const store *s, skua_error *err);

/* Removes a fit that failed to start, and its directory if store_create made it. */
void store_roll_back(const store *s);

/* Removes the files derived from the draws, because they are about to change. */
MUST_CHECK bool store_clear_results(const store *s, skua_error *err);

const char *store_get_path(const store *s);
bool store_has_file(const store *s, const char *name);

/* Whether another process holds the lock. */
bool store_is_locked(const store *s);

/* Appends the file to `contents`. */
MUST_CHECK bool store_read(const store *s, const char *name, text *contents, skua_error *err);

/* Replaces the file atomically and syncs it. */
MUST_CHECK bool store_write(const store *s, const char *name, const char *bytes, size_t length,
                            skua_error *err);

/* open(2) within the directory. It follows no link, since the fit may be someone else's. */
int store_open_file(const store *s, const char *name, int flags);
